"""Every row of a batch is padded to its longest, so rows of like size belong together."""

from collections.abc import Callable, Iterable
from math import prod
from typing import TypeVar

T = TypeVar("T")


def of_like_size(items: Iterable[T], shape: Callable[[T], tuple[int, ...]], padded_limit: int) -> list[list[T]]:
    """The smallest first. Padded in every dimension, a batch stays within the limit, unless it has only one row."""
    batches: list[list[T]] = []
    padded: tuple[int, ...] = ()
    for item in sorted(items, key=shape):
        padded = tuple(map(max, padded, shape(item)))
        if not batches or (len(batches[-1]) + 1) * prod(padded) > padded_limit:
            batches.append([])
            padded = shape(item)
        batches[-1].append(item)
    return batches
