"""Grows a floor plan from the hallway, one room at a time, each where it keeps the house compact."""

from itertools import product
from random import Random
from typing import NamedTuple

import numpy as np

from evolvenav_world.houses.geometry import CEILING_M, Box, Side, collide, stack
from evolvenav_world.houses.stairs import RUN_M, Flight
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


class Plan(NamedTuple):
    rooms: list[Room]
    links: list[tuple[Room, Room]]  # the pairs that a doorway must join
    flight: Flight | None

    def free(self, side: Side) -> list[Side]:
        """The parts of a wall that the stairs leave for doors and windows."""
        return side.without([self.flight.side.longer(0.05)] if self.flight else [])


LIVING = [
    Wish("living room", 1.0, ("hallway",), (4.5, 5.0), (5.5, 6.0, 6.5)),
    Wish("dining room", 1.0, ("living room",), (4.0, 4.5), (4.5, 5.0)),
    Wish("kitchen", 1.0, ("dining room", "dining room", "living room"), (3.5, 4.0), (4.5, 5.0)),
]
BUNGALOW = [
    *LIVING,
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
DOWNSTAIRS = [
    *LIVING,
    Wish("office", 0.8, ("hallway",), (3.5, 4.0), (4.0, 4.5)),
    Wish("bathroom", 0.7, ("hallway",), (2.5, 3.0), (3.0, 3.5)),
    Wish("laundry room", 0.5, ("kitchen", "hallway"), (2.5, 3.0), (3.0, 3.5)),
    Wish("bedroom", 0.2, ("hallway",), (3.5, 4.0), (4.0, 4.5)),
    Wish("entryway", 0.4, ("hallway",), (2.5,), (3.0, 3.5)),
]
UPSTAIRS = [
    Wish("bedroom", 1.0, ("hallway",), (4.0, 4.5), (4.5, 5.0)),
    Wish("bedroom", 1.0, ("hallway",), (3.5, 4.0), (4.0, 4.5)),
    Wish("bathroom", 1.0, ("hallway",), (2.5, 3.0), (3.0, 3.5)),
    Wish("bedroom", 0.4, ("hallway",), (3.5,), (3.5, 4.0)),
    Wish("gym", 0.3, ("hallway",), (3.5,), (3.5, 4.0)),
    Wish("office", 0.4, ("hallway",), (3.0, 3.5), (3.5, 4.0)),
    Wish("bathroom", 0.4, ("bedroom",), (2.5,), (2.5, 3.0)),
]


def grow_bungalow(rng: Random) -> Plan:
    return _grow(Plan([_hallway(2.0, (7.0, 8.0, 9.0, 10.0), rng)], [], None), BUNGALOW, None, rng)


def grow_two_storeys(rng: Random) -> list[Plan]:
    """The hallway and its stairs lie in the same place on both, and every upper room stands on lower ones."""
    hallway = _hallway(3.0, (7.0, 7.5, 8.0), rng)
    wall = rng.choice([side for side in hallway.box.sides() if side.length_m > RUN_M])
    flight = Flight(wall.around(wall.middle_m, RUN_M), rng.choice([-1, 1]))
    ground = _grow(Plan([hallway], [], flight), DOWNSTAIRS, None, rng)
    return [ground, _grow(Plan([hallway], [], flight), UPSTAIRS, stack(room.box for room in ground.rooms), rng)]


def _hallway(width_m: float, lengths_m: tuple[float, ...], rng: Random) -> Room:
    x_m, y_m = rng.sample([width_m, rng.choice(lengths_m)], 2)
    return Room("hallway", Box(0.0, 0.0, 0.0, x_m, y_m, CEILING_M))


def _grow(plan: Plan, programme: list[Wish], below: np.ndarray | None, rng: Random) -> Plan:
    for wish in programme:
        if rng.random() >= wish.chance:
            continue
        parent_label = rng.choice(wish.entered_from)
        parent = next(room for room in plan.rooms if room.label == parent_label)
        places = _places_beside([part for side in parent.box.sides() for part in plan.free(side)], wish)
        if below is not None:
            places = places[_shares_covered(places, below) == 1]
        if box := _best_place(places, stack(room.box for room in plan.rooms), rng):
            plan.rooms.append(Room(wish.label, box))
            plan.links.append((parent, plan.rooms[-1]))
        elif wish.chance == 1:
            raise UnfitError
    return plan


def _best_place(places: np.ndarray, taken: np.ndarray, rng: Random) -> Box | None:
    places = places[~collide(places, taken)]
    if not len(places):
        return None
    luck = np.random.default_rng(rng.getrandbits(32)).random(len(places))
    return Box(*places[np.argmax(_snugness(places, taken) - _rooms_darkened(places, taken) + 0.15 * luck)].tolist())


def _places_beside(sides: list[Side], wish: Wish) -> np.ndarray:
    sizes = [*product(wish.short_sides_m, wish.long_sides_m), *product(wish.long_sides_m, wish.short_sides_m)]
    places = []
    for (along_m, depth_m), side in product(sizes, sides):
        first_m = GRID_M * round(side.start_m / GRID_M) + SHARED_WALL_M - along_m
        slide = np.tile(np.eye(3)[side.axis], 2)
        starts_m = np.arange(first_m, side.end_m - 1, GRID_M)
        places.append(np.array(side.part(0.0, along_m).box(0.0, -depth_m)) + starts_m[:, None] * slide)
    return np.concatenate(places)


def _overlaps_m(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Along x and y, and negative where they lie apart: (boxes, others, 2)."""
    return np.minimum(boxes[:, None, 3:5], others[:, 3:5]) - np.maximum(boxes[:, None, :2], others[:, :2])


def _shares_covered(boxes: np.ndarray, others: np.ndarray) -> np.ndarray:
    return _overlaps_m(boxes, others).clip(0).prod(axis=2).sum(axis=1) / (boxes[:, 3:5] - boxes[:, :2]).prod(axis=1)


def _contact(boxes: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The gap between rooms, and the length of wall that faces across it: (boxes, others) each."""
    overlap = _overlaps_m(boxes, others)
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
