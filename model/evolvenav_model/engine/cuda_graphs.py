"""Replays the LLM's short passes as CUDA graphs, since launching their kernels takes longer than running them.

A graph fixes shapes and addresses. So a pass is padded to a bucket, and runs on a copy of its KV cache in one buffer.
"""

import os
from collections.abc import Callable
from copy import copy
from functools import partial
from itertools import product
from operator import ge
from threading import Lock
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from evolvenav_model.engine.kv_cache import KVCache, StaticKVCache
from evolvenav_model.engine.tree_attention import AttentionPlan, AttentionWindow, final_states
from evolvenav_model.modeling.arrays import beside

Bucket = tuple[int, ...]  # a pass's tokens, and then the shape of its window's mask
Capture = Callable[[Callable[..., Tensor], list[Tensor]], Callable[[], Tensor]]  # returns what replays a function

BUCKETS: list[Bucket] = [
    (tokens, rows, min(tokens, 2048 // rows), columns)
    for tokens, rows, columns in product((32, 128, 256, 512), (1, 2, 4, 8, 16, 32), (256, 512, 1024, 2048))
]
BUFFER_TOKENS, BUFFER_SHARE = 2**15, 0.2  # the buffer's limits. The share is of the GPU's free memory
MODEL_TYPES = {"llama", "qwen3", "gpt2"}  # those whose passes are tested never to wait for the device
STATIC_ROPE_TYPES = {"default", "linear", "llama3", "yarn"}  # the others depend on a pass's last position
_LOCK = Lock()  # passes share the buffer, and a process may capture only one graph at a time


class GraphRunner:
    """Captures each bucket at its first use, and keeps it. From then on, the LLM's weights must stay where they are."""

    def __init__(self, llm: Any, capture: Capture, buffer_bytes: float):
        self._llm, self._device, self._capture, self._buffer_bytes = llm, llm.device, capture, buffer_bytes
        self._graphs: dict[Bucket, tuple[list[Tensor], Callable[[], Tensor]]] = {}
        self._buffer = torch.empty(0)  # shaped as a KV cache's entries, at the first pass
        self._copied: WeakKeyDictionary[KVCache, int] = WeakKeyDictionary()  # whose tokens it holds, and how many

    def run(
        self, vectors: Tensor, positions: np.ndarray, windows: list[AttentionWindow], kv_cache: KVCache
    ) -> Tensor | None:
        """The pass's final states, or None if it does not suit a graph. It has then changed nothing."""
        special = torch.is_grad_enabled() or torch.is_inference_mode_enabled() or torch.is_autocast_enabled("cuda")
        if special or vectors.device != self._device or not kv_cache.length or len(windows) != 1:
            return None
        tokens, cached = len(vectors), kv_cache.length
        room = min(BUFFER_TOKENS, int(self._buffer_bytes / kv_cache.entries[:, 0].nbytes))
        needed = (tokens, *windows[0].mask.shape)
        bucket = next((bucket for bucket in BUCKETS if all(map(ge, bucket, needed))), None)
        if bucket is None or cached + bucket[0] > room:
            return None
        with _LOCK:
            self._copy_in(kv_cache, room)
            hidden = self._replay(bucket, vectors, positions, windows[0], cached)
            kv_cache.append(self._buffer[:, cached : cached + tokens])
            return hidden[:tokens].clone()  # the next replay overwrites it

    def _copy_in(self, kv_cache: KVCache, room: int) -> None:
        """A cache only grows, so its next pass copies only what is new. Joining and splitting make other caches."""
        entries, copied = kv_cache.entries, self._copied.get(kv_cache, 0)
        if not len(self._buffer):
            self._buffer = entries.new_empty(len(entries), room, *entries.shape[2:])
        self._buffer[:, copied : kv_cache.length] = entries[:, copied:]
        self._copied = WeakKeyDictionary({kv_cache: kv_cache.length})

    def _replay(
        self, bucket: Bucket, vectors: Tensor, positions: np.ndarray, window: AttentionWindow, cached: int
    ) -> Tensor:
        filler = bucket[0] - len(vectors)
        vectors = torch.nn.functional.pad(vectors, (0, 0, 0, filler))
        plan = AttentionPlan([window.padded(*bucket[1:])], vectors, self._llm.config, None)
        slots = torch.arange(cached, cached + len(vectors), device=self._device)
        inputs = [vectors, beside(vectors, np.pad(positions, (0, filler))), slots, plan.places, *plan.windows[0]]

        def forward(vectors: Tensor, positions: Tensor, slots: Tensor, places: Tensor, *window: Any) -> Tensor:
            static = copy(plan)
            static.kv_cache, static.places, static.windows = StaticKVCache(self._buffer, slots), places, [window]
            return final_states(self._llm, vectors, positions, static)

        if bucket not in self._graphs:
            kept = [tensor.clone() for tensor in inputs]
            self._graphs[bucket] = kept, self._capture(forward, kept)
        kept, replay = self._graphs[bucket]
        for target, tensor in zip(kept, inputs, strict=True):
            target.copy_(tensor)
        return replay()


class CudaGraph:
    """A call replays `function` on what `inputs` then hold. The output lasts until the pool's next replay."""

    def __init__(self, function: Callable[..., Tensor], inputs: list[Tensor], pool: Any, stream: torch.cuda.Stream):
        stream.wait_stream(torch.cuda.current_stream(stream.device))
        with torch.cuda.stream(stream):
            for _ in range(3):  # loads the kernels, and gives cuBLAS its workspace for this thread and stream
                function(*inputs)
        stream.synchronize()
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(self._graph, pool, stream, capture_error_mode="thread_local"):  # others may use the GPU
            self._output = function(*inputs)

    def __call__(self) -> Tensor:
        self._graph.replay()
        return self._output


def may_capture(shape: Any) -> bool:
    """Whether an LLM of these settings is fit for capture, and the user has not turned that off."""
    rope_type = (getattr(shape, "rope_parameters", None) or {}).get("rope_type", "default")
    fit = shape.model_type in MODEL_TYPES and rope_type in STATIC_ROPE_TYPES
    return fit and os.environ.get("EVOLVENAV_CUDA_GRAPHS") != "0"


def graph_runner(llm: Any) -> GraphRunner | None:
    if llm.device.type != "cuda" or not may_capture(llm.config):
        return None
    torch.cuda.empty_cache()  # what PyTorch has merely reserved counts as free
    capture = partial(CudaGraph, pool=torch.cuda.graph_pool_handle(), stream=torch.cuda.Stream(llm.device))
    return GraphRunner(llm, capture, BUFFER_SHARE * torch.cuda.mem_get_info(llm.device)[0])
