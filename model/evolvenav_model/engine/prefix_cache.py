"""Lays segments end to end, and runs the LLM over those that it has not read yet."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
from torch import Tensor

from evolvenav_model.engine.kv_cache import KVCache
from evolvenav_model.engine.tree_attention import AttentionSpan
from evolvenav_model.prompting.segments import SceneToken, Segment

Paths = dict[Segment, np.ndarray]  # for a segment that has been read: where its ancestors' tokens and its own lie


class TokenBatch:
    """The tokens of one pass: the leaves and their ancestors, but for those in `paths`, to which it adds the others."""

    def __init__(self, leaves: Iterable[Segment], paths: Paths | None = None, cached: int = 0):
        self.token_ids: list[int] = []
        self.positions: list[int] = []
        self.scenes: dict[int, SceneToken] = {}  # by place
        self.phrases: dict[int, int] = {}  # by place
        self.starts: dict[Segment, int] = {}
        self.spans: list[AttentionSpan] = []
        self._paths, self._cached = {} if paths is None else paths, cached
        for leaf in leaves:
            if chain := self._unread(leaf):
                self._add_chain(chain)

    def _unread(self, segment: Segment | None) -> list[Segment]:
        chain = []
        while segment and segment not in self._paths:
            chain.append(segment)
            segment = segment.parent
        return chain[::-1]

    def _add_chain(self, chain: list[Segment]) -> None:
        """Each segment is the parent of the next."""
        first, count = len(self.token_ids), sum(map(len, chain))
        known = self._paths[chain[0].parent] if chain[0].parent else np.zeros(0, int)
        keys = np.concatenate([known, self._cached + np.arange(first, first + count)])
        mask = np.tri(count, len(keys), len(known), dtype=bool)
        for segment, end in zip(chain, accumulate(map(len, chain)), strict=True):
            self._add(segment)
            self._paths[segment] = keys[: len(known) + end]
            if segment.mutual:
                mask[end - len(segment) : end, : len(known) + end] = True
        self.spans.append(AttentionSpan(first, keys, mask))

    def _add(self, segment: Segment) -> None:
        self.starts[segment] = start = len(self.token_ids)
        self.scenes |= {start + offset: scene for offset, scene in segment.scenes.items()}
        self.phrases |= {start + offset: number for offset, number in segment.phrases.items()}
        self.token_ids += segment.token_ids
        self.positions += [segment.first_position + (0 if segment.unordered else n) for n in range(len(segment))]


@dataclass
class HiddenStates:
    """The final states of the segments that one pass read."""

    hidden: Tensor  # [tokens, model width]
    starts: dict[Segment, int]

    def states(self, tokens: Iterable[tuple[Segment, int]]) -> Tensor:
        """One state for each (segment, offset)."""
        return self.hidden[[self.starts[segment] + offset for segment, offset in tokens]]


class PrefixCache:
    """The segments that have been read, of any number of walks, over one KV cache."""

    def __init__(
        self, llm: Callable[[TokenBatch, KVCache], Tensor], paths: Paths | None = None, kv_cache: KVCache | None = None
    ):
        self._llm, self._paths, self._kv_cache = llm, paths or {}, kv_cache or KVCache()

    def read(self, leaves: Iterable[Segment]) -> HiddenStates:
        """One forward pass, over the leaves and what it lacks of their ancestors."""
        batch = TokenBatch(leaves, self._paths, self._kv_cache.length)
        return HiddenStates(self._llm(batch, self._kv_cache), batch.starts)

    def shorten(self, segment: Segment, length: int) -> Segment:
        """Returns a cached segment cut to its first tokens. The result counts as cached too."""
        start, path = Segment(segment.parent, segment.token_ids[:length]), self._paths[segment]
        self._paths[start] = path[: len(path) - len(segment) + length]
        return start

    def only(self, trunks: Iterable[Segment]) -> "PrefixCache":
        """Returns a copy of the cache that keeps only these trunks."""
        paths = {trunk: self._paths[trunk] for trunk in trunks if trunk in self._paths}
        kept = np.unique(np.concatenate(list(paths.values())))
        moved = {trunk: kept.searchsorted(path) for trunk, path in paths.items()}
        return PrefixCache(self._llm, moved, self._kv_cache.only(kept))

    @staticmethod
    def joined(prefix_caches: Sequence["PrefixCache"]) -> "PrefixCache":
        caches = [prefix_cache._kv_cache for prefix_cache in prefix_caches]
        starts = zip(prefix_caches, accumulate((kv_cache.length for kv_cache in caches), initial=0), strict=False)
        paths = {
            segment: path + start for prefix_cache, start in starts for segment, path in prefix_cache._paths.items()
        }
        return PrefixCache(prefix_caches[0]._llm, paths, KVCache.joined(caches))

    @property
    def cached_bytes(self) -> int:
        return self._kv_cache.nbytes
