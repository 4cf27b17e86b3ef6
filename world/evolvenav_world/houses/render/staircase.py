"""The stairs: treads over a closed flank, a balustrade, and the rail around the well upstairs."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from evolvenav_world.houses.catalogue import models_of
from evolvenav_world.houses.geometry import CEILING_M, STOREY_M, Side
from evolvenav_world.houses.render.decor import WHITE, Decor
from evolvenav_world.houses.render.furniture import piece_parts
from evolvenav_world.houses.render.parts import Finish, Part, block
from evolvenav_world.houses.stairs import RISE_M, RISERS, RUN_M, TREAD_M, WIDTH_M, Flight
from evolvenav_world.houses.storey import Piece

RAIL_M = 0.92  # above the steps and the landing
GALLERY_M = 0.13  # the face of the painted wall, which hides the mouldings of both storeys
EDGE_M = WIDTH_M - 0.05  # the balustrade's line


def staircase(flight: Flight, decor: Decor, rng: Generator) -> list[Part]:
    parts = [*_steps(flight, decor), *_balustrade(flight, decor.wood), *_well(flight, decor.wood)]
    parts.append(block(flight.side.box(0.0, GALLERY_M, 0.0, STOREY_M + CEILING_M), decor.accent))
    return parts + [part for picture in _pictures(flight) for part in piece_parts(picture, decor, rng)]


def _pictures(flight: Flight) -> list[Piece]:
    """Three climb the wall with the steps, and one hangs on the flank."""
    wide, _, upright = models_of("painting")
    places = [(upright, from_foot_m, GALLERY_M, 1.35 + from_foot_m * RISE_M / TREAD_M) for from_foot_m in (0.8, 1.9, 3)]
    return [
        Piece(model, *flight.side.point(flight.along_m(from_foot_m), out_m + 0.02), bottom_m, flight.side.facing_rad)
        for model, from_foot_m, out_m, bottom_m in [*places, (wide, 3.1, WIDTH_M, 0.85)]
    ]


def _steps(flight: Flight, decor: Decor) -> list[Part]:
    parts = []
    for step in range(1, RISERS):
        front_m, back_m, top_m = (step - 1) * TREAD_M, step * TREAD_M, step * RISE_M
        parts.append(block(flight.stretch(front_m, back_m).box(0.0, WIDTH_M, 0.0, top_m - 0.035), WHITE))
        tread = flight.stretch(front_m - 0.03, back_m)
        parts.append(block(tread.box(0.0, WIDTH_M + 0.025, top_m - 0.035, top_m), decor.wood))
        runner = flight.stretch(front_m - 0.036, back_m - 0.002)
        parts.append(block(runner.box(0.27, 0.9, top_m - RISE_M, top_m + 0.008), decor.fabric))
    return [*parts, block(flight.side.box(WIDTH_M, WIDTH_M + 0.016, 0.0, 0.12), WHITE)]


def _balustrade(flight: Flight, wood: Finish) -> list[Part]:
    slope = RISE_M / TREAD_M
    parts = _newel(flight.stretch(0.0, 0.09), EDGE_M, 0.0, RAIL_M + 0.35, wood)
    for from_foot_m in np.arange(0.75 * TREAD_M, RUN_M, TREAD_M / 2):
        bottom_m, top_m = np.ceil(from_foot_m / TREAD_M) * RISE_M, RISE_M + from_foot_m * slope + RAIL_M
        spindle = flight.stretch(from_foot_m - 0.013, from_foot_m + 0.013)
        parts.append(block(spindle.box(EDGE_M - 0.013, EDGE_M + 0.013, bottom_m, top_m), WHITE))
    rail = block(flight.side.box(EDGE_M - 0.03, EDGE_M + 0.03, RISE_M + RAIL_M - 0.02, RISE_M + RAIL_M + 0.05), wood)
    rise_m = slope * np.abs(rail.corners[..., flight.side.axis] - flight.along_m(0.0))
    return [*parts, replace(rail, corners=rail.corners + rise_m[..., None] * (0, 0, 1))]


def _well(flight: Flight, wood: Finish) -> list[Part]:
    """A fascia over the cut floor, and a rail on the two open edges."""
    side, top_m = flight.side, STOREY_M + RAIL_M
    rim = (CEILING_M - 0.01, STOREY_M + 0.004)
    parts = [block(side.box(WIDTH_M - 0.012, WIDTH_M + 0.1, *rim), WHITE)]
    parts += [
        block(flight.stretch(end_m - 0.012, end_m + 0.012).box(0.0, WIDTH_M, *rim), WHITE) for end_m in (0, RUN_M)
    ]
    line_m, across = WIDTH_M + 0.045, flight.stretch(-0.075, -0.015)
    for along_m in np.arange(side.start_m + 0.1, side.end_m, TREAD_M / 2):
        parts.append(block(side.around(along_m, 0.026).box(line_m - 0.013, line_m + 0.013, STOREY_M, top_m), WHITE))
    for out_m in np.arange(0.16, WIDTH_M, TREAD_M / 2):
        parts.append(block(across.longer(-0.017).box(out_m - 0.013, out_m + 0.013, STOREY_M, top_m), WHITE))
    rails = [side.box(line_m - 0.03, line_m + 0.03, top_m, top_m + 0.05), across.box(0.0, line_m, top_m, top_m + 0.05)]
    parts += [block(rail, wood) for rail in rails]
    parts += _newel(flight.stretch(-0.09, 0.0), line_m, STOREY_M, top_m + 0.14, wood)
    return parts + _newel(flight.stretch(RUN_M - 0.02, RUN_M + 0.07), WIDTH_M, STOREY_M, top_m + 0.14, wood, 0.09)


def _newel(side: Side, out_m: float, bottom_m: float, top_m: float, cap: Finish, half_m: float = 0.045) -> list[Part]:
    post = side.box(out_m - half_m, out_m + half_m, bottom_m, top_m)
    return [block(post, WHITE), block(post.grown(0.015)._replace(z0=top_m, z1=top_m + 0.035), cap)]
