"""The benchmarks' metrics. Every distance runs along the graph."""

import math
from collections.abc import Sequence
from statistics import fmean

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError

SUCCESS_RADIUS_M = 3.0
Scores = dict[str, float]


def path_length_m(building: Building, path: Sequence[str]) -> float:
    return sum(link.distance_m for link in building.edges_of(path))


def require_reachable(building: Building, episode: Episode) -> float:
    """The distance from the start to the nearest goal."""
    distance_m = building.distance_m(episode.start, episode.goals)
    if math.isinf(distance_m):
        raise UserError(f"the goal of episode {episode.id} cannot be reached from its start")
    return distance_m


def score_path(
    building: Building,
    episode: Episode,
    path: Sequence[str],
    radius_m: float = SUCCESS_RADIUS_M,
    optimal_m: float | None = None,
) -> Scores:
    """Lengths in metres, and rates in percent.

    Success is to end at a goal, or less than `radius_m` from one. SPL compares the path's length with `optimal_m`,
    which is by default the shortest distance to a goal.
    """
    length_m = path_length_m(building, path)
    shortest_m = require_reachable(building, episode)
    optimal_m = shortest_m if optimal_m is None else optimal_m
    errors_m = [building.distance_m(viewpoint, episode.goals) for viewpoint in path]
    arrived = [there in episode.goals or error_m < radius_m for there, error_m in zip(path, errors_m, strict=True)]
    success = 100.0 * arrived[-1]
    ndtw = math.exp(-_warping_cost_m(building, path, episode.path) / (SUCCESS_RADIUS_M * len(episode.path)))
    return {
        "tl": length_m,
        "ne": errors_m[-1],
        "sr": success,
        "osr": 100.0 * any(arrived),
        "spl": success * (optimal_m / length_m if length_m > optimal_m else 1.0),
        "ndtw": 100.0 * ndtw,
        "sdtw": success * ndtw,
    }


def _warping_cost_m(building: Building, path: Sequence[str], reference: Sequence[str]) -> float:
    """Dynamic time warping, one row of its table at a time."""
    previous = [0.0] + [math.inf] * len(reference)
    from_reference_m = [building.distances_m(viewpoint) for viewpoint in reference]
    for viewpoint in path:
        row = [math.inf]
        for column, distances_m in enumerate(from_reference_m):
            row.append(distances_m.get(viewpoint, math.inf) + min(previous[column], previous[column + 1], row[-1]))
        previous = row
    return previous[-1]


def mean_scores(rows: Sequence[Scores]) -> Scores:
    return {"episodes": len(rows)} | {name: fmean(row[name] for row in rows) for name in rows[0]}
