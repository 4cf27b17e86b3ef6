"""Walks to learn from, with the right choice at each step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from evolvenav_model.engine.batching import of_like_size
from evolvenav_model.engine.session import Session
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_training.data.examples import Example
from evolvenav_world.env.walk import Candidate, Walk

GROUP_CHARACTERS = 70_000  # of instructions that are walked together, each counted as the longest: it bounds the cache


@dataclass(eq=False)
class Rollout:
    example: Example
    prompt: Prompt
    targets: list[Candidate] = field(default_factory=list)  # one for each step
    sampled: bool = False
    tempted: set[int] = field(default_factory=set)  # the steps at which the agent, left alone, would have stopped


def expert(example: Example, candidates: list[Candidate]) -> Candidate:
    """Stop at the aim, and otherwise the candidate that leaves the least to walk. Of equals, the nearest."""
    (stop, *moves), building, aim = candidates, example.building, example.aim
    if stop.viewpoint in aim or not moves:
        return stop

    def cost(move: Candidate) -> tuple[float, float]:
        return round(move.from_agent.route_m + (building.distance_m(move.viewpoint, aim) if aim else 0), 6), len(
            move.path
        )

    return min(moves, key=cost)


def _begin(agent: Navigator, example: Example) -> Rollout:
    building, episode = example.building, example.episode
    walk = agent.walk(building, episode.instruction, episode.start, episode.heading_rad, example.max_steps)
    return Rollout(example, agent.prompt(walk))


def teacher_forcing(agent: Navigator, example: Example) -> Rollout:
    """Along the reference path, and from its end as the expert would. No model runs."""
    rollout, ahead = _begin(agent, example), iter(example.episode.path[1:])
    walk = rollout.prompt.walk
    while not walk.outcome:
        walk.take(walk.candidate(there) if (there := next(ahead, None)) else expert(example, walk.candidates))
    rollout.targets = walk.chosen
    return rollout


def dagger(agent: Navigator, examples: Sequence[Example], rngs: Sequence[Random]) -> list[Rollout]:
    """The agent samples its own moves, and the expert labels them. A walk stops at its aim, and only there."""
    rollouts = [_begin(agent, example) for example in examples]
    owners = {rollout.prompt.walk: (rollout, rng) for rollout, rng in zip(rollouts, rngs, strict=True)}

    def sample(walk: Walk, step: int, probabilities: list[float]) -> Candidate:
        rollout, rng = owners[walk]
        rollout.sampled = True
        rollout.targets.append(target := expert(rollout.example, walk.candidates))
        if probabilities[0] == max(probabilities):
            rollout.tempted.add(step)
        weights = [p + 1e-9 if p >= 0 else 1.0 for p in probabilities[1:]]  # a NaN is left for the loss to report
        return target if target.is_stop else rng.choices(walk.candidates[1:], weights)[0]

    for walks in of_like_size(owners, lambda walk: (len(walk.instruction),), GROUP_CHARACTERS):
        session = Session(agent, walks)
        while not session.done:
            session.step(sample)
    return rollouts
