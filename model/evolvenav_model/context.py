"""Lays rows of segments end to end, and runs the LLM over those that it has not read yet."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from torch import Tensor

from evolvenav_model.attention import Sight
from evolvenav_model.cache import Cache
from evolvenav_model.segments import Scene, Segment


@dataclass
class Batch:
    """The tokens of one pass."""

    words: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    scenes: dict[int, Scene] = field(default_factory=dict)  # by place
    starts: dict[Segment, int] = field(default_factory=dict)
    sights: list[Sight] = field(default_factory=list)

    def append(self, segment: Segment) -> None:
        self.starts[segment] = start = len(self.words)
        self.scenes |= {start + offset: scene for offset, scene in segment.scenes.items()}
        self.words += segment.words
        self.positions += [segment.first_position + (0 if segment.unordered else n) for n in range(len(segment))]


@dataclass
class Reading:
    """The final states of the segments that one pass read."""

    hidden: Tensor  # [tokens, model width]
    starts: dict[Segment, int]

    def states(self, tokens: Iterable[tuple[Segment, int]]) -> Tensor:
        """One state for each (segment, offset)."""
        return self.hidden[[self.starts[segment] + offset for segment, offset in tokens]]


@dataclass
class Row:
    """One tree of segments. Its columns are the tokens that it has read."""

    places: np.ndarray = field(default_factory=lambda: np.zeros(0, int))  # of each column, in the cache
    seen_by: dict[Segment, np.ndarray] = field(default_factory=dict)  # the columns that its children see, to its end

    def read(self, leaves: Iterable[Segment], batch: Batch, cached: int) -> None:
        """Adds to the batch what this row lacks of the leaves, and of their ancestors."""
        if not (unread := self._unread(leaves)):
            return
        first, known, count = len(batch.words), len(self.places), sum(map(len, unread))
        self.places = np.concatenate([self.places, cached + np.arange(first, first + count)])
        batch.sights.append(sight := Sight(first, self.places, np.zeros((count, known + count), bool)))
        for segment, end in zip(unread, accumulate(map(len, unread)), strict=True):
            batch.append(segment)
            mask = sight.mask[end - len(segment) : end, : known + end]
            if segment.parent:
                mask[:, : len(self.seen_by[segment.parent])] = self.seen_by[segment.parent]
            mask[:, -len(segment) :] = segment.mutual or len(segment) == 1 or np.tri(len(segment), dtype=bool)
            self.seen_by[segment] = mask[-1].copy()

    def only(self, trunks: Iterable[Segment]) -> "Row":
        seen_by = {trunk: self.seen_by[trunk] for trunk in trunks if trunk in self.seen_by}
        kept = np.zeros(len(self.places), bool)
        for seen in seen_by.values():
            kept[: len(seen)] |= seen
        return Row(self.places[kept], {trunk: seen[kept[: len(seen)]] for trunk, seen in seen_by.items()})

    def _unread(self, leaves: Iterable[Segment]) -> list[Segment]:
        """Parents first."""
        found: dict[Segment, None] = {}
        for leaf in leaves:
            chain: list[Segment] = []
            segment: Segment | None = leaf
            while segment and segment not in self.seen_by and segment not in found:
                chain.append(segment)
                segment = segment.parent
            found |= dict.fromkeys(reversed(chain))
        return list(found)


def lay_out(leaves: Sequence[Iterable[Segment]], rows: Sequence[Row] = (), cached: int = 0) -> Batch:
    """`leaves` has those of each row. Without `rows`, nothing has been read before."""
    batch = Batch()
    for row, segments in zip(rows or [Row() for _ in leaves], leaves, strict=True):
        row.read(segments, batch, cached)
    return batch


class Context:
    """Rows of segments over one KV cache, which holds their tokens in the order of reading."""

    def __init__(self, llm: Callable[[Batch, Cache], Tensor], rows: int):
        self._llm = llm
        self._rows = [Row() for _ in range(rows)]
        self._cache = Cache()

    def read(self, leaves: Sequence[Iterable[Segment]]) -> Reading:
        """One forward pass, after which each row holds the leaves given for it, and their ancestors."""
        batch = lay_out(leaves, self._rows, self._cache.length)
        return Reading(self._llm(batch, self._cache), batch.starts)

    def shorten(self, row: int, segment: Segment, length: int) -> Segment:
        """The first tokens of a segment that has been read, as a segment that has been read."""
        start, seen_by = Segment(segment.parent, segment.words[:length]), self._rows[row].seen_by
        seen_by[start] = seen_by[segment][: len(seen_by[segment]) - len(segment) + length]
        return start

    def only(self, trunks: Mapping[int, Iterable[Segment]]) -> "Context":
        """A copy of the rows named, with nothing but those of their trunks that they have read."""
        kept = [self._rows[row].only(segments) for row, segments in trunks.items()]
        ends = zip(kept, accumulate(len(row.places) for row in kept), strict=True)
        rows = [Row(np.arange(end - len(row.places), end), row.seen_by) for row, end in ends]
        return self._with(rows, self._cache.only(np.concatenate([row.places for row in kept])))

    @staticmethod
    def joined(contexts: Sequence["Context"]) -> "Context":
        """The rows of them all."""
        caches = [context._cache for context in contexts]
        starts = zip(contexts, accumulate((cache.length for cache in caches), initial=0), strict=False)
        rows = [Row(row.places + start, row.seen_by) for context, start in starts for row in context._rows]
        return contexts[0]._with(rows, Cache.joined(caches))

    @property
    def cached_bytes(self) -> int:
        return self._cache.nbytes

    def _with(self, rows: list[Row], cache: Cache) -> "Context":
        context = Context(self._llm, 0)
        context._rows, context._cache = rows, cache
        return context
