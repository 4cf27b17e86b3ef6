"""Where a candidate lies, as numbers for the scene encoder."""

import math

from evolvenav_world.env.geometry import DIRECTIONS
from evolvenav_world.env.run_map import Candidate, Offset

GEOMETRY_WIDTH = 36
_DIRECTIONS = {chosen: [float(chosen == each) for each in DIRECTIONS] for chosen in (*DIRECTIONS, None)}
_KINDS = {length: [float(length == each) for each in (1, 2, 3)] for length in (1, 2, 3)}  # stop, neighbour or jump


def _offset(offset: Offset) -> list[float]:
    turn_rad, elevation_rad, straight_m, route_m = offset
    return [
        math.sin(turn_rad), math.cos(turn_rad), math.sin(elevation_rad), math.cos(elevation_rad),
        math.sin(2 * turn_rad), math.cos(2 * turn_rad),
        math.log1p(straight_m), math.log1p(route_m), math.tanh(route_m / 15) * 3,
        2 * math.tanh(straight_m * math.sin(elevation_rad) / 2),
    ]  # fmt: skip


def geometry_features(candidate: Candidate) -> list[float]:
    """One more than GEOMETRY_WIDTH: the last is for agents that know their surroundings."""
    return [
        *_offset(candidate.from_agent),
        *_offset(candidate.from_start),
        *_DIRECTIONS[candidate.direction],
        *_KINDS[min(len(candidate.path), 3)],
        *[math.tanh(candidate.step - step) for step in (0, 2, 4, 6, 9)],
        math.log(1 + len(candidate.here.links)) - 1.5,
        math.log1p(candidate.from_start.route_m) - math.log1p(candidate.from_start.straight_m),
        2 * math.log1p(candidate.times_seen) - 1.5,
    ]
