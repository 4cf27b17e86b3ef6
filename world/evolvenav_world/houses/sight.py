"""What can be seen from a point, found with a fan of level rays."""

import math
from dataclasses import dataclass

import numpy as np

from evolvenav_world.houses.geometry import CAMERA_M, HALF_WALL_M, STOREY_M, Box, crossings, stack
from evolvenav_world.houses.stairs import RUN_M, WIDTH_M, Flight
from evolvenav_world.houses.storey import Opening, Storey

RAYS = 240
LEAST_RAYS = 2  # anything narrower is too small to recognise
SEE_THROUGH = {"doorway", "window", "plant", "flowers", "lamp", "light", "chair", "stool", "shower", "drying rack"}
SEE_THROUGH |= {"stairs", "railing"}


@dataclass(frozen=True)
class Sighting:
    word: str
    heading_rad: float  # of the middle of the visible part, from -π to π
    elevation_rad: float
    distance_m: float  # over the floor, to the thing's centre
    width_rad: float  # of the visible part
    room: str  # the label of the room that it is in
    thing: int  # its number among the scenery's things


class Scenery:
    def __init__(self, storey: Storey) -> None:
        things = [(piece.model.word, piece.box) for piece in storey.pieces]
        things += [(opening.kind, _face(opening)) for opening in storey.openings]
        things += _stairs(storey.flight, storey.floor_m) if storey.flight else []
        self.storey = storey
        self.words = [word for word, _ in things]
        self.boxes = stack(box for _, box in things)
        self.rooms = [storey.room_at(*box.centre).label for _, box in things]
        self.solid = np.array([word not in SEE_THROUGH for word in self.words])
        self.walls = stack(storey.walls)
        self.fan = _directions(np.linspace(-math.pi, math.pi, RAYS, endpoint=False))

    def sightings(self, origin: np.ndarray) -> list[Sighting]:
        """Nearest first."""
        reach_m = self._reach_m(origin, self.fan)
        ends = origin + self.fan * reach_m[:, None]
        near = np.flatnonzero(((self.boxes[:, :2] < ends.max(0)) & (self.boxes[:, 3:5] > ends.min(0))).all(axis=1))
        enter_m, leave_m = crossings(origin, self.fan, self.boxes[near])
        seen = enter_m < reach_m[:, None]
        kept = seen.sum(axis=0) >= LEAST_RAYS
        things, enter_m, leave_m, seen = near[kept], enter_m[:, kept], leave_m[:, kept], seen[:, kept]
        seen &= ~self._hidden(things, enter_m, leave_m, seen)
        towards = np.where(seen, leave_m - enter_m, 0).T @ self.fan  # (things, 2)
        found = zip(things.tolist(), towards.tolist(), seen.sum(axis=0).tolist(), strict=True)
        sightings = [self._sighting(origin, thing, toward, rays) for thing, toward, rays in found if rays >= LEAST_RAYS]
        return sorted(sightings, key=lambda sighting: sighting.distance_m)

    def room_ahead(self, origin: np.ndarray, heading_rad: float) -> str:
        direction = _directions(np.array([heading_rad]))
        x, y = origin + direction[0] * (self._reach_m(origin, direction)[0] - 0.01)
        return self.storey.room_at(x, y).label

    def ray_ends(self, origin: np.ndarray) -> np.ndarray:
        """[rays, 2]: where each ray of the fan meets its first wall."""
        return origin + self.fan * (self._reach_m(origin, self.fan)[:, None] - 0.01)

    def _reach_m(self, origin: np.ndarray, directions: np.ndarray) -> np.ndarray:
        return crossings(origin, directions, self.walls)[0].min(axis=1)

    def _hidden(self, things: np.ndarray, enter_m: np.ndarray, leave_m: np.ndarray, seen: np.ndarray) -> np.ndarray:
        """(rays, things): whether solid furniture stands in the line from the camera to a thing's upper part."""
        bottoms_m, tops_m = self.boxes[things, 2] - CAMERA_M, self.boxes[things, 5] - CAMERA_M
        ray, thing = np.nonzero(seen)
        distance_m = enter_m[ray, thing, None].clip(0.01)
        slope = (0.2 * bottoms_m + 0.8 * tops_m)[thing, None] / distance_m
        in_front = self.solid[things] & (enter_m[ray] < distance_m - 0.01)  # (hits, things)
        first_m, last_m = slope * np.minimum(enter_m[ray], distance_m), slope * np.minimum(leave_m[ray], distance_m)
        cuts = (np.minimum(first_m, last_m) < tops_m) & (np.maximum(first_m, last_m) > bottoms_m)
        hidden = np.zeros_like(seen)
        hidden[ray, thing] = (in_front & cuts).any(axis=1)
        return hidden

    def _sighting(self, origin: np.ndarray, thing: int, toward: list[float], rays: int) -> Sighting:
        x0, y0, z0, x1, y1, z1 = self.boxes[thing].tolist()
        distance_m = math.dist(origin.tolist(), ((x0 + x1) / 2, (y0 + y1) / 2))
        elevation_rad = math.atan2((z0 + z1) / 2 - CAMERA_M, distance_m)
        width_rad = rays * math.tau / RAYS
        word, room = self.words[thing], self.rooms[thing]
        return Sighting(word, math.atan2(*toward), elevation_rad, distance_m, width_rad, room, thing)


def _stairs(flight: Flight, floor_m: float) -> list[tuple[str, Box]]:
    """In thirds, since a flight is long and climbs."""
    things = []
    for third in range(3):
        side, top_m = flight.stretch(third * RUN_M / 3, (third + 1) * RUN_M / 3), (third + 1) * STOREY_M / 3 - floor_m
        things.append(("stairs", side.box(0.0, WIDTH_M, max(top_m - 1.5, -0.5), max(top_m, 0.5))))
        things.append(("railing", side.box(WIDTH_M, WIDTH_M + 0.05, max(top_m - 0.5, 0.0), max(top_m, 0.0) + 0.9)))
    return things


def _face(opening: Opening) -> Box:
    """An opening's box, standing a little proud of the wall so that rays reach it first."""
    return opening.side.box(0.0, HALF_WALL_M + 0.01, opening.bottom_m, opening.top_m)


def _directions(headings_rad: np.ndarray) -> np.ndarray:
    return np.stack([np.sin(headings_rad), np.cos(headings_rad)], axis=1)
