"""Drives any policy through `act`, one run at a time, and checks what it returns."""

import math
import reprlib
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace

from evolvenav_model.engine.driver import Driver, Overrides, RunBatch
from evolvenav_model.policy import STOP, Decision, Observation, Policy, choice_name
from evolvenav_world.env.building import Building
from evolvenav_world.env.panorama import IMAGE
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.env.walk import Walk
from evolvenav_world.errors import UserError
from evolvenav_world.views.embeddings import EMBEDDINGS
from evolvenav_world.views.features import ENCODER_WIDTHS
from evolvenav_world.views.store import WORDS


class PolicyDriver(Driver):
    device, batch_size, far_candidates = "cpu", 1, sys.maxsize

    def __init__(self, policy: Policy):
        if isinstance(policy, type):
            raise UserError(f"{policy.__name__} is a class, and a policy is an object of it: {policy.__name__}()")
        self.name = str(getattr(policy, "name", None) or type(policy).__name__)
        if not callable(getattr(policy, "act", None)):
            raise UserError(f"{self.name} is no policy: it has no method act(observation)")
        perceives = getattr(policy, "perceives", WORDS)
        self.perceives = (perceives,) if isinstance(perceives, str) else tuple(perceives)
        known = (WORDS, IMAGE, EMBEDDINGS, *ENCODER_WIDTHS)
        if unknown := [name for name in self.perceives if name not in known]:
            raise UserError(f"policy {self.name} perceives {unknown[0]!r}: choose from {', '.join(known)}")
        self._policy = policy

    def walk(self, building: Building, instruction: str, start: str, heading_rad: float, max_steps: int) -> Walk:
        return Walk(building, instruction, start, heading_rad, max_steps, self.far_candidates, self.perceives)

    def batch(self, maps: Sequence[RunMap]) -> RunBatch:
        return PolicyBatch(self, maps)

    def join(self, batches: Sequence["PolicyBatch"]) -> RunBatch:
        return PolicyBatch(self, [run_map for batch in batches for run_map in batch.maps])

    def decide(self, run_map: RunMap) -> tuple[Candidate, Decision]:
        answer = self._policy.act(Observation.of(run_map))
        try:
            decision = _checked(answer, run_map.viewpoint)
            chosen = run_map.candidate(run_map.viewpoint if decision.viewpoint == STOP else decision.viewpoint)
        except UserError as error:
            raise UserError(f"policy {self.name}, at step {run_map.step}: {error}") from None
        return chosen, decision


def _checked(answer: object, here: str) -> Decision:
    """The answer as a decision, in which staying `here` is called `STOP`."""
    decision = Decision(answer) if isinstance(answer, str) else answer
    if not (isinstance(decision, Decision) and isinstance(decision.viewpoint, str)):
        raise UserError(f"act returned {reprlib.repr(answer)}, and not a viewpoint's id, 'stop' or a Decision of one")
    if not isinstance(decision.reasoning, str):
        raise UserError(f"the reasoning is {reprlib.repr(decision.reasoning)}, and not a string")
    decision = replace(decision, viewpoint=STOP) if decision.viewpoint == here else decision
    if decision.probabilities is None:
        return decision
    probabilities = {STOP if name == here else name: float(value) for name, value in decision.probabilities.items()}
    total = sum(probabilities.values())
    if not math.isclose(total, 1, abs_tol=0.01) or min(probabilities.values()) < 0:
        raise UserError(f"probabilities must be at least 0 and sum to 1, and these sum to {total:g}")
    return replace(decision, probabilities=probabilities)


class PolicyBatch(RunBatch):
    def __init__(self, driver: PolicyDriver, maps: Sequence[RunMap]):
        self._driver, self.maps = driver, maps
        self._decisions: list[Decision] = []

    def step(self, overrides: Overrides) -> list[Decision]:
        self.maps = [run_map for run_map in self.maps if not run_map.outcome]
        self._decisions = [self._step(run_map, overrides.get(run_map)) for run_map in self.maps]
        return self._decisions

    def _step(self, run_map: RunMap, override: Candidate | None) -> Decision:
        chosen, decision = self._driver.decide(run_map)
        if override and override.viewpoint != chosen.viewpoint:  # the reasoning would describe another move
            probabilities = decision.probabilities or {decision.viewpoint: 1.0}
            chosen, decision = override, Decision(choice_name(override), probabilities=probabilities)
        run_map.take(chosen)
        return decision

    def reason(self) -> Iterator[list[str]]:
        yield [decision.reasoning for decision in self._decisions]

    def split(self) -> Sequence[RunBatch]:
        return [PolicyBatch(self._driver, [run_map]) for run_map in self.maps]
