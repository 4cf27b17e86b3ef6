"""A training run on disk: its recipe, its metrics, the state to resume from, and its checkpoints."""

import json
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import torch
from filelock import FileLock, Timeout
from tensorboardX import SummaryWriter
from torch import Tensor

from evolvenav_model.checkpoints.checkpoint import read_tensors, write_tensors
from evolvenav_training.distributed.ranks import from_all, local, rank, rank_count
from evolvenav_training.recipe import Recipe
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json, write_text

Metrics = dict[str, float]
LOCK = ".lock"
AUTOMATIC = ("precision", "stop_bias")  # a resumed run keeps its own values of these, unless they are given


def _resumed(recipe: Recipe, stored: Recipe) -> Recipe:
    """Returns the recipe to continue with, or refuses one that differs from the run's."""
    kept = {key: getattr(stored, key) for key in AUTOMATIC if key not in recipe.model_fields_set}
    recipe = recipe.model_copy(update=kept)
    changed = [key for key, value in recipe if value != getattr(stored, key)]
    if recipe.init and stored.init and Path(recipe.init).expanduser() == Path(stored.init).expanduser():
        changed = [key for key in changed if key != "init"]  # two spellings of one folder
    if changed:
        keys = ", ".join(changed)
        raise UserError(f"{recipe.out} holds a run with another recipe (it differs in {keys}): choose another out=DIR")
    return recipe


class RunFolder:
    """Rank 0 writes all but the other ranks' shards. `state.safetensors` is written last, and names the shards."""

    def __init__(self, recipe: Recipe):
        self.checkpoint, self.best = recipe.out / "checkpoint", recipe.out / "best"
        self.history: list[Metrics] = []
        self.recipe = recipe
        self._recipe_file = recipe.out / "recipe.json"
        self._state = recipe.out / "state.safetensors"
        self._metrics = recipe.out / "metrics.jsonl"
        self._curves: SummaryWriter | None = None
        if self._recipe_file.exists():
            self.recipe = _resumed(recipe, read_json(self._recipe_file, Recipe))
        elif recipe.out.is_dir() and any(file.name != LOCK for file in recipe.out.iterdir()):
            raise UserError(f"{recipe.out} holds other files: choose another out=DIR")

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Rank 0 holds an OS file lock, which ends with its process. If it cannot be had, every rank raises."""
        out, problem = self.recipe.out, None
        lock = FileLock(out / LOCK, blocking=False)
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

    def _shard(self, done: int) -> Path:
        return self.recipe.out / f"shards-{done}" / f"{rank()}.safetensors"

    def resume(self, weights: Mapping[str, Tensor], optimizer: torch.optim.Optimizer, sharded: bool) -> int:
        """Restores the saved state, if there is one, and returns the number of iterations that are done."""
        state = read_tensors(self._state) if self._state.exists() else {}
        done, ranks = int(state.pop("iterations", 0)), int(state.pop("ranks", 1))
        if done and ranks != rank_count():
            raise UserError(f"{self.recipe.out} was trained on {ranks} ranks, and must go on with as many")
        for key, tensor in (read_tensors(self._shard(done)) if done and sharded else state).items():
            name, _, moment = key.partition(":")
            weight = weights[name]
            if moment:
                blank = torch.zeros_like(weight) if tensor.dim() else torch.zeros((), device=weight.device)
                optimizer.state[weight][moment] = blank
            local(optimizer.state[weight][moment] if moment else weight.detach()).copy_(tensor)
        lines = self._metrics.read_text().splitlines(keepends=True) if self._metrics.exists() else []
        self.history = [row for line in lines if line.endswith("\n") and (row := json.loads(line))["iteration"] <= done]
        from_all(None)
        if rank() == 0:
            write_text(self._recipe_file, self.recipe.model_dump_json(indent=1))
            write_text(self._metrics, "".join(json.dumps(row) + "\n" for row in self.history))
            self._curves = SummaryWriter(str(self.recipe.out / "tensorboard"), purge_step=done + 1)
        return done

    def save(self, done: int, weights: Mapping[str, Tensor], optimizer: torch.optim.Optimizer, sharded: bool) -> None:
        state = {name: local(weight.detach()) for name, weight in weights.items()}
        for name, weight in weights.items():
            state |= {f"{name}:{moment}": local(each) for moment, each in optimizer.state.get(weight, {}).items()}
        if sharded:
            write_tensors(self._shard(done), state)
            from_all(None)
        if rank() == 0:
            counts = {"iterations": torch.tensor(done), "ranks": torch.tensor(rank_count())}
            write_tensors(self._state, counts if sharded else state | counts)
            for old in set(self.recipe.out.glob("shards-*")) - {self._shard(done).parent}:
                shutil.rmtree(old)
        from_all(None)

    def log(self, iteration: int, metrics: Metrics) -> None:
        self.history.append({"iteration": iteration} | {name: round(value, 6) for name, value in metrics.items()})
        if self._curves:
            with self._metrics.open("a") as file:
                print(json.dumps(self.history[-1]), file=file)
            for name, value in metrics.items():
                self._curves.add_scalar(name, value, iteration)

    def close(self) -> None:
        if self._curves:
            self._curves.close()
