"""Attention for a pass whose tokens lie end to end: each run of them sees its own keys. Only here is any padding."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import dropout as drop
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from evolvenav_model.engine.batching import of_like_size
from evolvenav_model.engine.kv_cache import KVCache
from evolvenav_model.modeling.arrays import beside

ATTENTION = "evolvenav_sights"
CPU_CELLS, GPU_CELLS = 2**14, 2**22  # in the mask of a window: a CPU pays for padding, and a GPU for each call


class AttentionSpan(NamedTuple):
    """What a run of the pass's tokens sees."""

    first: int  # its first token's place in the pass
    keys: np.ndarray  # [columns]: places among the cached tokens, which the pass's own follow
    mask: np.ndarray  # [tokens, columns]


class AttentionWindow(NamedTuple):
    """Spans of like size, each a padded row. A padding token sees the first column, and its result is not used."""

    queries: np.ndarray  # [rows, tokens], and −1 for padding
    keys: np.ndarray  # [rows, columns]
    mask: np.ndarray  # [rows, tokens, columns]

    def padded(self, rows: int, tokens: int, columns: int) -> "AttentionWindow":
        window = _empty_window(rows, tokens, columns)
        for larger, own in zip(window, self, strict=True):
            larger[tuple(map(slice, own.shape))] = own
        return window


def windows_of(spans: Sequence[AttentionSpan], device: torch.device) -> list[AttentionWindow]:
    cells = CPU_CELLS if device.type == "cpu" else GPU_CELLS
    return [_window(group) for group in of_like_size(spans, lambda span: span.mask.shape, cells)]


def _empty_window(rows: int, tokens: int, columns: int) -> AttentionWindow:
    mask = np.zeros((rows, tokens, columns), bool)
    mask[..., 0] = True
    return AttentionWindow(np.full((rows, tokens), -1), np.zeros((rows, columns), int), mask)


def _window(spans: Sequence[AttentionSpan]) -> AttentionWindow:
    tokens, columns = map(max, zip(*(span.mask.shape for span in spans), strict=True))
    window = _empty_window(len(spans), tokens, columns)
    for row, (first, keys, own) in enumerate(spans):
        window.queries[row, : len(own)] = np.arange(first, first + len(own))
        window.keys[row, : len(keys)] = keys
        window.mask[row, : len(own), : len(keys)] = own
    return window


class AttentionPlan:
    """A pass's windows on the device, for all of its layers. `vectors` are its tokens, with any filler at their end.

    The query heads that share a key head are treated as further tokens, so no key is copied for each of them.
    """

    def __init__(self, windows: Sequence[AttentionWindow], vectors: Tensor, shape: Any, kv_cache: KVCache | None):
        self.kv_cache, self.layers = kv_cache, shape.num_hidden_layers
        self.windows: list[tuple[Tensor, Tensor, Tensor]] = []
        group = shape.num_attention_heads // getattr(shape, "num_key_value_heads", shape.num_attention_heads)
        places, padded = np.zeros(group * len(vectors), int), 0
        for window in windows:
            queries = (window.queries.clip(0)[:, None] + np.arange(group)[:, None] * len(vectors)).ravel()
            real = np.flatnonzero((window.queries >= 0).repeat(group, 0))
            places[queries[real]] = padded + real
            padded += len(queries)
            mask = torch.where(beside(vectors, window.mask), 0.0, -torch.inf).to(vectors.dtype).repeat(1, 1, group, 1)
            self.windows.append((beside(vectors, queries), beside(vectors, window.keys), mask))
        self.places = beside(vectors, places)  # of each query, among the windows' padded results


def final_states(llm: Any, vectors: Tensor, positions: Tensor, plan: AttentionPlan) -> Tensor:
    """One pass through the LLM's layers, from and to [tokens, model width]."""
    output = llm.base_model(inputs_embeds=vectors[None], position_ids=positions[None], plan=plan, use_cache=False)
    return output.last_hidden_state[0]


def attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    plan: AttentionPlan,
    scaling: float | None = None,
    dropout: float = 0.0,
    **unused: Any,
) -> tuple[Tensor, None]:
    """As `transformers` calls it: from [1, heads, tokens, width] to [1, tokens, heads, width]."""
    _, heads, tokens, width = query.shape
    query = query.reshape(key.shape[1], -1, width)
    entries = torch.cat([part[0].transpose(0, 1).to(value.dtype) for part in (key, value)], 1)
    if plan.kv_cache:
        entries = plan.kv_cache.extend(module.layer_idx, plan.layers, entries)
    results = []
    for queries, keys, mask in plan.windows:
        own = query.index_select(1, queries).unflatten(1, (len(keys), -1))
        key, value = entries.index_select(0, keys.flatten()).unflatten(0, keys.shape).permute(2, 0, 1, 3).chunk(2)
        results.append(_attention(own, key, value, mask, dropout, scaling or width**-0.5).flatten(1, 2))
    return torch.cat(results, 1).index_select(1, plan.places).view(1, heads, tokens, width).transpose(1, 2), None


def _attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, dropout: float, scale: float) -> Tensor:
    if query.is_cpu and torch.is_autocast_enabled("cpu"):  # in bfloat16, a CPU's fused kernel takes thrice as long
        return drop((query * scale @ key.mT + mask.to(value.dtype)).softmax(-1), dropout) @ value
    return scaled_dot_product_attention(query, key, value, mask, dropout, scale=scale)


AttentionInterface.register(ATTENTION, attend)
