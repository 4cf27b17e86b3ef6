"""Door frames, the front door, windows and curtains."""

from itertools import pairwise

import numpy as np

from evolvenav_world.houses.furnishing import CURTAIN_WIDTH_M
from evolvenav_world.houses.geometry import HALF_WALL_M, Side
from evolvenav_world.houses.render.decor import BLACK, BRASS, WHITE, Decor
from evolvenav_world.houses.render.parts import Finish, Part, block, linear, sheet
from evolvenav_world.houses.storey import Opening

POLE_M = 2.48


def fit_opening(opening: Opening, decor: Decor) -> list[Part]:
    side, top_m = opening.side, opening.top_m
    bottom_m = opening.bottom_m - 0.07 if opening.kind == "window" else -0.2
    parts = frame(side.longer(0.07), (bottom_m, top_m + 0.07), 0.08, (-0.085, 0.085), WHITE)
    if opening.kind == "doorway":
        parts.append(block(side.box(-HALF_WALL_M, HALF_WALL_M, 0.0, 0.004), decor.wood))
    if opening.kind == "door":
        parts += _door(side, top_m, Finish(linear(decor.fabric_colour), gloss=0.6))
    if opening.kind == "window":
        parts += _sashes(opening)
    if opening.curtained:
        parts += _curtains(side, decor.linen)
    return parts


def frame(
    side: Side, heights_m: tuple[float, float], bar_m: float, depths_m: tuple[float, float], finish: Finish
) -> list[Part]:
    """Four bars just inside an upright rectangle."""
    low, high = heights_m
    posts = [side.part(side.start_m, side.start_m + bar_m), side.part(side.end_m - bar_m, side.end_m)]
    bars = [(post, low, high) for post in posts] + [(side, low, low + bar_m), (side, high - bar_m, high)]
    return [block(bar.box(*depths_m, bottom_m, top_m), finish) for bar, bottom_m, top_m in bars]


def _door(side: Side, top_m: float, paint: Finish) -> list[Part]:
    parts = [block(side.box(-0.03, 0.02, 0.0, top_m), paint)]
    for heights_m in ((0.15, 0.85), (1.0, top_m - 0.15)):
        for shift_m in (-0.19, 0.19):
            parts += frame(side.around(side.middle_m + shift_m, 0.29), heights_m, 0.025, (0.0, 0.035), paint)
    plate, lever = side.around(side.start_m + 0.09, 0.045), side.around(side.start_m + 0.14, 0.13)
    return [*parts, block(plate.box(0.0, 0.05, 0.92, 1.12), BRASS), block(lever.box(0.05, 0.07, 1.04, 1.06), BRASS)]


def _sashes(window: Opening) -> list[Part]:
    side, bottom_m, top_m = window.side, window.bottom_m, window.top_m
    parts = [block(side.longer(0.1).box(0.0, 0.11, bottom_m - 0.015, bottom_m + 0.02), WHITE)]
    parts.append(block(side.box(-0.04, -0.01, top_m - 0.42, top_m - 0.395), WHITE))
    for start_m, end_m in pairwise(np.linspace(side.start_m, side.end_m, max(2, round(side.length_m / 0.8)) + 1)):
        parts += frame(side.part(start_m, end_m), (bottom_m + 0.01, top_m - 0.01), 0.035, (-0.05, 0.0), WHITE)
    return parts


def _curtains(side: Side, cloth: Finish) -> list[Part]:
    parts = [block(side.longer(CURTAIN_WIDTH_M).box(0.15, 0.17, POLE_M, POLE_M + 0.02), BLACK)]
    drop, across = np.meshgrid(np.linspace(0, 1, 10), np.linspace(0, 1, 64), indexing="ij")
    folds_m = (0.022 + 0.016 * drop) * np.sin(across * 34 + 1.1 * drop * np.sin(across * 9 + 2 * drop))
    for start_m in (side.start_m - CURTAIN_WIDTH_M + 0.03, side.end_m - 0.06):
        x, y = np.vectorize(side.point)(start_m + across * (CURTAIN_WIDTH_M + 0.03), 0.16 + folds_m)
        parts.append(sheet(np.dstack([x, y, POLE_M - drop * (POLE_M - 0.02)]), cloth))
    return parts
