"""A training run on disk: its recipe, its metrics, the state to resume from, and its checkpoints."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import indent
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel
from tensorboardX import SummaryWriter
from torch.optim import Optimizer

from evolvenav_model.checkpoints.locate import MANIFEST, identify_checkpoint
from evolvenav_training.distributed.ranks import from_all, rank, rank_count
from evolvenav_training.recipe import Recipe
from evolvenav_training.saves import Saves, Weights
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json, remove_scratch_files, write_text

Metrics = dict[str, float]
LOCK, RECIPE = ".lock", "recipe.json"
AUTOMATIC = ("precision", "stop_bias")  # a resumed run keeps its own values of these, unless they are given
CHANGEABLE = {"out", "precision", "shard", "activation_checkpointing", "save_every"}  # when a run is resumed


class RunOrigin(BaseModel):
    """What a recipe leaves open, and a resumed run must keep."""

    batches: int  # in an iteration, on all ranks together
    init_digest: str | None = None


def _refuse_other_files(out: Path) -> None:
    others = (file for file in out.glob("*") if not file.name.startswith((LOCK, f".{RECIPE}.")))
    if any(others) and not (out / RECIPE).exists():
        raise UserError(f"{out} holds other files: choose another out=DIR")


@contextmanager
def locked(out: Path) -> Iterator[None]:
    """Rank 0 holds an OS file lock, which ends with its process. If it cannot be had, every rank raises."""
    _refuse_other_files(out)  # before a lock file is left among them
    lock, problem = FileLock(out / LOCK, blocking=False), None
    try:
        if rank() == 0:
            out.mkdir(parents=True, exist_ok=True)
            lock.acquire()
    except Timeout:
        problem = f"another process is training in {out}: wait for it, or choose another out=DIR"
    except OSError as error:
        problem = f"{out} cannot be written: {error.strerror}"
    try:
        if problem := from_all(problem)[0]:
            raise UserError(problem)
        yield
    finally:
        lock.release()


class RunFolder:
    """A folder belongs to its recipe once it holds a save or a checkpoint. Rank 0 writes all but the saves."""

    def __init__(self, recipe: Recipe, ranks: int | None = None):
        out, ranks = recipe.out, ranks or rank_count()
        self.checkpoint, self.best, self.saves = out / "checkpoint", out / "best", Saves(out)
        self.history: list[Metrics] = []
        self.finished = (self.checkpoint / MANIFEST).exists()
        self._recipe_file, self._origin_file = out / RECIPE, out / "origin.json"
        self._metrics = out / "metrics.jsonl"
        self._curves: SummaryWriter | None = None
        digest = identify_checkpoint(recipe.init).digest if recipe.init else None
        self._origin, self._stated = RunOrigin(batches=recipe.accumulate * ranks, init_digest=digest), recipe
        _refuse_other_files(out)
        if self.saves.done or self.finished or (self.best / MANIFEST).exists():
            self._go_on_with(read_json(self._recipe_file, Recipe))
        if self._origin.batches % ranks:
            batches = f"{out} has {self._origin.batches} batches in an iteration"
            raise UserError(f"{batches}, which {ranks} ranks cannot share equally: go on with another number")
        self.recipe = self._stated.model_copy(update={"accumulate": self._origin.batches // ranks})

    def _go_on_with(self, stored: Recipe) -> None:
        """Takes on the run's own values, or refuses a recipe or an `init` that would make it another run."""
        given, asked, out = self._stated, self._origin, self._stated.out
        origin = RunOrigin(batches=stored.accumulate * self.saves.old_ranks)  # release 0.1.0 recorded none
        origin = read_json(self._origin_file, RunOrigin) if self._origin_file.exists() else origin
        kept = {key: getattr(stored, key) for key in AUTOMATIC if key not in given.model_fields_set}
        if asked.batches == origin.batches:
            kept["accumulate"] = stored.accumulate
        recipe = given.model_copy(update=kept)
        changed = {key for key, value in recipe if value != getattr(stored, key)} - CHANGEABLE
        if recipe.init and stored.init and (origin.init_digest or _same_path(recipe.init, stored.init)):
            changed.discard("init")
        if changed:
            advice = f"choose another out=DIR, or go on with that run by `evolvenav train {self._recipe_file}`"
            keys = ", ".join(sorted(changed))
            raise UserError(f"{out} holds a run with another recipe (it differs in {keys}): {advice}")
        if origin.init_digest and origin.init_digest != asked.init_digest:
            raise UserError(f"{out} began from other weights than {recipe.init} holds now: choose another out=DIR")
        self._stated, self._origin = recipe, asked.model_copy(update={"batches": origin.batches})

    def resume(self, weights: Weights, optimizer: Optimizer) -> int:
        """Restores the saved state, if there is one, and returns the number of iterations that are done."""
        self.saves.load(weights, optimizer)
        done = self.saves.done
        lines = self._metrics.read_text().splitlines(keepends=True) if self._metrics.exists() else []
        rows = [json.loads(line) for line in lines if line.endswith("\n")]
        self.history = [row for row in rows if row["iteration"] <= done or self.finished]
        from_all(None)
        if rank() == 0:
            self.saves.remove_others()
            for folder in (self.recipe.out, self.checkpoint, self.best):
                remove_scratch_files(folder)
            write_text(self._recipe_file, self._stated.model_dump_json(indent=1))
            write_text(self._origin_file, self._origin.model_dump_json(indent=1))
            write_text(self._metrics, "".join(json.dumps(row) + "\n" for row in self.history))
            self._curves = SummaryWriter(str(self.recipe.out / "tensorboard"), purge_step=len(self.history) + 1)
        from_all(None)
        return done

    def log(self, iteration: int, metrics: Metrics) -> None:
        self.history.append({"iteration": iteration} | {name: round(value, 6) for name, value in metrics.items()})
        if self._curves:
            with self._metrics.open("a") as file:
                print(json.dumps(self.history[-1]), file=file)
            for name, value in metrics.items():
                self._curves.add_scalar(name, value, iteration)

    def log_samples(self, iteration: int, samples: list[dict[str, Any]]) -> None:
        text = json.dumps(samples, indent=1, ensure_ascii=False)
        write_text(self.recipe.out / "samples" / f"{iteration}.json", text)
        if self._curves:
            self._curves.add_text("samples", indent(text, "    "), iteration)  # as a block of code in Markdown

    def close(self) -> None:
        if self._curves:
            self._curves.close()


def _same_path(first: str, second: str) -> bool:
    return Path(first).expanduser() == Path(second).expanduser()
