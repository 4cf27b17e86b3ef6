"""Grows a floor plan from the hallway, one room at a time, each where it keeps the house compact."""

from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np

from evolvenav_world.houses.geometry import CEILING_M, Box, collide, stack
from evolvenav_world.houses.storey import Room, UnfitError

GRID_M = 0.5
OUTLOOK_M = 2.5  # the open ground that a window needs
SHARED_WALL_M = 1.5  # the least that leaves space for a doorway


class Wish(NamedTuple):
    label: str
    chance: float
    entered_from: tuple[str, ...]
    short_sides_m: tuple[float, ...]
    long_sides_m: tuple[float, ...]


PROGRAMME = [
    Wish("living room", 1.0, ("hallway",), (4.5, 5.0), (5.5, 6.0, 6.5)),
    Wish("dining room", 1.0, ("living room",), (4.0, 4.5), (4.5, 5.0)),
    Wish("kitchen", 1.0, ("dining room", "dining room", "living room"), (3.5, 4.0), (4.5, 5.0)),
    Wish("bedroom", 1.0, ("hallway",), (4.0, 4.5), (4.5, 5.0)),
    Wish("bathroom", 1.0, ("hallway",), (2.5, 3.0), (3.0, 3.5)),
    Wish("bedroom", 1.0, ("hallway",), (3.5,), (4.0, 4.5)),
    Wish("entryway", 0.7, ("hallway", "living room"), (2.5,), (2.5, 3.0)),
    Wish("bedroom", 0.4, ("hallway",), (3.5,), (3.5, 4.0)),
    Wish("office", 0.7, ("hallway", "living room"), (3.0, 3.5), (3.5, 4.0)),
    Wish("bathroom", 0.5, ("bedroom", "hallway"), (2.5,), (2.5, 3.0)),
    Wish("laundry room", 0.45, ("kitchen", "hallway"), (2.5,), (2.5, 3.0)),
    Wish("gym", 0.15, ("hallway", "living room"), (3.5,), (3.5, 4.0)),
]


def grow_rooms(rng: Random) -> tuple[list[Room], list[tuple[Room, Room]]]:
    """The rooms, and the pairs of them that a doorway must join."""
    width_m, length_m = rng.sample([2.0, rng.choice([7.0, 8.0, 9.0, 10.0])], 2)
    rooms = [Room("hallway", Box(0.0, 0.0, 0.0, width_m, length_m, CEILING_M))]
    links = []
    for wish in PROGRAMME:
        if rng.random() >= wish.chance:
            continue
        parent_label = rng.choice(wish.entered_from)
        parent = next(room for room in rooms if room.label == parent_label)
        if box := _best_place(wish, parent.box, stack(room.box for room in rooms), rng):
            rooms.append(Room(wish.label, box))
            links.append((parent, rooms[-1]))
        elif wish.chance == 1:
            raise UnfitError
    return rooms, links


def _best_place(wish: Wish, parent: Box, taken: np.ndarray, rng: Random) -> Box | None:
    places = _places_beside(parent, wish)
    places = places[~collide(places, taken)]
    if not len(places):
        return None
    luck = np.random.default_rng(rng.getrandbits(32)).random(len(places))
    return Box(*places[np.argmax(_snugness(places, taken) - _rooms_darkened(places, taken) + 0.15 * luck)].tolist())


def _places_beside(parent: Box, wish: Wish) -> np.ndarray:
    sizes = [*product(wish.short_sides_m, wish.long_sides_m), *product(wish.long_sides_m, wish.short_sides_m)]
    places = []
    for (along_m, depth_m), side in product(sizes, parent.sides()):
        starts_m = np.arange(side.start_m + SHARED_WALL_M - along_m, side.end_m - 1, GRID_M)
        slide = np.tile(np.eye(3)[side.axis], 2)
        places.append(np.array(side.part(0.0, along_m).box(0.0, -depth_m)) + starts_m[:, None] * slide)
    return np.concatenate(places)


def _contact(boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gap between rooms, and the length of wall that faces across it: (boxes, others) each."""
    overlap = np.minimum(boxes[:, None, 3:5], others[:, 3:5]) - np.maximum(boxes[:, None, :2], others[:, :2])
    return -overlap.min(axis=2), overlap.max(axis=2).clip(0)


def _perimeters_m(boxes: np.ndarray) -> np.ndarray:
    return 2 * (boxes[:, 3:5] - boxes[:, :2]).sum(axis=1)


def _snugness(places: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """High for a place that shares much wall, lines up with its neighbours' corners and leaves no slit."""
    gap_m, abreast_m = _contact(places, taken)
    shared_m = (abreast_m * (gap_m == 0)).sum(axis=1)
    slit_m = (abreast_m * ((gap_m > 0) & (gap_m < OUTLOOK_M))).sum(axis=1)
    flush = ((places[:, None] == taken)[..., [0, 1, 3, 4]].sum(axis=2) * (gap_m == 0)).sum(axis=1)
    return (shared_m - slit_m) / _perimeters_m(places) + 0.08 * flush


def _rooms_darkened(places: np.ndarray, taken: np.ndarray) -> np.ndarray:
    """How many rooms, the hallway aside, each place would leave with too little outer wall for a window."""

    def covered_m(boxes: np.ndarray) -> np.ndarray:
        gap_m, abreast_m = _contact(boxes, taken[1:])
        return abreast_m * ((gap_m >= 0) & (gap_m < OUTLOOK_M))

    return (_perimeters_m(taken[1:]) - covered_m(taken).sum(axis=0) - covered_m(places) < 4).sum(axis=1)
