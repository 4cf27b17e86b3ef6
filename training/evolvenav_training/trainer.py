"""The one trainer. Stage 1 and stage 2 are two of its recipes."""

import random
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from torch import Tensor

from evolvenav_model.agent import Agent, best_device
from evolvenav_model.checkpoint import load_checkpoint, read_manifest, save_checkpoint
from evolvenav_model.words import count_lexicon
from evolvenav_training.evaluation import run_episodes
from evolvenav_training.lessons import reasoning_lessons, reflection_lessons
from evolvenav_training.losses import compute_losses
from evolvenav_training.recipe import Lora, Recipe
from evolvenav_training.rollouts import dagger, imitate
from evolvenav_training.run_folder import RunFolder
from evolvenav_training.sources import Sources
from evolvenav_world.episodes import MAX_STEPS
from evolvenav_world.errors import UserError
from evolvenav_world.metrics import mean_scores, score_path
from evolvenav_world.progress import progress_bar


class Trainer:
    """All randomness comes from the seed and the iteration, so a resumed run ends as one left alone would."""

    def __init__(self, recipe: Recipe):
        self.recipe = recipe
        self.folder = RunFolder(recipe)
        self.sources = Sources(recipe)
        torch.manual_seed(recipe.seed)
        self.agent = self._first_agent()
        self._adapters = self._add_lora(recipe.lora) if recipe.lora else None
        self.weights: dict[str, Tensor] = {name: w for name, w in self.agent.named_parameters() if w.requires_grad}
        groups = [
            {"params": [w for name, w in self.weights.items() if name.startswith("llm.") == in_llm], "factor": factor}
            for in_llm, factor in ((True, 1.0), (False, recipe.optimizer.new_layer_factor))
        ]
        self.optimizer = torch.optim.AdamW(groups, weight_decay=recipe.optimizer.weight_decay, fused=True)
        self.done = self.folder.resume(self.weights, self.optimizer)

    def _first_agent(self) -> Agent:
        if self.recipe.agent:
            return Agent(self.recipe.agent, count_lexicon(self.sources.captions())).to(best_device())
        assert self.recipe.init
        return load_checkpoint(self.recipe.init)

    def _add_lora(self, lora: Lora) -> Any:
        config = LoraConfig(r=lora.rank, lora_alpha=lora.alpha, lora_dropout=lora.dropout, target_modules="all-linear")
        return get_peft_model(self.agent.llm, config)  # this changes the LLM in place, and freezes its own weights

    def train(self) -> Path:
        """Runs the iterations that are left, and returns the checkpoint's folder."""
        with progress_bar() as progress:
            task = progress.add_task("training", total=self.recipe.iterations, completed=self.done)
            while self.done < self.recipe.iterations:
                metrics = self.iterate()
                progress.update(task, completed=self.done, description=f"action loss {metrics['action']:.2f}")
        if self._adapters:
            self._adapters.merge_and_unload()
        earlier = read_manifest(self.recipe.init).recipes if self.recipe.init else []
        recipe = self.recipe.model_dump(mode="json", exclude={"out", "data", "init"})
        save_checkpoint(self.agent, self.folder.checkpoint, [*earlier, recipe])
        return self.folder.checkpoint

    def iterate(self) -> dict[str, float]:
        began, recipe = time.perf_counter(), self.recipe
        metrics: dict[str, float] = defaultdict(float)
        for number in range(self.done * recipe.accumulate, (self.done + 1) * recipe.accumulate):
            for name, value in self._learn_batch(number).items():
                metrics[name] += value / recipe.accumulate
        metrics |= self._update()
        self.done += 1
        metrics["seconds"] = time.perf_counter() - began
        last = self.done == recipe.iterations
        if self.sources.held_out and (last or self.done % recipe.validate_every == 0):
            metrics |= self._validate()
        self.folder.log(self.done, metrics)
        if last or self.done % recipe.save_every == 0:
            self.folder.save(self.done, self.weights, self.optimizer)
        return metrics

    def _autocast(self) -> torch.autocast:
        return torch.autocast(self.agent.device.type, torch.bfloat16, enabled=self.recipe.precision == "bfloat16")

    def _learn_batch(self, number: int) -> dict[str, float]:
        agent, recipe, rng = self.agent, self.recipe, random.Random(f"{self.recipe.seed} {number}")
        torch.manual_seed(rng.getrandbits(63))
        tasks = self.sources.batch(number, rng)
        explore = self.done >= recipe.dagger.after_share * recipe.iterations and rng.random() < recipe.dagger.share
        agent.eval()
        with self._autocast():
            rollouts = (
                dagger(agent, tasks, recipe.max_steps, rng) if explore else imitate(agent, tasks, recipe.max_steps)
            )
            reasoning = reasoning_lessons(agent, rollouts, recipe.reasoning, rng)
            reflection = reflection_lessons(agent, rollouts, recipe.reflection.step_share, rng)
        agent.train()
        with self._autocast():
            losses = compute_losses(agent, rollouts, reasoning, reflection)
        total = (
            losses.action + recipe.reasoning.weight * losses.reasoning + recipe.reflection.weight * losses.reflection
        )
        (total / recipe.accumulate).backward()
        return {name: loss.item() for name, loss in losses._asdict().items()} | {
            "dagger": float(explore),
            "reasoned_steps": len(reasoning),
            "self_enriched_steps": sum(lesson.self_enriched for lesson in reasoning),
            "reflected_steps": len(reflection),
        }

    def _update(self) -> dict[str, float]:
        settings, iterations = self.recipe.optimizer, self.recipe.iterations
        warmup = (self.done + 1) / (settings.warmup_iterations + 1)
        decay = (iterations - self.done) / max(settings.decay_share * iterations, 1)
        rate = settings.learning_rate * min(warmup, 1.0, decay)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["factor"]
        norm = torch.nn.utils.clip_grad_norm_(self.weights.values(), settings.clip_norm, foreach=True)
        if not norm.isfinite():
            raise UserError(f"the gradient of iteration {self.done + 1} is not finite: try a lower learning rate")
        self.optimizer.step()
        self.optimizer.zero_grad()
        return {"learning_rate": rate, "gradient_norm": norm.item()}

    def _validate(self) -> dict[str, float]:
        tasks = self.sources.held_out
        with self._autocast():
            paths = run_episodes(self.agent.eval(), tasks, MAX_STEPS["r2r"])
        scores = mean_scores([score_path(*task, path, "r2r") for task, path in zip(tasks, paths, strict=True)])
        return {f"held_out_{name}": value for name, value in scores.items()}
