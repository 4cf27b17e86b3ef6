"""Boxes, wall lines and rays. Everything in a house is square to the axes."""

import math
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy as np

CEILING_M = 2.7
STOREY_M = 3.0  # from floor to floor
HALF_WALL_M = 0.06
CAMERA_M = 1.5


class Box(NamedTuple):
    x0: float
    y0: float
    z0: float
    x1: float
    y1: float
    z1: float

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    def grown(self, margin_m: float) -> "Box":
        """The box, wider by this margin on its four sides."""
        return Box(self.x0 - margin_m, self.y0 - margin_m, self.z0, self.x1 + margin_m, self.y1 + margin_m, self.z1)

    def raised(self, height_m: float) -> "Box":
        return self._replace(z0=self.z0 + height_m, z1=self.z1 + height_m)

    def around(self, hole: "Box") -> list["Box"]:
        """What is left of the box when a shaft is cut through it."""
        x0, y0, x1, y1 = max(self.x0, hole.x0), max(self.y0, hole.y0), min(self.x1, hole.x1), min(self.y1, hole.y1)
        if x0 >= x1 or y0 >= y1:
            return [self]
        strips = [self._replace(x1=x0), self._replace(x0=x1)]
        strips += [self._replace(x0=x0, x1=x1, y1=y0), self._replace(x0=x0, x1=x1, y0=y1)]
        return [strip for strip in strips if strip.x0 < strip.x1 and strip.y0 < strip.y1]

    def contains(self, x: float, y: float) -> bool:
        return self.x0 <= x <= self.x1 and self.y0 <= y <= self.y1

    def outline(self) -> list[tuple[float, float]]:
        x0, y0, _, x1, y1, _ = (round(value, 3) for value in self)
        return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]

    def sides(self) -> list["Side"]:
        return [
            Side(0, self.y0, 1, self.x0, self.x1),
            Side(1, self.x0, 1, self.y0, self.y1),
            Side(0, self.y1, -1, self.x0, self.x1),
            Side(1, self.x1, -1, self.y0, self.y1),
        ]


class Side(NamedTuple):
    """A stretch of a wall's centre line, as seen from one room."""

    axis: int  # 0 if it runs along x, 1 if along y
    line_m: float  # its other coordinate
    inward: int  # +1 if the room lies at greater values of that coordinate, else -1
    start_m: float
    end_m: float

    @property
    def length_m(self) -> float:
        return self.end_m - self.start_m

    @property
    def middle_m(self) -> float:
        return (self.start_m + self.end_m) / 2

    @property
    def facing_rad(self) -> float:
        """The heading of someone who stands with their back to the wall."""
        return math.atan2(self.inward, 0) if self.axis else math.atan2(0, self.inward)

    def point(self, along_m: float, out_m: float) -> tuple[float, float]:
        across_m = self.line_m + self.inward * out_m
        return (across_m, along_m) if self.axis else (along_m, across_m)

    def box(self, near_m: float, far_m: float, bottom_m: float = 0.0, top_m: float = CEILING_M) -> Box:
        """The space along this stretch, between two distances from the centre line."""
        (xa, ya), (xb, yb) = self.point(self.start_m, near_m), self.point(self.end_m, far_m)
        return Box(min(xa, xb), min(ya, yb), bottom_m, max(xa, xb), max(ya, yb), top_m)

    def part(self, start_m: float, end_m: float) -> "Side":
        return Side(self.axis, self.line_m, self.inward, start_m, end_m)

    def around(self, middle_m: float, length_m: float) -> "Side":
        return self.part(middle_m - length_m / 2, middle_m + length_m / 2)

    def longer(self, each_end_m: float) -> "Side":
        return self.part(self.start_m - each_end_m, self.end_m + each_end_m)

    def shared(self, others: Iterable["Side"]) -> list["Side"]:
        """The parts of this stretch along which the others run too."""
        in_line = (other for other in others if other[:2] == self[:2])
        parts = (self.part(max(self.start_m, other.start_m), min(self.end_m, other.end_m)) for other in in_line)
        return [part for part in parts if part.length_m > 0]

    def without(self, others: Iterable["Side"]) -> list["Side"]:
        """The parts of this stretch along which none of the others runs."""
        parts, start_m = [], self.start_m
        for gap in sorted(self.shared(others)):
            parts.append(self.part(start_m, gap.start_m))
            start_m = max(start_m, gap.end_m)
        return [part for part in [*parts, self.part(start_m, self.end_m)] if part.length_m > 1e-6]


def stack(boxes: Iterable[Box]) -> np.ndarray:
    return np.fromiter(chain.from_iterable(boxes), dtype=float).reshape(-1, 6)


def collide(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Whether each of `boxes` (..., 6) overlaps any of `others` (n, 6). Touching is not overlapping."""
    hit = np.ones((*boxes.shape[:-1], len(others)), dtype=bool)
    for axis in range(3):
        hit &= boxes[..., axis, None] < others[:, axis + 3] - 1e-6
        hit &= boxes[..., axis + 3, None] > others[:, axis] + 1e-6
    return np.asarray(hit.any(axis=-1))


def crossings(origin: np.ndarray, steps: np.ndarray, boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where level rays enter and leave footprints, in multiples of `steps` (rays, 2). Entry is infinite on a miss."""
    inverse = 1 / np.where(steps == 0, 1e-12, steps)
    xa, ya, xb, yb = ((boxes[:, column] - origin[column % 3]) * inverse[:, column % 3, None] for column in (0, 1, 3, 4))
    enter = np.maximum(np.maximum(np.minimum(xa, xb), np.minimum(ya, yb)), 0)
    leave = np.minimum(np.maximum(xa, xb), np.maximum(ya, yb))
    return np.where(enter < leave, enter, np.inf), leave  # (rays, boxes) each
