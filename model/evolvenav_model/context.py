"""Lays segments out in rows, and runs the LLM over those that it has not read yet."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor
from transformers import DynamicCache

from evolvenav_model.segments import NO_WORD, Scene, Segment


@dataclass
class Batch:
    words: np.ndarray  # [rows, width]
    positions: np.ndarray  # [rows, width]
    mask: np.ndarray  # [rows, width, cached + width]: true where a token sees a column
    scenes: dict[int, Scene]  # by row · width + column


@dataclass
class Reading:
    """The final states of the segments that one pass read."""

    hidden: Tensor  # [rows · width, model width]
    starts: dict[Segment, int]

    def states(self, tokens: Iterable[tuple[Segment, int]]) -> Tensor:
        """One state for each (segment, offset)."""
        return self.hidden[[self.starts[segment] + offset for segment, offset in tokens]]


class Row(NamedTuple):
    """For each segment read so far, the columns that its children see. The last of them is its own last."""

    seen_by: dict[Segment, np.ndarray]

    def unread(self, leaves: Iterable[Segment]) -> list[Segment]:
        """The leaves and their ancestors that this row lacks, parents first."""
        found: dict[Segment, None] = {}
        for leaf in leaves:
            chain: list[Segment] = []
            segment: Segment | None = leaf
            while segment and segment not in self.seen_by and segment not in found:
                chain.append(segment)
                segment = segment.parent
            found |= dict.fromkeys(reversed(chain))
        return list(found)


class Context:
    def __init__(self, llm: Callable[[Batch, DynamicCache | None], Tensor], rows: int, cached: bool = True):
        self._llm = llm
        self._rows = [Row({}) for _ in range(rows)]
        self._cache = DynamicCache() if cached else None
        self._length = 0

    def read(self, leaves: Sequence[Iterable[Segment]]) -> Reading:
        """One forward pass, after which each row holds the leaves given for it, and their ancestors."""
        unread = [row.unread(segments) for row, segments in zip(self._rows, leaves, strict=True)]
        width = max(sum(map(len, segments)) for segments in unread)
        shape = (len(unread), width)
        own_column = np.eye(width, self._length + width, self._length, dtype=bool)  # so that padding sees something
        batch = Batch(np.full(shape, NO_WORD), np.zeros(shape, int), np.tile(own_column, (len(unread), 1, 1)), {})
        starts = {}
        for row, segments in enumerate(unread):
            column = 0
            for segment in segments:
                starts[segment] = row * width + column
                batch.scenes |= {starts[segment] + offset: scene for offset, scene in segment.scenes.items()}
                self._place(batch, row, slice(column, column + len(segment)), segment)
                column += len(segment)
        self._length += width
        return Reading(self._llm(batch, self._cache).flatten(0, 1), starts)

    def _place(self, batch: Batch, row: int, span: slice, segment: Segment) -> None:
        batch.words[row, span] = segment.words
        batch.positions[row, span] = segment.first_position + (0 if segment.unordered else np.arange(len(segment)))
        seen_by, mask = self._rows[row].seen_by, batch.mask[row, span]
        if segment.parent:
            mask[:, : len(seen_by[segment.parent])] = seen_by[segment.parent]
        end = self._length + span.stop
        mask[:, end - len(segment) : end] = segment.mutual or np.tri(len(segment), dtype=bool)
        seen_by[segment] = mask[-1, :end].copy()

    def keep(self, trunks: dict[int, Segment]) -> None:
        """Drops every row but those named, and the columns past the ends of their trunks."""
        assert self._cache is not None
        if len(trunks) < len(self._rows):
            self._cache.batch_select_indices(list(trunks))  # type: ignore[arg-type]
        length = max(len(self._rows[row].seen_by[trunk]) for row, trunk in trunks.items())
        self._cache.crop(length - self._length)
        kept = [self._rows[row].seen_by.items() for row in trunks]
        self._rows = [Row({segment: seen for segment, seen in items if len(seen) <= length}) for items in kept]
        self._length = length
