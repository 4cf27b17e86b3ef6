"""Prepares batches in other processes. One process is too slow for a small model on a GPU.

A worker samples with the weights as they were when its job was given out. Jobs are given out at fixed iterations, and
never across a save, so the run is as repeatable as one without workers.
"""

import gc
import os
import signal
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from multiprocessing import parent_process
from threading import Thread

import numpy as np
import torch
from torch import Tensor
from torch.multiprocessing import get_context

from evolvenav_model.engine.tree_attention import AttentionWindow
from evolvenav_model.modeling.caption_views import Lexicon
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.data.batch_builder import BatchBuilder, BatchIndex
from evolvenav_training.data.collate import TrainingBatch
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.recipe import Recipe
from evolvenav_training.weights import first_agent, trained

_builder: BatchBuilder  # in a worker
_snapshot: Tensor


def _start(recipe: Recipe, lexicon: Lexicon, device: torch.device, snapshot: Tensor) -> None:
    global _builder, _snapshot
    for stop in (signal.SIGINT, signal.SIGTERM):  # the trainer ends its workers, once it has saved
        signal.signal(stop, signal.SIG_IGN)
    Thread(target=lambda: (parent_process().join(), os._exit(1)), daemon=True).start()  # type: ignore[union-attr]
    torch.set_num_threads(1)
    if device.type == "cuda":
        torch.cuda.set_device(device)
    _builder, _snapshot = BatchBuilder(recipe, DatasetMixture(recipe), first_agent(recipe, lexicon)), snapshot
    gc.freeze()
    gc.set_threshold(100_000)  # a job makes millions of small objects


@torch.no_grad()
def _prepare(slots: list[BatchIndex]) -> list[TrainingBatch]:
    weights = list(trained(_builder.actor).values())
    for weight, values in zip(
        weights, _snapshot.to(weights[0].device).split([w.numel() for w in weights]), strict=True
    ):
        weight.copy_(values.view_as(weight))
    batches = _builder.prepare(slots)
    torch.cuda.empty_cache()  # the workers share one GPU
    return [_with_masks(batch, lambda window: np.packbits(window.mask, -1)) for batch in batches]


def _with_masks(batch: TrainingBatch, mask_of: Callable[[AttentionWindow], np.ndarray]) -> TrainingBatch:
    windows = [window._replace(mask=mask_of(window)) for window in batch.inputs.windows]
    return batch._replace(inputs=batch.inputs._replace(windows=windows))


class Workers:
    def __init__(self, recipe: Recipe, agent: Navigator, slots_of: Callable[[int], list[BatchIndex]]):
        self._recipe, self._weights, self._slots_of = recipe, list(trained(agent).values()), slots_of
        context = get_context("forkserver")
        context.set_forkserver_preload([__name__])
        size, dtype = sum(weight.numel() for weight in self._weights), getattr(torch, recipe.precision)
        self._snapshots = [torch.zeros(size, dtype=dtype).share_memory_() for _ in range(recipe.workers)]
        self._pools = [ProcessPoolExecutor(1, context) for _ in self._snapshots]
        starts = zip(self._pools, self._snapshots, strict=True)
        self._started = [pool.submit(_start, recipe, agent.lexicon, agent.device, each) for pool, each in starts]
        self._jobs: dict[int, Future[list[TrainingBatch]]] = {}
        self._ready: dict[int, list[TrainingBatch]] = {}

    def batches(self, iteration: int) -> list[TrainingBatch]:
        if iteration not in self._ready:
            job, count = iteration // self._recipe.worker_iterations, self._recipe.workers
            self._give_out(range(job, job + count), iteration)
            self._started[job % count].result()
            prepared, size = self._jobs.pop(job).result(), self._recipe.accumulate
            self._give_out(range(job + count, job + count + 1), iteration)
            self._ready = {each: prepared[n * size : (n + 1) * size] for n, each in enumerate(self._iterations(job))}
        return [
            _with_masks(each, lambda window: np.unpackbits(window.mask, -1, window.keys.shape[1]).view(bool))
            for each in self._ready[iteration]
        ]

    def _iterations(self, job: int) -> range:
        return range(self._recipe.iterations)[job * self._recipe.worker_iterations :][: self._recipe.worker_iterations]

    @torch.no_grad()
    def _give_out(self, jobs: range, now: int) -> None:
        for job in jobs:
            iterations, worker, period = self._iterations(job), job % self._recipe.workers, self._recipe.save_every
            if job not in self._jobs and iterations and iterations[0] // period == now // period:
                snapshot = self._snapshots[worker]
                snapshot.copy_(torch.cat([weight.flatten() for weight in self._weights]).to(snapshot.dtype))
                slots = [slot for iteration in iterations for slot in self._slots_of(iteration)]
                self._jobs[job] = self._pools[worker].submit(_prepare, slots)

    def close(self) -> None:
        for pool in self._pools:
            pool.shutdown(wait=False, cancel_futures=True)
