"""The expert, who knows the building and the goal, and labels each step with the right candidate."""

from collections.abc import Sequence

from evolvenav_training.data.examples import Example, SearchTruth
from evolvenav_world.env.run_map import Candidate, RunMap

STEPS_TO_RETURN = 4  # a thorough search ends with this many steps left
LOOKALIKE_LOGIT = -8.0


def expert(example: Example, run_map: RunMap, candidates: Sequence[Candidate]) -> Candidate:
    """Stop at the aim, and otherwise the candidate that leaves the least to walk.

    Where the goal is absent or hard to recognise, it first enters every room, as an agent that is unsure should.
    """
    stop, *moves = candidates
    aim, truth = example.aim, example.truth
    stood_at = {step[0].viewpoint for step in run_map.offered}
    moves = [move for move in moves if move.viewpoint in aim or move.viewpoint not in stood_at]
    passed = bool(stood_at.intersection(aim))
    lost = passed and not any(each.viewpoint in aim for each in (stop, *moves))  # and no way back to it is offered
    if truth and truth.searches and (not aim or lost or (truth.thorough and passed)):
        steps_left = run_map.max_steps - run_map.step
        new = [move for move in moves if move.viewpoint not in run_map.visited]
        new = new or [move for move in moves if move.viewpoint not in stood_at]  # a follow-up crosses known ground
        unseen = truth.in_unvisited_rooms(run_map.visited)
        if new and unseen and steps_left > STEPS_TO_RETURN:
            return _towards(example, new, unseen)
    if truth and truth.searches and not aim:
        return _best_lookalike(truth, [each for each in candidates if each.viewpoint in run_map.visited])
    if lost and not example.is_right(stop.viewpoint):
        near_enough = (move for move in candidates if example.is_right(move.viewpoint))
        return next(near_enough, stop)
    if stop.viewpoint in aim or lost or not moves or (truth and not aim):
        return stop
    return _towards(example, moves, aim)


def _best_lookalike(truth: SearchTruth, visited: Sequence[Candidate]) -> Candidate:
    """A search in vain ends by what was most like the goal. Else a return would tell the agent that it is right."""
    best = max(visited, key=lambda candidate: truth.likeness(candidate.viewpoint))
    return best if truth.likeness(best.viewpoint) > LOOKALIKE_LOGIT else visited[0]


def _towards(example: Example, moves: Sequence[Candidate], aim: Sequence[str]) -> Candidate:
    """Of equally good moves, the one that passes the fewest viewpoints, unless a jump reaches the aim."""

    def cost(move: Candidate) -> tuple[float, bool, int]:
        remaining_m = example.building.distance_m(move.viewpoint, aim) if aim else 0
        jumps_there = example.episode.earlier is not None and remaining_m == 0
        return round(move.from_agent.route_m + remaining_m, 6), not jumps_there, len(move.path)

    return min(moves, key=cost)
