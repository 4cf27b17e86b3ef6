"""How evaluation, `navigate` and the server step any agent: a driver makes batches of runs, and a batch steps them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from evolvenav_model.policy import Decision
from evolvenav_model.prompting.sightings import landmark_heading
from evolvenav_model.prompting.template import read_sentence
from evolvenav_world.env.building import Building
from evolvenav_world.env.geometry import Direction
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.env.walk import Walk

Overrides = Mapping[RunMap, Candidate]  # choices that are taken in place of the agent's


class Reasoning(NamedTuple):
    """A step's text, and the landmarks and direction that it states in the paper's form."""

    text: str
    landmarks: list[str]
    direction: Direction | None
    headings_rad: list[float | None]  # at which each landmark was seen, or None where no view shows it

    @classmethod
    def of(cls, text: str, chosen: Candidate, decision: Decision) -> "Reasoning":
        landmarks, direction = read_sentence(text)
        return cls(text, landmarks, direction, [landmark_heading(name, chosen, decision.matches) for name in landmarks])


@dataclass(frozen=True)
class Step:
    number: int
    path: tuple[str, ...]  # edge by edge from where it was decided. A stop has that viewpoint alone
    decision: Decision
    reasoning: Reasoning

    @property
    def probability(self) -> float:
        return self.decision.probability(self.decision.viewpoint)


class RunBatch(ABC):
    """Runs that step together. A batch holds their maps, and never their buildings."""

    @abstractmethod
    def step(self, overrides: Overrides) -> list[Decision]:
        """Decides and moves in each run that has not ended, in order."""

    @abstractmethod
    def reason(self) -> Iterator[list[str]]:
        """The last step's reasoning as it grows: each run's text so far."""

    @abstractmethod
    def split(self) -> Sequence["RunBatch"]:
        """After a step, one batch for each of its runs."""

    @property
    def cached_bytes(self) -> int:
        return 0


class Driver(ABC):
    name: str
    device: str
    perceives: tuple[str, ...]
    far_candidates: int  # how many unvisited viewpoints its maps offer beside the neighbours
    batch_size: int  # how many runs to evaluate together

    def warm_up(self) -> None:  # noqa: B027
        """Loads whatever a first step would otherwise wait for."""

    @abstractmethod
    def walk(self, building: Building, instruction: str, start: str, heading_rad: float, max_steps: int) -> Walk:
        """Begins a walk whose map offers what this agent needs."""

    @abstractmethod
    def batch(self, maps: Sequence[RunMap]) -> RunBatch:
        """The runs may be under way."""

    @abstractmethod
    def join(self, batches: Sequence[Any]) -> RunBatch:
        """Merges batches of this driver's, none of whose runs has ended."""


def drive(driver: Driver, walks: Sequence[Walk], explain: bool) -> Iterator[tuple[Walk, Step]]:
    """Steps the walks together until all have ended. Without `explain`, no reasoning is generated."""
    batch = driver.batch([walk.map for walk in walks])
    while going := [walk for walk in walks if not walk.map.outcome]:
        for walk in going:
            walk.observe()
        decisions = batch.step({})
        if explain:
            *_, texts = batch.reason()
            decisions = [replace(each, reasoning=text) for each, text in zip(decisions, texts, strict=True)]
        for walk, decision in zip(going, decisions, strict=True):
            chosen = walk.map.chosen[-1]
            yield walk, Step(chosen.step, chosen.path, decision, Reasoning.of(decision.reasoning, chosen, decision))
