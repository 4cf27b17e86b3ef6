"""The benchmarks' metrics. Every distance runs along the graph."""

import math
from collections.abc import Sequence
from statistics import fmean

from evolvenav_world.datasets.episodes import DatasetName, Episode
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError

SUCCESS_RADIUS_M = 3.0
Scores = dict[str, float]


def require_goals(episodes: Sequence[Episode], dataset: DatasetName, split: str) -> None:
    if not all(episode.goals for episode in episodes):
        raise UserError(
            f"{dataset} {split} has no goals, so only its leaderboard can score it: submit a file from `eval --out`"
        )


def score_path(building: Building, episode: Episode, path: Sequence[str], dataset: DatasetName) -> Scores:
    """Lengths in metres, and rates in percent."""
    length_m = sum(link.distance_m for link in building.edges_of(path))
    errors_m = [building.distance_m(viewpoint, episode.goals) for viewpoint in path]
    shortest_m = errors_m[0]
    if math.isinf(shortest_m):
        raise UserError(f"the goal of episode {episode.id} cannot be reached from its start")
    success = 100.0 * (errors_m[-1] < SUCCESS_RADIUS_M)
    ndtw = math.exp(-_warping_cost_m(building, path, episode.path) / (SUCCESS_RADIUS_M * len(episode.path)))
    scores = {
        "tl": length_m,
        "ne": errors_m[-1],
        "sr": success,
        "osr": 100.0 * (min(errors_m) < SUCCESS_RADIUS_M),
        "spl": success * (shortest_m / length_m if length_m > shortest_m else 1.0),
        "ndtw": 100.0 * ndtw,
        "sdtw": success * ndtw,
    }
    return scores | {"gp": shortest_m - errors_m[-1]} if dataset == "cvdn" else scores


def _warping_cost_m(building: Building, path: Sequence[str], reference: Sequence[str]) -> float:
    """Dynamic time warping, one row of its table at a time."""
    previous = [0.0] + [math.inf] * len(reference)
    for viewpoint in path:
        row = [math.inf]
        for column, target in enumerate(reference):
            row.append(building.distance_m(viewpoint, [target]) + min(previous[column], previous[column + 1], row[-1]))
        previous = row
    return previous[-1]


def mean_scores(rows: Sequence[Scores]) -> Scores:
    return {"episodes": len(rows)} | {name: fmean(row[name] for row in rows) for name in rows[0]}
