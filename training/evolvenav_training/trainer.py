"""The training loop, which both stages and fine-tuning share."""

import math
import signal
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from random import Random
from statistics import fmean

import torch

from evolvenav_model.checkpoints.checkpoint import read_manifest, save_checkpoint
from evolvenav_model.modeling.caption_views import count_lexicon
from evolvenav_training.data.batch_builder import BatchBuilder, BatchIndex
from evolvenav_training.data.branch_batches import BranchBatch, BranchBatchBuilder
from evolvenav_training.data.collate import TrainingBatch
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.data.workers import Workers
from evolvenav_training.distributed.ranks import Replica, from_all, rank, rank_count, whole
from evolvenav_training.evaluation.runner import run_episodes
from evolvenav_training.lessons import sample_lessons
from evolvenav_training.preflight import check_data, check_device
from evolvenav_training.recipe import Recipe
from evolvenav_training.run_folder import Metrics, RunFolder
from evolvenav_training.weights import autocast, first_agent, first_config, merged, parameter_groups, trained
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.metrics import mean_scores
from evolvenav_world.progress import progress_bar


class Trainer:
    """Randomness depends only on the seed and the iteration, so a resumed run matches an uninterrupted one."""

    def __init__(self, recipe: Recipe):
        self.folder = RunFolder(recipe)
        self.recipe = recipe = self.folder.recipe
        self._init = None if recipe.agent else read_manifest(recipe.init)
        check_device(config := first_config(recipe))
        self.mixture = DatasetMixture(recipe)
        check_data(recipe, config, self.mixture)
        needs_words = recipe.agent and recipe.agent.perception == "words"
        self.agent = first_agent(recipe, count_lexicon(self.mixture.captions()) if needs_words else {})
        self.replica = Replica(recipe, self.agent)
        self.builder = (BranchBatchBuilder if recipe.branch_replays else BatchBuilder)(recipe, self.mixture, self.agent)
        self.weights = {name.removeprefix("agent."): w for name, w in trained(self.replica.learner).items()}
        groups = parameter_groups(self.weights, recipe.optimizer)
        self.optimizer = torch.optim.AdamW(groups, weight_decay=recipe.optimizer.weight_decay, fused=True)
        self.done = self.folder.resume(self.weights, self.optimizer)
        self.replica.refresh_actor()
        self._workers: Workers | None = None
        self._told_to_stop = self.stopped = False

    def train(self) -> Path | None:
        """Runs the iterations that are left, and returns the checkpoint's folder. On SIGTERM: saves, returns None."""
        with ExitStack() as stack:
            stack.callback(self.folder.close)
            if self.folder.finished:
                return self.folder.checkpoint
            before = signal.signal(signal.SIGTERM, lambda *_: setattr(self, "_told_to_stop", True))
            stack.callback(signal.signal, signal.SIGTERM, before)
            if self.recipe.workers and self.done < self.recipe.iterations:
                self._workers = Workers(self.recipe, self.agent, self._slots)
                stack.callback(self._workers.close)
            progress = stack.enter_context(progress_bar())
            task = progress.add_task("training", total=self.recipe.iterations, completed=self.done)
            while self.done < self.recipe.iterations:
                if self.stopped:
                    return None
                metrics = self.iterate()
                progress.update(task, completed=self.done, description=f"action loss {metrics['action']:.2f}")
        self._export(self.folder.checkpoint)
        return self.folder.checkpoint

    def iterate(self) -> Metrics:
        began, recipe, slots = time.perf_counter(), self.recipe, self._slots(self.done)
        batches = self._workers.batches(self.done) if self._workers else self.builder.prepare(slots)
        own = {"preparing_seconds": time.perf_counter() - began} | self._learn(slots, batches) | self._update()
        everyones, stops = zip(*from_all((own, self._told_to_stop)), strict=True)
        metrics = {name: fmean(each[name] for each in everyones) for name in own}
        self.done, self.stopped = self.done + 1, any(stops)
        metrics["seconds"] = time.perf_counter() - began
        last = self.done == recipe.iterations
        if self.mixture.held_out and (last or self.done % recipe.validate_every == 0):
            metrics |= self._validate()
        self.folder.log(self.done, metrics)
        if last or self.stopped or self.done % recipe.save_every == 0:
            self.folder.saves.save(self.done, self.weights, self.optimizer)
            if rank() == 0 and recipe.teaches_reasoning and not self.stopped:
                self._log_samples()
        return metrics

    def _log_samples(self) -> None:
        """Of the same episodes each time, so that the agent's texts can be followed through the run."""
        if not isinstance(self.builder, BatchBuilder):  # the match branch writes no text
            return
        examples = self.mixture.batch(0, 0, Random(self.recipe.seed))
        with autocast(self.recipe, self.agent.eval()):
            self.folder.log_samples(self.done, list(sample_lessons(self.agent, self.builder.labeller, examples)))

    def _slots(self, iteration: int) -> list[BatchIndex]:
        """This rank's batch indices. Together, N ranks draw the same batches as one rank with N times `accumulate`."""
        size = self.recipe.accumulate * rank_count()
        return [
            (iteration, number) for number in range(iteration * size + rank(), (iteration + 1) * size, rank_count())
        ]

    def _learn(self, slots: list[BatchIndex], batches: Sequence[TrainingBatch | BranchBatch]) -> Metrics:
        recipe = self.recipe
        metrics: Metrics = defaultdict(float, dict.fromkeys(recipe.loss_weights, 0.0))
        self.replica.learner.train()
        for slot, batch in zip(slots, batches, strict=True):
            torch.manual_seed(Random(f"dropout {recipe.seed} {slot[1]}").getrandbits(63))
            with self.replica.exchanging(slot == slots[-1]):
                with autocast(recipe, self.agent):
                    losses = self.replica.run(batch)
                total = torch.stack([recipe.loss_weights[name] * loss for name, loss in losses.items()]).sum()
                (total / recipe.accumulate).backward()
            values = dict(zip(losses, torch.stack(list(losses.values())).tolist(), strict=True))
            for name, value in (values | batch.counts).items():
                metrics[name] += value / recipe.accumulate
        return dict(metrics)

    def _update(self) -> Metrics:
        settings, iterations = self.recipe.optimizer, self.recipe.iterations
        warmup = (self.done + 1) / (settings.warmup_iterations + 1)
        decay = (iterations - self.done) / max(settings.decay_share * iterations, 1)
        rate = settings.learning_rate * min(warmup, 1.0, decay)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["factor"]
        norm = whole(torch.nn.utils.clip_grad_norm_(self.weights.values(), settings.clip_norm, foreach=True)).item()
        if not math.isfinite(norm):
            raise UserError(
                f"the loss or gradient of iteration {self.done + 1} is not finite, so the run stops at its last saved "
                "state: try a lower learning rate"
            )
        self.optimizer.step()
        self.optimizer.zero_grad()
        self.replica.refresh_actor()
        return {"learning_rate": rate, "gradient_norm": norm}

    def _validate(self) -> Metrics:
        tasks, dataset = self.mixture.held_out[rank() :: rank_count()], self.mixture.dataset
        with autocast(self.recipe, self.agent):
            paths = run_episodes(self.agent.eval(), tasks, dataset.max_steps)
        own = [dataset.score(*task, path) for task, path in zip(tasks, paths, strict=True)]
        scores = {f"held_out_{name}": value for name, value in mean_scores([*chain(*from_all(own))]).items()}
        merit = f"held_out_{dataset.main_metric}"
        if all(scores[merit] > row.get(merit, -math.inf) for row in self.folder.history):
            self._export(self.folder.best)
        return scores

    def _export(self, folder: Path) -> None:
        if rank() != 0:
            return
        recipe, init = self.recipe, self._init
        stop_bias = self.agent.config.stop_bias if recipe.stop_bias is None else recipe.stop_bias
        reasons = recipe.teaches_reasoning or bool(init and self.agent.config.reasons)
        config = self.agent.config.model_copy(update={"stop_bias": stop_bias, "reasons": reasons})
        stage = recipe.model_dump(mode="json", exclude={"out", "data", "init", "episodes"})
        stages = [*(init.recipes if init else []), stage]
        save_checkpoint(self.agent, folder, config, stages, recipe.storage, merged(self.agent))
