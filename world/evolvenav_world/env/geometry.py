"""Angles, in Matterport's convention: z is up, and heading is zero along +y and grows to the right."""

import math
from typing import Literal, get_args

from evolvenav_world.env.layout import Position

Direction = Literal["front", "left", "right", "behind", "above", "below"]
DIRECTIONS: tuple[Direction, ...] = get_args(Direction)

VIEW_STEP_RAD = math.radians(30)
VIEW_ANGLES_RAD = [(column * VIEW_STEP_RAD, (row - 1) * VIEW_STEP_RAD) for row in range(3) for column in range(12)]


def wrap(angle_rad: float) -> float:
    """The same angle within ±π."""
    return math.remainder(angle_rad, math.tau)


def bearing(origin: Position, target: Position) -> tuple[float, float]:
    """The heading, from 0 to 2π, and the elevation at which `target` is seen from `origin`."""
    dx, dy, dz = target[0] - origin[0], target[1] - origin[1], target[2] - origin[2]
    return math.atan2(dx, dy) % math.tau, math.atan2(dz, math.hypot(dx, dy))


def nearest_view(heading_rad: float, elevation_rad: float) -> int:
    """Which of a panorama's 36 views is nearest in angle: 12 · row + heading step."""
    row = min(max(round(elevation_rad / VIEW_STEP_RAD), -1), 1) + 1
    return 12 * row + round(heading_rad / VIEW_STEP_RAD) % 12


def direction_of(turn_rad: float, elevation_rad: float) -> Direction:
    """The paper's name for a move that lies `turn_rad` to the right of the agent's heading."""
    if abs(elevation_rad) > math.radians(10):
        return "above" if elevation_rad > 0 else "below"
    turn_rad = wrap(turn_rad)
    if abs(turn_rad) <= math.radians(45):
        return "front"
    if abs(turn_rad) <= math.radians(135):
        return "right" if turn_rad > 0 else "left"
    return "behind"
