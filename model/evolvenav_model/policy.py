"""The interface for any agent: a policy is given an observation, and returns a decision. Nothing here needs torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol, Self

from evolvenav_world.env.panorama import Panorama
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.views.captions import SLOT_COUNT, Slot

STOP = "stop"


@dataclass(frozen=True, eq=False)
class Observation:
    """What can be known from the places where a run has stood. Later steps do not change it."""

    instruction: str
    step: int  # how many decisions have been made
    max_steps: int
    panorama: Panorama  # where it stands
    candidates: tuple[Candidate, ...]  # unvisited neighbours, other unvisited viewpoints, and last the choice to stop
    path: tuple[str, ...]  # every viewpoint passed, from the start
    visited: Mapping[str, Panorama]
    history: tuple[Candidate, ...]  # the choice at each earlier step
    earlier: RunMap | None = None  # of a follow-up: the map of the instruction before it

    @classmethod
    def of(cls, run_map: RunMap) -> Self:
        stop, *moves = run_map.candidates
        return cls(
            instruction=run_map.instruction,
            step=run_map.step,
            max_steps=run_map.max_steps,
            panorama=stop.here,
            candidates=(*moves, stop),
            path=tuple(run_map.path),
            visited=dict(run_map.visited),
            history=tuple(run_map.chosen),
            earlier=run_map.earlier,
        )

    def caption(self, candidate: Candidate) -> Slot:
        """What was seen in the candidate's direction, from the latest panorama that showed it."""
        slot = round(candidate.view % 12 * SLOT_COUNT / 12) % SLOT_COUNT
        return candidate.seen_in.captions[slot]

    def replayed(self, far_candidates: int) -> RunMap:
        """A new map in the same state, which offers at most that many viewpoints beside the neighbours."""
        first, *later = (*(choice.here for choice in self.history), self.panorama)
        run_map = RunMap(self.instruction, first, self.max_steps, far_candidates, self.earlier)
        for choice, panorama in zip(self.history, later, strict=True):
            run_map.take(run_map.candidate(choice.viewpoint))
            run_map.see(panorama)
        return run_map


@dataclass(frozen=True)
class Decision:
    viewpoint: str  # any that the run has seen, visited or not, or `STOP`
    reasoning: str = ""
    probabilities: Mapping[str, float] | None = None  # by viewpoint and `STOP`. By default, 1 for the choice
    confidence: float | None = None  # at a stop: the chance that the agent is at the goal
    matches: Mapping[str, Sequence[float]] = field(default_factory=dict)  # by phrase: a logit for each 45°, from 0

    def probability(self, viewpoint: str) -> float:
        if self.probabilities is None:
            return float(viewpoint == self.viewpoint)
        return self.probabilities.get(viewpoint, 0.0)


class Policy(Protocol):
    """One object serves many runs, interleaved on a server. What it needs of a run's past is in the observation.

    It may also have `name`, by default its class's, and `perceives`: which of "words" (the default), "image",
    "embeddings" and the image encoders' names each panorama must hold.
    """

    def act(self, observation: Observation) -> Decision | str:
        """Returns a viewpoint, `STOP`, or a decision that holds either."""


def choice_name(candidate: Candidate) -> str:
    """How a decision refers to a candidate."""
    return STOP if candidate.is_stop else candidate.viewpoint
