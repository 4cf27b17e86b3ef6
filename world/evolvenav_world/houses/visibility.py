"""How much of each view a generated house's things and rooms fill. It is ground truth, for training alone."""

import math
from typing import NamedTuple

import numpy as np

from evolvenav_world.houses.geometry import CAMERA_M, Box
from evolvenav_world.houses.house import House
from evolvenav_world.houses.sight import RAYS, Scenery, Sighting

HALF_VIEW_RAD = math.radians(30)
HEADINGS_RAD = np.arange(8) * math.tau / 8
ELEVATIONS_RAD = np.array([-HALF_VIEW_RAD, 0.0])


class Thing(NamedTuple):
    word: str
    room: int
    point: tuple[float, float]


class Place(NamedTuple):
    """A room, on its storey."""

    label: str
    box: Box
    floor_m: float


class Visibility:
    """Views are 8 headings by 2 elevations, down and level. Viewpoints are in the house's order."""

    def __init__(self, house: House):
        self.rooms = [Place(*room, storey.floor_m) for storey in house.storeys for room in storey.rooms]
        self.things: list[Thing] = []
        first: dict[Scenery, int] = {}
        for scenery, _ in house.places.values():
            if scenery not in first:
                first[scenery] = len(self.things)
                centres = (scenery.boxes[:, :2] + scenery.boxes[:, 3:5]) / 2
                rooms = self._rooms_at(scenery, centres).tolist()
                self.things += map(Thing, scenery.words, rooms, map(tuple, centres.tolist()))
        self.rows = {viewpoint: row for row, viewpoint in enumerate(house.places)}
        self.room_of: dict[str, int] = {}
        self.thing_shares = np.zeros((len(self.rows), 8, 2, len(self.things)), np.float32)
        self.room_shares = np.zeros((len(self.rows), 8, len(self.rooms)), np.float32)
        self.distances_m = np.full((len(self.rows), len(self.things)), np.inf, np.float32)  # of what is in sight
        in_view = _turns_rad(np.linspace(-math.pi, math.pi, RAYS, endpoint=False)) < HALF_VIEW_RAD  # [8, rays]
        for row, (viewpoint, (scenery, point)) in enumerate(house.places.items()):
            self.room_of[viewpoint] = int(self._rooms_at(scenery, point[None])[0])
            ends = np.eye(len(self.rooms))[self._rooms_at(scenery, scenery.ray_ends(point))]
            self.room_shares[row] = in_view @ ends / in_view.sum(1, keepdims=True)
            sightings = house.sightings(viewpoint)
            columns = [first[scenery] + sighting.thing for sighting in sightings]
            self.thing_shares[row][..., columns] = _shares(scenery, sightings)
            self.distances_m[row, columns] = [sighting.distance_m for sighting in sightings]

    def _rooms_at(self, scenery: Scenery, points: np.ndarray) -> np.ndarray:
        boxes = np.array([room.box for room in self.rooms])
        inside = ((points[:, None] >= boxes[:, :2]) & (points[:, None] <= boxes[:, 3:5])).all(2)
        on_storey = np.array([room.floor_m == scenery.storey.floor_m for room in self.rooms])
        return (inside & on_storey).argmax(1)


def _turns_rad(headings_rad: np.ndarray) -> np.ndarray:
    """[8, headings]: how far each lies from each view's centre."""
    return np.abs((headings_rad - HEADINGS_RAD[:, None] + math.pi) % math.tau - math.pi)


def _shares(scenery: Scenery, sightings: list[Sighting]) -> np.ndarray:
    """[8, 2, sightings]"""
    rows = [(each.heading_rad, each.width_rad, each.distance_m) for each in sightings]
    heading_rad, width_rad, distance_m = np.array(rows).reshape(-1, 3).T
    heights_m = scenery.boxes[[each.thing for each in sightings]][:, [2, 5]] - CAMERA_M
    bottom_rad, top_rad = np.arctan2(heights_m, distance_m[:, None]).T
    across = _overlap(_turns_rad(heading_rad), width_rad)
    upright = _overlap(np.abs((bottom_rad + top_rad) / 2 - ELEVATIONS_RAD[:, None]), top_rad - bottom_rad + 0.05)
    return across[:, None] * upright


def _overlap(off_centre_rad: np.ndarray, extent_rad: np.ndarray) -> np.ndarray:
    near_rad = np.maximum(off_centre_rad - extent_rad / 2, -HALF_VIEW_RAD)
    far_rad = np.minimum(off_centre_rad + extent_rad / 2, HALF_VIEW_RAD)
    return (far_rad - near_rad).clip(0) / (2 * HALF_VIEW_RAD)
