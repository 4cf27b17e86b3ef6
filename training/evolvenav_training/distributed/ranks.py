"""One process, or several under torchrun, on PyTorch's DDP or FSDP2.

Only the learner's one pass for each batch talks to other ranks. Rollouts, generation and evaluation run on an actor
that is whole on every rank, so they may take as many steps as they like.
"""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from copy import deepcopy
from datetime import timedelta
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor, nn
from torch.distributed.fsdp import MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor
from torch.nn.parallel import DistributedDataParallel

from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.losses import Learner
from evolvenav_training.recipe import Recipe
from evolvenav_training.weights import trained, upcast
from evolvenav_world.progress import console

T = TypeVar("T")
PATIENCE = timedelta(hours=1)  # for a rank that is still evaluating, or saving


@contextmanager
def joining() -> Iterator[None]:
    """Joins the other ranks, if torchrun has started any."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1:
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("cpu:gloo,cuda:nccl" if torch.cuda.is_available() else "gloo", timeout=PATIENCE)
    console.quiet = rank() > 0
    try:
        yield
    finally:
        dist.destroy_process_group()


def rank() -> int:
    return dist.get_rank() if dist.is_initialized() else 0


def rank_count() -> int:
    return dist.get_world_size() if dist.is_initialized() else 1


def from_all(value: T) -> list[T]:
    """Each rank's value. All ranks must call it, so it is also a barrier."""
    if rank_count() == 1:
        return [value]
    values: list[Any] = [None] * rank_count()
    dist.all_gather_object(values, value)
    return values


def local(tensor: Tensor) -> Tensor:
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor


def whole(tensor: Tensor) -> Tensor:
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


class Replica:
    """This rank's learner and actor. They are the same weights, unless the learner's are sharded."""

    def __init__(self, recipe: Recipe, actor: Navigator):
        self.actor = actor
        self.sharded = recipe.shard and rank_count() > 1
        self.learner = Learner(deepcopy(actor) if self.sharded else actor, probe=recipe.progress_weight > 0)
        self.run: nn.Module = self.learner
        if self.sharded:
            policy = MixedPrecisionPolicy(getattr(torch, recipe.precision), torch.float32, cast_forward_inputs=False)
            for module in (*self.learner.agent.llm.base_model.layers, self.learner):
                upcast(module)
                fully_shard(module, mp_policy=policy)
            return
        upcast(self.learner)
        if rank_count() > 1:
            self.run = DistributedDataParallel(self.learner, broadcast_buffers=False, gradient_as_bucket_view=True)

    def exchanging(self, last: bool) -> AbstractContextManager[None]:
        """DDP exchanges gradients after an iteration's last batch. FSDP does so after each, to keep them sharded."""
        return self.run.no_sync() if isinstance(self.run, DistributedDataParallel) and not last else nullcontext()

    @torch.no_grad()
    def refresh_actor(self) -> None:
        if self.sharded:
            own = trained(self.actor)
            for name, weight in trained(self.learner.agent).items():
                own[name].copy_(whole(weight.to(own[name].dtype)))
