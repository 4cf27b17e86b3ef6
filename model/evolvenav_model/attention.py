"""Attention within each row of a pass, whose tokens lie end to end. Only here is anything padded."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import dropout as drop
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from evolvenav_model.batching import of_like_size

ATTENTION = "evolvenav_rows"
CPU_CELLS, GPU_CELLS = 2**14, 2**22  # in the mask of a window: a CPU pays for padding, and a GPU for each call


class Sight(NamedTuple):
    """What the new tokens of one row see."""

    first: int  # its first token's place in the pass
    keys: np.ndarray  # [columns]: places among the cached tokens, which the pass's own follow
    mask: np.ndarray  # [tokens, columns]


class Window(NamedTuple):
    """Rows of like size, padded. A padding token sees the first column, and its result is not used."""

    queries: np.ndarray  # [rows, tokens], and −1 for padding
    keys: np.ndarray  # [rows, columns]
    mask: np.ndarray  # [rows, tokens, columns]


def windows_of(sights: Sequence[Sight], device: torch.device) -> list[Window]:
    cells = CPU_CELLS if device.type == "cpu" else GPU_CELLS
    return [_window(group) for group in of_like_size(sights, lambda sight: sight.mask.shape, cells)]


def _window(sights: Sequence[Sight]) -> Window:
    rows, (tokens, columns) = len(sights), map(max, zip(*(sight.mask.shape for sight in sights), strict=True))
    mask = np.zeros((rows, tokens, columns), bool)
    window = Window(np.full((rows, tokens), -1), np.zeros((rows, columns), int), mask)
    mask[..., 0] = True
    for row, (first, keys, own) in enumerate(sights):
        window.queries[row, : len(own)] = np.arange(first, first + len(own))
        window.keys[row, : len(keys)] = keys
        mask[row, : len(own), : len(keys)] = own
    return window


class Plan:
    """A pass's windows on the device, for all of its layers.

    The query heads that share a key head are treated as further tokens, so no key is copied for each of them.
    """

    def __init__(self, windows: Sequence[Window], like: Tensor, group: int):
        self.queries, self.keys, self.masks = list[Tensor](), list[Tensor](), list[Tensor]()
        heads = np.arange(group)[:, None] * len(like)
        places = np.zeros(group * len(like), int)
        for window, start in zip(
            windows, accumulate((group * w.queries.size for w in windows), initial=0), strict=False
        ):
            queries = (window.queries.clip(0)[:, None] + heads).ravel()
            real = np.flatnonzero((window.queries >= 0).repeat(group, 0))
            places[queries[real]] = start + real
            indices, keys, mask = (_beside(like, array) for array in (queries, window.keys, window.mask))
            self.queries.append(indices)
            self.keys.append(keys)
            self.masks.append(torch.where(mask, 0.0, -torch.inf).to(like.dtype).repeat(1, 1, group, 1))
        self.places = _beside(like, places)


def _beside(like: Tensor, array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).to(like.device, non_blocking=True)


def attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    plan: Plan,
    scaling: float | None = None,
    dropout: float = 0.0,
    **unused: Any,
) -> tuple[Tensor, None]:
    """As `transformers` calls it: from [1, heads, tokens, width] to [1, tokens, heads, width]."""
    _, heads, tokens, width = query.shape
    query, results = query.reshape(key.shape[1], -1, width), []
    for queries, keys, mask in zip(plan.queries, plan.keys, plan.masks, strict=True):
        own = query.index_select(1, queries).unflatten(1, (len(keys), -1))
        seen = (part[0].index_select(1, keys.flatten()).unflatten(1, keys.shape) for part in (key, value))
        results.append(_attention(own, *seen, mask, dropout, scaling or width**-0.5).flatten(1, 2))
    result = torch.cat(results, 1).index_select(1, plan.places)
    return result.reshape(1, heads, tokens, -1).transpose(1, 2), None


def _attention(query: Tensor, key: Tensor, value: Tensor, mask: Tensor, dropout: float, scale: float) -> Tensor:
    if query.is_cpu and torch.is_autocast_enabled("cpu"):  # in bfloat16, a CPU's fused kernel takes thrice as long
        return drop((query * scale @ key.mT + mask).softmax(-1), dropout) @ value
    return scaled_dot_product_attention(query, key, value, mask, dropout, scale=scale)


AttentionInterface.register(ATTENTION, attend)
