"""The paper's expert, and its DAgger."""

from collections.abc import Sequence
from random import Random

from evolvenav_training.data.examples import Example
from evolvenav_world.env.run_map import Candidate


def paper_expert(example: Example, candidates: Sequence[Candidate]) -> Candidate:
    """Stop at the reference path's end, and otherwise the candidate on the shortest way there over the whole graph.

    Of several on that way, it takes the nearest.
    """
    stop, *moves = candidates
    goal = example.episode.path[-1]
    if stop.viewpoint == goal or not moves:
        return stop

    def cost(move: Candidate) -> tuple[float, float]:
        to_move_m = example.building.distance_m(move.viewpoint, [stop.viewpoint])
        return round(to_move_m + example.building.distance_m(move.viewpoint, [goal]), 6), to_move_m

    return min(moves, key=cost)


def paper_sample(
    target: Candidate, candidates: Sequence[Candidate], weights: Sequence[float], rng: Random
) -> Candidate:
    """A rollout ends at the goal, or where the agent itself draws stop."""
    return target if target.is_stop else rng.choices(candidates, weights)[0]
