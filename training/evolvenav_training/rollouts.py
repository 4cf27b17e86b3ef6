"""Walks to learn from, with the right choice at each step."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from evolvenav_model.agent import Agent
from evolvenav_model.pilot import Pilot
from evolvenav_model.prompt import Prompt
from evolvenav_training.labels import expert
from evolvenav_world.building import Building
from evolvenav_world.episodes import Episode
from evolvenav_world.walk import Candidate, Walk

Task = tuple[Building, Episode]


class Rollout(NamedTuple):
    prompt: Prompt
    targets: list[Candidate]  # one for each step


def begin(agent: Agent, task: Task, max_steps: int) -> Walk:
    building, episode = task
    return agent.walk(building, episode.instruction, episode.start, episode.heading_rad, max_steps)


def imitate(agent: Agent, tasks: Sequence[Task], max_steps: int) -> list[Rollout]:
    """Along the reference path. No model runs."""
    rollouts = []
    for building, episode in tasks:
        walk = begin(agent, (building, episode), max_steps)
        for viewpoint in [*episode.path[1:], episode.path[-1]][:max_steps]:
            walk.take(walk.candidate(viewpoint))
        rollouts.append(Rollout(agent.prompt(walk), walk.chosen))
    return rollouts


def dagger(agent: Agent, tasks: Sequence[Task], max_steps: int, rng: random.Random) -> list[Rollout]:
    """The agent samples its own moves, and the expert labels them. A walk stops at the goal, and only there."""
    task_of = {begin(agent, task, max_steps): task for task in tasks}
    targets: dict[Walk, list[Candidate]] = {walk: [] for walk in task_of}

    def sample(walk: Walk, step: int, probabilities: list[float]) -> Candidate:
        targets[walk].append(target := expert(*task_of[walk], walk.candidates))
        return target if target.is_stop else rng.choices(walk.candidates[1:], [p + 1e-9 for p in probabilities[1:]])[0]

    pilot = Pilot(agent, list(task_of))
    while not pilot.done:
        pilot.step(sample)
    return [Rollout(agent.prompt(walk), targets[walk]) for walk in task_of]
