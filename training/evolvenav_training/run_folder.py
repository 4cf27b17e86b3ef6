"""A training run on disk: its recipe, its metrics, the state to resume from, and at the end its checkpoint."""

import json

import torch
from torch import Tensor

from evolvenav_model.checkpoint import read_tensors, write_tensors
from evolvenav_training.recipe import Recipe
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json, write_text


class RunFolder:
    def __init__(self, recipe: Recipe):
        self.checkpoint = recipe.out / "checkpoint"
        self._recipe = recipe
        self._recipe_file = recipe.out / "recipe.json"
        self._state = recipe.out / "state.safetensors"
        self._metrics = recipe.out / "metrics.jsonl"
        if self._recipe_file.exists():
            if read_json(self._recipe_file, Recipe) != recipe:
                raise UserError(f"{recipe.out} holds a run with another recipe: choose another out=DIR")
        elif recipe.out.is_dir() and any(recipe.out.iterdir()):
            raise UserError(f"{recipe.out} holds other files: choose another out=DIR")

    def resume(self, weights: dict[str, Tensor], optimizer: torch.optim.Optimizer) -> int:
        """Restores the saved state, if there is one, and returns the number of iterations that are done."""
        write_text(self._recipe_file, self._recipe.model_dump_json(indent=1))
        state = read_tensors(self._state) if self._state.exists() else {}
        done = int(state.pop("iterations", 0))
        for key, tensor in state.items():
            name, _, moment = key.partition(":")
            if moment:
                optimizer.state[weights[name]][moment] = tensor.to(weights[name].device, copy=True)
            else:
                weights[name].data.copy_(tensor)
        self._drop_metrics_after(done)
        return done

    def _drop_metrics_after(self, iteration: int) -> None:
        lines = self._metrics.read_text().splitlines(keepends=True) if self._metrics.exists() else []
        kept = [line for line in lines if line.endswith("\n") and json.loads(line)["iteration"] <= iteration]
        write_text(self._metrics, "".join(kept))

    def save(self, done: int, weights: dict[str, Tensor], optimizer: torch.optim.Optimizer) -> None:
        moments = {
            f"{name}:{moment}": tensor
            for name, weight in weights.items()
            for moment, tensor in optimizer.state.get(weight, {}).items()
        }
        write_tensors(self._state, weights | moments | {"iterations": torch.tensor(done)})

    def log(self, iteration: int, metrics: dict[str, float]) -> None:
        with self._metrics.open("a") as file:
            print(json.dumps({"iteration": iteration} | {k: round(v, 6) for k, v in metrics.items()}), file=file)
