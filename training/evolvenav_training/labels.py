"""What the agent should have done and said."""

import random

from evolvenav_model.template import STOP_SENTENCE, move_sentence
from evolvenav_world.building import Building
from evolvenav_world.episodes import Episode
from evolvenav_world.landmarks import landmarks_seen
from evolvenav_world.walk import Candidate


def expert(building: Building, episode: Episode, candidates: list[Candidate]) -> Candidate:
    """Stop at the goal, and otherwise the candidate that leaves the least to walk. Of equals, the nearest."""
    stop, *moves = candidates
    if stop.viewpoint in episode.goals or not moves:
        return stop

    def cost(move: Candidate) -> tuple[float, float]:
        return round(move.from_agent.route_m + building.distance_m(move.viewpoint, episode.goals), 6), len(move.path)

    return min(moves, key=cost)


def reasoning_label(candidate: Candidate, candidates: list[Candidate], max_landmarks: int) -> str:
    """The candidate's landmarks, then those of the others in its direction."""
    if candidate.direction is None:
        return STOP_SENTENCE
    fellows = [candidate, *(other for other in candidates if other.direction == candidate.direction)]
    landmarks = dict.fromkeys(name for c in fellows for name in landmarks_seen(c.here.captions, c.departure_view))
    return move_sentence(list(landmarks)[:max_landmarks], candidate.direction)


def wrong_label(right: Candidate, candidates: list[Candidate], max_landmarks: int, rng: random.Random) -> str | None:
    """The label of a move in another direction, if there is one."""
    others = [other for other in candidates if other.direction not in (right.direction, None)]
    return reasoning_label(rng.choice(others), candidates, max_landmarks) if others else None
