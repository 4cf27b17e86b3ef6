"""Which storey each viewpoint is on, for a map that shows one at a time."""

from bisect import bisect_right

import numpy as np

from evolvenav_backend.schemas.buildings import StoreyEntry
from evolvenav_world.env.layout import Layout

LEVEL_M = 0.5  # viewpoints within this of a height stand at that height
HEADROOM_M = 2.0  # storeys are at least this far apart, so a step down is none
MIN_SHARE = 0.03  # of the viewpoints: fewer at one height are a landing, unless they are many all the same


def find_storeys(layout: Layout) -> list[StoreyEntry]:
    """The lowest first. A floor plan names its floors. Without one, they are the heights that many viewpoints share."""
    heights_m = np.array([viewpoint.position[2] for viewpoint in layout.viewpoints])
    if floors_m := sorted({shape.floor_m for shape in layout.plan}):
        numbers = [max(bisect_right(floors_m, height_m + LEVEL_M) - 1, 0) for height_m in heights_m]
    else:
        floors_m = _common_heights_m(heights_m)
        numbers = np.abs(heights_m[:, None] - floors_m).argmin(1).tolist()
    return [
        StoreyEntry(
            floor=floor_m, viewpoints=[v.id for v, own in zip(layout.viewpoints, numbers, strict=True) if own == n]
        )
        for n, floor_m in enumerate(floors_m)
    ]


def _common_heights_m(heights_m: np.ndarray) -> list[float]:
    found: list[float] = []
    left, enough = np.sort(heights_m), min(MIN_SHARE * len(heights_m), 3)
    while len(left):
        first, end = np.searchsorted(left, left - LEVEL_M), np.searchsorted(left, left + LEVEL_M, "right")
        best = (end - first).argmax()
        if found and end[best] - first[best] < enough:
            break
        found.append(float(np.median(left[first[best] : end[best]])))
        left = left[np.abs(left - found[-1]) >= HEADROOM_M]
    return sorted(found)
