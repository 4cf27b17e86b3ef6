"""Lays segments out in rows, and runs the LLM over those that it has not read yet."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad
from transformers import DynamicCache

from evolvenav_model.segments import NO_WORD, Scene, Segment


@dataclass
class Batch:
    words: np.ndarray  # [rows, width]
    positions: np.ndarray  # [rows, width]
    mask: np.ndarray  # [rows, width, cached + width]: true where a token sees a column
    scenes: dict[int, Scene]  # by row · width + column
    starts: dict[Segment, int]  # likewise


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

    def place(self, batch: Batch, row: int, span: slice, segment: Segment, cached: int) -> None:
        batch.words[row, span] = segment.words
        batch.positions[row, span] = segment.first_position + (0 if segment.unordered else np.arange(len(segment)))
        mask, end = batch.mask[row, span], cached + span.stop
        if segment.parent:
            mask[:, : len(self.seen_by[segment.parent])] = self.seen_by[segment.parent]
        mask[:, end - len(segment) : end] = segment.mutual or len(segment) == 1 or np.tri(len(segment), dtype=bool)
        self.seen_by[segment] = mask[-1, :end].copy()


def lay_out(rows: Sequence[Row], leaves: Sequence[Iterable[Segment]], cached: int = 0) -> Batch:
    """What each row lacks of the leaves that are given for it, and of their ancestors."""
    unread = [row.unread(segments) for row, segments in zip(rows, leaves, strict=True)]
    width = max(sum(map(len, segments)) for segments in unread)
    shape = (len(rows), width)
    own_column = np.eye(width, cached + width, cached, dtype=bool)  # so that padding sees something
    batch = Batch(np.full(shape, NO_WORD), np.zeros(shape, int), np.tile(own_column, (len(rows), 1, 1)), {}, {})
    for number, segments in enumerate(unread):
        column = 0
        for segment in segments:
            batch.starts[segment] = start = number * width + column
            batch.scenes |= {start + offset: scene for offset, scene in segment.scenes.items()}
            rows[number].place(batch, number, slice(column, column + len(segment)), segment, cached)
            column += len(segment)
    return batch


class Context:
    """Rows of segments over one KV cache."""

    def __init__(self, llm: Callable[[Batch, DynamicCache], Tensor], rows: int):
        self._llm = llm
        self._rows = [Row({}) for _ in range(rows)]
        self._cache: Any = DynamicCache()
        self._length = 0

    def read(self, leaves: Sequence[Iterable[Segment]]) -> Reading:
        """One forward pass, after which each row holds the leaves given for it, and their ancestors."""
        batch = lay_out(self._rows, leaves, self._length)
        self._length += batch.words.shape[1]
        return Reading(self._llm(batch, self._cache), batch.starts)

    def shorten(self, row: int, segment: Segment, length: int) -> Segment:
        """The first tokens of a segment that has been read, as a segment that has been read."""
        start, seen_by = Segment(segment.parent, segment.words[:length]), self._rows[row].seen_by
        seen_by[start] = seen_by[segment][: len(seen_by[segment]) - len(segment) + length]
        return start

    def keep(self, trunks: dict[int, Segment]) -> None:
        """Drops every row but those named, and the columns past the ends of their trunks."""
        if len(trunks) < len(self._rows):
            self._cache.batch_select_indices(list(trunks))
        self._rows = [Row({trunk: self._rows[row].seen_by[trunk]}) for row, trunk in trunks.items()]
        length = max(len(seen) for row in self._rows for seen in row.seen_by.values())
        self._cache.crop(length - self._length)
        self._length = length

    def alone(self, row: int, trunk: Segment) -> "Context":
        """A copy of one row, with only the columns of its trunk."""
        columns = torch.from_numpy(np.flatnonzero(self._rows[row].seen_by[trunk]))
        layers = [tuple(part[row : row + 1, :, columns] for part in parts) for parts in self._layers()]
        return self._with([Row({trunk: np.ones(len(columns), bool)})], layers, len(columns))

    @staticmethod
    def joined(contexts: Sequence["Context"]) -> "Context":
        """The rows of them all. Those that have read nothing yet get zeros, which no token sees."""
        longest = max(contexts, key=lambda context: context._length)
        padded = [
            [[pad(part, (0, 0, 0, longest._length - context._length)) for part in parts] for parts in context._layers()]
            or [[part.new_zeros(len(context._rows), *part.shape[1:]) for part in parts] for parts in longest._layers()]
            for context in contexts
        ]
        layers = [tuple(map(torch.cat, zip(*layer, strict=True))) for layer in zip(*padded, strict=True)]
        return longest._with([row for context in contexts for row in context._rows], layers, longest._length)

    @property
    def cached_bytes(self) -> int:
        return sum(part.untyped_storage().nbytes() for parts in self._layers() for part in parts)

    def _layers(self) -> list[tuple[Tensor, Tensor]]:
        return [(layer.keys, layer.values) for layer in self._cache.layers]

    def _with(self, rows: list[Row], layers: Sequence[tuple[Tensor, ...]], length: int) -> "Context":
        context = Context(self._llm, 0)
        context._rows, context._cache, context._length = rows, DynamicCache(layers or None), length
        return context
