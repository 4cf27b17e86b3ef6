"""Training rollouts, by teacher forcing or DAgger, with the expert's target at each step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from random import Random

from evolvenav_model.engine.batching import of_like_size
from evolvenav_model.engine.session import Chooser, Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_training.data.examples import Example, without_loops
from evolvenav_training.expert import expert
from evolvenav_training.paper_expert import paper_expert, paper_sample
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.env.walk import Walk

GROUP_CHARACTERS = 70_000  # of instructions that are walked together, each counted as the longest: it bounds the cache
EXPERT_SHARE = 0.3  # of the moves in a sampled search, which keeps it short
BLIND_STOP_FACTOR = 0.5  # so that a blind walk also sees what follows a stop that was nearly made
Runner = Callable[[Navigator, Sequence[Prompt], Sequence[Walk], Chooser], None]  # takes walks to their ends


@dataclass(eq=False)
class Rollout:
    example: Example
    prompt: Prompt
    targets: list[Candidate] = field(default_factory=list)  # one for each step
    sampled: bool = False
    tempted: set[int] = field(default_factory=set)  # the steps at which the agent, left alone, would have stopped


def _begin(agent: Navigator, example: Example) -> Walk:
    matches = example.truth.matches if example.truth else None

    def start(instruction: str, viewpoint: str, heading_rad: float, max_steps: int) -> Walk:
        return agent.walk(example.building, instruction, viewpoint, heading_rad, max_steps, matches)

    return example.episode.begin(start, example.max_steps)


def _as_in_paper(agent: Navigator, example: Example) -> bool:
    """The paper's network has the paper's expert, which knows nothing of absent goals or of searching."""
    return bool(agent.config.navillm and example.aim and not example.truth)


def expert_target(agent: Navigator, example: Example, run_map: RunMap, candidates: Sequence[Candidate]) -> Candidate:
    return paper_expert(example, candidates) if _as_in_paper(agent, example) else expert(example, run_map, candidates)


def teacher_forcing(agent: Navigator, example: Example, rng: Random | None = None) -> Rollout:
    """Follows the reference path, and the expert after its end. No model runs."""
    walk = _begin(agent, example)
    run_map, prompt = walk.map, agent.prompt(walk.map, rng)
    pathless = example.searches or example.episode.earlier or (example.source == "cvdn" and agent.config.navillm)
    ahead = iter(() if pathless else without_loops(example.episode.path)[1:])
    while not run_map.outcome:
        candidates, there = prompt.candidates(run_map.step), next(ahead, None)
        walk.take(walk.candidate(there) if there else expert_target(agent, example, run_map, candidates))
    return Rollout(example, prompt, targets=run_map.chosen)


def run_session(agent: Navigator, prompts: Sequence[Prompt], walks: Sequence[Walk], choose: Chooser) -> None:
    for _ in run_steps(Session.of_prompts(agent, prompts), walks, choose):
        pass


def dagger(
    agent: Navigator,
    examples: Sequence[Example],
    rngs: Sequence[Random],
    run: Runner = run_session,
    blind: bool = False,
) -> list[Rollout]:
    """The agent samples its own moves, and the expert labels them. A run stops only where the expert does.

    In a search it may walk on past the goal once, so that it learns to return. The paper's network may also stop early.
    A `blind` walk depends on the agent alone, so that where it has been says nothing of what only the expert knows.
    """
    walks = [_begin(agent, example) for example in examples]
    rollouts = [
        Rollout(each, agent.prompt(walk.map, rng)) for each, walk, rng in zip(examples, walks, rngs, strict=True)
    ]
    owners = {rollout.prompt.map: (rollout, rng) for rollout, rng in zip(rollouts, rngs, strict=True)}

    def sample(run_map: RunMap, step: int, probabilities: list[float]) -> Candidate:
        rollout, rng = owners[run_map]
        example, (_, *moves) = rollout.example, run_map.candidates
        may_pass = agent.config.search and example.searches and not any(each.is_stop for each in rollout.targets)
        rollout.sampled = True
        rollout.targets.append(target := expert_target(agent, example, run_map, run_map.candidates))
        weights = [p + 1e-9 if p >= 0 else 1.0 for p in probabilities]  # a NaN is left for the loss to report
        if _as_in_paper(agent, example):
            return paper_sample(target, run_map.candidates, weights, rng)
        if blind:
            return rng.choices(run_map.candidates, [BLIND_STOP_FACTOR * weights[0], *weights[1:]])[0]
        if probabilities[0] == max(probabilities):
            rollout.tempted.add(step)
        if target.is_stop and not (may_pass and moves and rng.random() > probabilities[0]):
            return target
        if example.truth and not target.is_stop and rng.random() < EXPERT_SHARE:
            return target
        return rng.choices(moves, weights[1:])[0]

    for group in of_like_size(walks, lambda walk: (len(walk.map.instruction),), GROUP_CHARACTERS):
        run(agent, [owners[walk.map][0].prompt for walk in group], group, sample)
    return rollouts
