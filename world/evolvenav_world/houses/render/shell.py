"""A room's floor, ceiling and walls, with their tiles, panelling and mouldings."""

import math

import numpy as np

from evolvenav_world.houses.geometry import CEILING_M, HALF_WALL_M, Box, Side
from evolvenav_world.houses.render.decor import BULB, CEILING, WHITE, Decor
from evolvenav_world.houses.render.parts import Finish, Part, block, turned
from evolvenav_world.houses.storey import Opening, Piece, Room, Storey

PANELLED = {"hallway", "entryway", "dining room"}
TILED = {"bathroom", "laundry room"}
FEATURES = {"sofa", "double bed", "single bed", "desk", "sideboard"}  # the wall behind these takes the accent colour
KITCHEN_UNITS = {"counter", "drawers", "sink", "stove"}
TRIM = [(0.0, 0.12, 0.016), (0.12, 0.135, 0.009), (2.6, 2.64, 0.015), (2.64, 2.675, 0.035), (2.675, CEILING_M, 0.06)]
PANEL_RAILS = [(0.0, 0.95, 0.003), (0.86, 0.95, 0.012), (0.95, 0.975, 0.02)]  # bottom, top and thickness in metres


def room_shell(room: Room, decor: Decor, storey: Storey, pieces: list[Piece]) -> list[Part]:
    openings, floor = storey.openings, room.box._replace(z0=-0.2, z1=0.0)
    well = next((well for well in storey.wells if room.box.contains(*well.centre)), None)
    parts = [block(strip, decor.floor) for strip in (floor.around(well) if well and storey.floor_m else [floor])]
    parts += _ceiling(room, None if storey.floor_m else well)
    for side in room.box.sides():
        backed = [piece for piece in pieces if _backs_onto(piece, side)]
        featured = any(piece.model.kind in FEATURES for piece in backed)
        parts += band(side, openings, (0.0, CEILING_M, 0.0), decor.accent if featured else decor.wall)
        parts += [part for strip in TRIM for part in band(side, openings, strip, WHITE)]
        if room.label in PANELLED:
            parts += _panelling(side, openings)
        if room.label in TILED:
            parts += band(side, openings, (0.0, 1.3, 0.006), decor.tile)
        for unit in (piece for piece in backed if piece.model.kind in KITCHEN_UNITS):
            behind = side.around(unit.box.centre[side.axis], unit.model.width_m)
            parts += band(behind, openings, (0.8, 2.27, 0.006), decor.tile)
    return parts


def band(side: Side, openings: list[Opening], strip: tuple[float, float, float], finish: Finish) -> list[Part]:
    """A level strip (bottom, top, thickness) on a wall's face, cut away around the openings."""
    bottom_m, top_m, thickness_m = strip
    spans = [(part, bottom_m, top_m) for part in side.without(opening.side for opening in openings)]
    for opening in openings:
        for part in side.shared([opening.side]):
            spans += [(part, bottom_m, min(top_m, opening.bottom_m)), (part, max(bottom_m, opening.top_m), top_m)]
    return [
        block(part.box(0.0, HALF_WALL_M + thickness_m, low, high), finish) for part, low, high in spans if low < high
    ]


def _backs_onto(piece: Piece, side: Side) -> bool:
    return math.cos(piece.facing_rad - side.facing_rad) > 0.99


def _panelling(side: Side, openings: list[Opening]) -> list[Part]:
    stiles = [
        part.around(middle_m, 0.08)
        for part in side.without(opening.side.longer(0.05) for opening in openings)
        for middle_m in np.linspace(part.start_m, part.end_m, max(2, round(part.length_m / 0.55) + 1))[1:-1]
    ]
    parts = [part for strip in PANEL_RAILS for part in band(side, openings, strip, WHITE)]
    return parts + [block(stile.box(0.0, HALF_WALL_M + 0.012, 0.0, 0.86), WHITE) for stile in stiles]


def _ceiling(room: Room, well: Box | None) -> list[Part]:
    """The slab, with a grid of downlights."""
    box = room.box
    lamp = [turned([(0.0, -0.004), (0.04, -0.004)], BULB), turned([(0.04, -0.006), (0.055, -0.006), (0.06, 0)], WHITE)]
    xs, ys = (
        np.linspace(low, high, 2 * max(1, round((high - low) / 2.2)) + 1)[1::2]
        for low, high in ((box.x0, box.x1), (box.y0, box.y1))
    )
    slab = box.grown(0.1)._replace(z0=CEILING_M, z1=CEILING_M + 0.25)
    parts = [block(strip, CEILING) for strip in (slab.around(well) if well else [slab])]
    spots = [(x, y) for x in xs for y in ys if not (well and well.grown(0.2).contains(x, y))]
    return parts + [part.moved(x, y, CEILING_M) for x, y in spots for part in lamp]
