"""Every row of a batch is padded to its longest, so rows of like size belong together."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def of_like_size(items: Iterable[T], size: Callable[[T], int], padded_limit: int) -> list[list[T]]:
    """The smallest first. A batch's rows times its largest size stay within the limit, unless it has only one row."""
    batches: list[list[T]] = []
    for item in sorted(items, key=size):
        if not batches or (len(batches[-1]) + 1) * size(item) > padded_limit:
            batches.append([])
        batches[-1].append(item)
    return batches
