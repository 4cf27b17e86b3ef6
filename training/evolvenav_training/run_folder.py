"""A training run on disk: its recipe, its metrics, the state to resume from, and its checkpoints."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path

import torch
from tensorboardX import SummaryWriter
from torch import Tensor

from evolvenav_model.checkpoints.checkpoint import read_tensors, write_tensors
from evolvenav_training.distributed.ranks import from_all, local, rank, rank_count
from evolvenav_training.recipe import Recipe
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json, write_text

Metrics = dict[str, float]


class RunFolder:
    """Rank 0 writes all but the other ranks' shards. `state.safetensors` is written last, and names the shards."""

    def __init__(self, recipe: Recipe):
        self.checkpoint, self.best = recipe.out / "checkpoint", recipe.out / "best"
        self.history: list[Metrics] = []
        self._recipe = recipe
        self._recipe_file = recipe.out / "recipe.json"
        self._state = recipe.out / "state.safetensors"
        self._metrics = recipe.out / "metrics.jsonl"
        self._curves: SummaryWriter | None = None
        if self._recipe_file.exists():
            if read_json(self._recipe_file, Recipe) != recipe:
                raise UserError(f"{recipe.out} holds a run with another recipe: choose another out=DIR")
        elif recipe.out.is_dir() and any(recipe.out.iterdir()):
            raise UserError(f"{recipe.out} holds other files: choose another out=DIR")

    def _shard(self, done: int) -> Path:
        return self._recipe.out / f"shards-{done}" / f"{rank()}.safetensors"

    def resume(self, weights: Mapping[str, Tensor], optimizer: torch.optim.Optimizer, sharded: bool) -> int:
        """Restores the saved state, if there is one, and returns the number of iterations that are done."""
        state = read_tensors(self._state) if self._state.exists() else {}
        done, ranks = int(state.pop("iterations", 0)), int(state.pop("ranks", 1))
        if done and ranks != rank_count():
            raise UserError(f"{self._recipe.out} was trained on {ranks} ranks, and must go on with as many")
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
            write_text(self._recipe_file, self._recipe.model_dump_json(indent=1))
            write_text(self._metrics, "".join(json.dumps(row) + "\n" for row in self.history))
            self._curves = SummaryWriter(str(self._recipe.out / "tensorboard"), purge_step=done + 1)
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
            for old in set(self._recipe.out.glob("shards-*")) - {self._shard(done).parent}:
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
