"""Training rollouts, by teacher forcing or DAgger, with the expert's target at each step."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random

from evolvenav_model.engine.batching import of_like_size
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_training.data.examples import Example
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.env.walk import Walk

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
        remaining_m = building.distance_m(move.viewpoint, aim) if aim else 0
        return round(move.from_agent.route_m + remaining_m, 6), len(move.path)

    return min(moves, key=cost)


def _begin(agent: Navigator, example: Example) -> Walk:
    episode = example.episode
    return agent.walk(example.building, episode.instruction, episode.start, episode.heading_rad, example.max_steps)


def without_loops(path: Sequence[str]) -> list[str]:
    """Cuts out each stretch that returns to an earlier viewpoint, since visited viewpoints are not offered."""
    kept: list[str] = []
    for viewpoint in path:
        if viewpoint in kept:
            del kept[kept.index(viewpoint) :]
        kept.append(viewpoint)
    return kept


def teacher_forcing(agent: Navigator, example: Example) -> Rollout:
    """Follows the reference path, and the expert after its end. No model runs."""
    walk = _begin(agent, example)
    ahead = iter(without_loops(example.episode.path)[1:])
    while not walk.map.outcome:
        there = next(ahead, None)
        walk.take(walk.candidate(there) if there else expert(example, walk.map.candidates))
    return Rollout(example, agent.prompt(walk.map), targets=walk.map.chosen)


def dagger(agent: Navigator, examples: Sequence[Example], rngs: Sequence[Random]) -> list[Rollout]:
    """The agent samples its own moves, and the expert labels them. A run stops at its aim, and only there."""
    walks = [_begin(agent, example) for example in examples]
    rollouts = [Rollout(example, agent.prompt(walk.map)) for example, walk in zip(examples, walks, strict=True)]
    owners = {rollout.prompt.map: (rollout, rng) for rollout, rng in zip(rollouts, rngs, strict=True)}

    def sample(run_map: RunMap, step: int, probabilities: list[float]) -> Candidate:
        rollout, rng = owners[run_map]
        rollout.sampled = True
        rollout.targets.append(target := expert(rollout.example, run_map.candidates))
        if probabilities[0] == max(probabilities):
            rollout.tempted.add(step)
        weights = [p + 1e-9 if p >= 0 else 1.0 for p in probabilities[1:]]  # a NaN is left for the loss to report
        return target if target.is_stop else rng.choices(run_map.candidates[1:], weights)[0]

    for group in of_like_size(walks, lambda walk: (len(walk.map.instruction),), GROUP_CHARACTERS):
        session = Session(agent, [walk.map for walk in group])
        for _ in run_steps(session, group, sample):
            pass
    return rollouts
