"""The keys and values of the tokens that have been read. They lie in one tensor, so runs join and part in one copy."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from evolvenav_model.modeling.arrays import beside

SPARE = 1.5  # a cache that is full grows to this many times what it needs


class KVCache:
    def __init__(self, entries: Tensor | None = None):
        self._entries = entries  # [layers, room, key heads and then value heads, width]
        self.length = 0 if entries is None else entries.shape[1]

    def extend(self, layer: int, layers: int, new: Tensor) -> Tensor:
        """Appends [tokens, heads, width], for each layer in turn. Returns all that the layer holds, and spare room."""
        tokens, known = len(new), self._entries
        if layer == 0:
            self.length += tokens
        if self._entries is None or self._entries.shape[1] < self.length:
            self._entries = new.new_empty(layers, int(SPARE * self.length), *new.shape[1:])
            if known is not None:
                self._entries[:, : self.length - tokens] = known[:, : self.length - tokens]
        self._entries[layer, self.length - tokens : self.length] = new
        return self._entries[layer]

    def append(self, new: Tensor) -> None:
        """Appends [layers, tokens, heads, width], for all layers at once."""
        self.extend(0, len(new), new[0])
        self.entries[1:, self.length - new.shape[1] :] = new[1:]

    @property
    def entries(self) -> Tensor:
        """[layers, length, heads, width]"""
        assert self._entries is not None
        return self._entries[:, : self.length]

    def only(self, places: np.ndarray) -> "KVCache":
        assert self._entries is not None
        return KVCache(self._entries.index_select(1, beside(self._entries, places)))

    @staticmethod
    def joined(caches: Sequence["KVCache"]) -> "KVCache":
        parts = [cache._entries[:, : cache.length] for cache in caches if cache._entries is not None]
        return KVCache(torch.cat(parts, 1) if parts else None)

    @property
    def nbytes(self) -> int:
        return 0 if self._entries is None else self._entries.nbytes


class StaticKVCache(KVCache):
    """Writes to the places that a tensor holds, and never grows. So a CUDA graph can replay it at any length."""

    def __init__(self, entries: Tensor, slots: Tensor):
        super().__init__(entries)
        self._slots = slots

    def extend(self, layer: int, layers: int, new: Tensor) -> Tensor:
        return self.entries[layer].index_copy_(0, self._slots, new)
