"""The direction and the landmarks by which a reasoning names a move."""

from collections.abc import Callable
from functools import partial
from random import Random

from evolvenav_model.prompting.template import landmarks_towards
from evolvenav_world.env.geometry import Direction
from evolvenav_world.env.panorama import Panorama
from evolvenav_world.env.run_map import Candidate, RunMap

InView = Callable[[Panorama, int], list[str]]  # the landmarks in one of a panorama's 36 views


class MoveNames:
    """Names a move by the first edge of its path."""

    def __init__(self, run_map: RunMap):
        self.map = run_map

    def direction(self, candidate: Candidate) -> Direction | None:
        """None for a stop."""
        return candidate.direction

    def landmarks(self, move: Candidate, in_view: InView = Panorama.landmarks, rng: Random | None = None) -> list[str]:
        """All that lie in the move's direction. A label lists the first few."""
        return landmarks_towards(move, self.map.offered[move.step], partial(in_view, move.here))
