"""One storey of a house: its rooms, the openings in its walls, and its furniture."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from evolvenav_world.houses.catalogue import Model
from evolvenav_world.houses.geometry import HALF_WALL_M, Box, Side
from evolvenav_world.houses.stairs import Flight


class UnfitError(Exception):
    """This draw makes no good house, so the generator draws again."""


class Room(NamedTuple):
    label: str
    box: Box  # to the centre lines of its walls


class Opening(NamedTuple):
    kind: Literal["doorway", "window", "door"]  # a door is shut, and leads out of the house
    side: Side
    bottom_m: float
    top_m: float

    @property
    def box(self) -> Box:
        return self.side.box(-HALF_WALL_M, HALF_WALL_M, self.bottom_m, self.top_m)

    @property
    def curtained(self) -> bool:
        return self.kind == "window" and self.bottom_m < 1.0


class Piece(NamedTuple):
    model: Model
    x: float
    y: float
    z: float = 0.0  # of its underside
    facing_rad: float = 0.0

    @property
    def box(self) -> Box:
        cos, sin = abs(math.cos(self.facing_rad)), abs(math.sin(self.facing_rad))
        half_x = (self.model.width_m * cos + self.model.depth_m * sin) / 2
        half_y = (self.model.width_m * sin + self.model.depth_m * cos) / 2
        top_m = self.z + self.model.height_m
        return Box(self.x - half_x, self.y - half_y, self.z, self.x + half_x, self.y + half_y, top_m)

    @property
    def is_rug(self) -> bool:
        return self.model.word == "rug"


@dataclass(frozen=True)
class Storey:
    """Its heights count from its own floor."""

    rooms: list[Room]
    openings: list[Opening]
    pieces: list[Piece]
    flight: Flight | None = None  # up from the ground floor, and down from the other
    floor_m: float = 0.0

    @property
    def wells(self) -> list[Box]:
        return [self.flight.well] if self.flight else []

    @cached_property
    def walls(self) -> list[Box]:
        """Every wall once, with gaps at the doorways."""
        done = [opening.side.longer(HALF_WALL_M) for opening in self.openings if opening.kind == "doorway"]
        walls = []
        for side in (side for room in self.rooms for side in room.box.sides()):
            walls += [part.longer(HALF_WALL_M).box(-HALF_WALL_M, HALF_WALL_M) for part in side.without(done)]
            done.append(side)
        return walls

    def room_at(self, x: float, y: float) -> Room:
        return next(room for room in self.rooms if room.box.contains(x, y))
