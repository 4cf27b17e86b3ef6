"""Finds a place for each group of furniture, clear of doorways, windows and the other groups."""

import math
from itertools import accumulate, chain
from random import Random

import numpy as np

from evolvenav_world.houses.geometry import HALF_WALL_M, Box, Side, collide, stack
from evolvenav_world.houses.groups import Designer, Group
from evolvenav_world.houses.interiors import INTERIORS
from evolvenav_world.houses.stairs import Flight
from evolvenav_world.houses.storey import Opening, Piece, Room, UnfitError

STEP_M = 0.1
SKIRTING_GAP_M = 0.02
CURTAIN_GAP_M = 0.16
CURTAIN_WIDTH_M = 0.42
WALL_PER_PAINTING_M = 6.0


def furnish(room: Room, openings: list[Opening], flight: Flight | None, rng: Random) -> list[Piece]:
    designer, space = Designer(rng), _Space(room, openings, rng)
    if flight and room.box.contains(*flight.well.centre):
        space.reserved.append(flight.with_landings)
        space.rugs.append(flight.well.grown(0.15))
    paintings = int(sum(side.length_m for side in room.box.sides()) / WALL_PER_PAINTING_M)
    for group in INTERIORS[room.label](designer) + [designer.on_wall("painting") for _ in range(paintings)]:
        space.add(group)
    return space.pieces


def _kept_free(opening: Opening) -> list[Box]:
    side = opening.side
    if opening.kind != "window":
        return [side.longer(0.12).box(-0.45, 0.45), side.around(side.middle_m, 0.9).box(-1.05, 1.05)]
    view = side.longer(0.1).box(0.0, 0.6, max(opening.bottom_m, 1.0))
    return [view, side.longer(CURTAIN_WIDTH_M).box(0.0, CURTAIN_GAP_M + 0.03)] if opening.curtained else [view]


def _is_hung(piece: Piece) -> bool:
    return piece.z > 0 and abs(piece.box.y0) < 1e-6


class _Space:
    """A room as it fills up. A slot is a row of (x, y, facing_rad, gap_m): where a group's origin may go."""

    def __init__(self, room: Room, openings: list[Opening], rng: Random) -> None:
        self.inside = room.box.grown(-HALF_WALL_M)
        self.luck = np.random.default_rng(rng.getrandbits(32))
        own = [opening for opening in openings if opening.side.shared(room.box.sides())]
        self.reserved = [box for opening in own for box in _kept_free(opening)]
        self.pieces: list[Piece] = []
        self.furniture: list[Box] = []
        self.rugs: list[Box] = []
        curtains = [opening.side for opening in own if opening.curtained]
        self.wall_slots = np.concatenate([_slots_along(side, curtains) for side in room.box.sides()])

    def add(self, group: Group) -> None:
        slots = self._middle_slots() if group.place == "middle" else self.wall_slots
        access = _placed_boxes([_access(group)], np.ones(1), slots)[:, 0]
        usable = self._fits(group.core, slots).all(axis=1) & ~collide(access, stack(self.furniture))
        if not usable.any():
            if group.required:
                raise UnfitError
            return
        slots, access = slots[usable], access[usable]
        extras_fit = self._extras_fit(group.extras, slots)
        best = np.argmax(extras_fit.sum(axis=0) + self._appeal(group, slots) + 0.3 * self.luck.random(len(slots)))
        extras = (extra for extra, fits in zip(group.extras, extras_fit[:, best], strict=True) if fits)
        for piece in chain(group.core, *extras):
            self.pieces.append(_placed(piece, *slots[best].tolist()))
            (self.rugs if piece.is_rug else self.furniture).append(self.pieces[-1].box)
        if group.access_m:
            self.reserved.append(Box(*access[best].tolist()))

    def _middle_slots(self) -> np.ndarray:
        (x, y), shifts_m = self.inside.centre, (0.0, -0.25, 0.25, -0.5, 0.5)
        return np.array([(x + dx, y + dy, turn, 0.0) for dx in shifts_m for dy in shifts_m for turn in (0, np.pi / 2)])

    def _fits(self, pieces: list[Piece], slots: np.ndarray) -> np.ndarray:
        """(slots, pieces). Rugs lie under furniture and in doorways, but not on each other."""
        boxes = _placed_boxes([piece.box for piece in pieces], np.array([not _is_hung(p) for p in pieces]), slots)
        limits = np.array(self.inside.grown(1e-6))
        within = ((boxes[..., :2] >= limits[:2]) & (boxes[..., 3:5] <= limits[3:5])).all(axis=2)
        blocked = collide(boxes, stack(self.furniture + self.reserved))
        if rugs := [index for index, piece in enumerate(pieces) if piece.is_rug]:
            blocked[:, rugs] = collide(boxes[:, rugs], stack(self.rugs))
        return within & ~blocked

    def _extras_fit(self, extras: list[list[Piece]], slots: np.ndarray) -> np.ndarray:
        """(extras, slots)"""
        if not extras:
            return np.zeros((0, len(slots)), dtype=bool)
        starts = list(accumulate(map(len, extras[:-1]), initial=0))
        return np.logical_and.reduceat(self._fits(list(chain(*extras)), slots), starts, axis=1).T

    def _appeal(self, group: Group, slots: np.ndarray) -> np.ndarray:
        facing_rad, along = slots[:, 2], np.stack([np.cos(slots[:, 2]), -np.sin(slots[:, 2])], axis=1)
        off_centre_m = slots[:, :2] - self.inside.centre
        if group.place == "middle":
            size_m = np.array(self.inside[3:5]) - self.inside[:2]
            return np.abs(along) @ size_m - 3 * np.hypot(*off_centre_m.T)
        if group.place == "opposite":
            first = self.pieces[0]
            askew_m = np.abs(((slots[:, :2] - (first.x, first.y)) * along).sum(axis=1))
            return -2 * np.cos(facing_rad - first.facing_rad) - askew_m
        if group.place == "corner":
            half_wall_m = np.abs(along) @ (np.array(self.inside[3:5]) - self.inside.centre)
            return 2 * (np.abs((off_centre_m * along).sum(axis=1)) - half_wall_m)
        return self._elbow_room_m(slots)

    def _elbow_room_m(self, slots: np.ndarray) -> np.ndarray:
        """How far each slot is from a corner, a doorway or furniture: greatest in the middle of a bare wall."""
        corners = [Box(x, y, 0, x, y, 0) for x, y in self.inside.outline()]
        boxes = stack(self.furniture + self.reserved + corners)
        apart_m = np.maximum(boxes[:, :2] - slots[:, None, :2], slots[:, None, :2] - boxes[:, 3:5]).clip(0)
        return 2 * np.hypot(apart_m[..., 0], apart_m[..., 1]).min(axis=1).clip(max=1.5)


def _slots_along(side: Side, curtains: list[Side]) -> np.ndarray:
    gap_m = CURTAIN_GAP_M if side.shared(curtains) else SKIRTING_GAP_M
    alongs_m = np.arange(side.start_m + 0.3, side.end_m - 0.25, STEP_M).tolist()
    return np.array([(*side.point(along_m, HALF_WALL_M), side.facing_rad, gap_m) for along_m in alongs_m])


def _access(group: Group) -> Box:
    """The floor in front of a group, or the air in front of one that hangs."""
    boxes = stack(piece.box for piece in group.core)
    (x0, _, z0), (x1, y1, _) = boxes[:, :3].min(axis=0), boxes[:, 3:].max(axis=0)
    return Box(x0, y1, z0, x1, y1 + group.access_m, 2.0 if group.access_m else z0)


def _placed_boxes(boxes: list[Box], standing: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """A group's boxes, moved to every slot: (slots, boxes, 6). What stands keeps the slot's gap from the wall."""
    local = stack(boxes)
    x, y, facing_rad, gap_m = slots.T[..., None, None]
    local_x, local_y = local[:, [0, 3]], local[:, [1, 4]] + gap_m * standing[:, None]
    placed = np.empty((len(slots), len(local), 6))
    placed[..., [0, 3]] = np.sort(x + local_x * np.cos(facing_rad) + local_y * np.sin(facing_rad))
    placed[..., [1, 4]] = np.sort(y - local_x * np.sin(facing_rad) + local_y * np.cos(facing_rad))
    placed[..., [2, 5]] = local[:, [2, 5]]
    return placed


def _placed(piece: Piece, x: float, y: float, facing_rad: float, gap_m: float) -> Piece:
    cos, sin, out_m = math.cos(facing_rad), math.sin(facing_rad), piece.y + (0 if _is_hung(piece) else gap_m)
    x, y = x + piece.x * cos + out_m * sin, y - piece.x * sin + out_m * cos
    return Piece(piece.model, x, y, piece.z, piece.facing_rad + facing_rad)
