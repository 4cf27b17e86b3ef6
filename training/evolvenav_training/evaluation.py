"""Runs the agent greedily over episodes, in batches."""

from collections.abc import Callable, Sequence

from evolvenav_model.agent import Agent
from evolvenav_model.pilot import Pilot
from evolvenav_training.rollouts import Task, begin

BATCH_EPISODES = 32


def run_episodes(
    agent: Agent, tasks: Sequence[Task], max_steps: int, advance: Callable[[int], None] = lambda count: None
) -> list[list[str]]:
    """The path walked in each task. No reasoning is generated, since no action depends on it."""
    paths: dict[int, list[str]] = {}
    order = sorted(range(len(tasks)), key=lambda index: len(tasks[index][1].instruction))
    for first in range(0, len(order), BATCH_EPISODES):
        walks = {index: begin(agent, tasks[index], max_steps) for index in order[first : first + BATCH_EPISODES]}
        pilot = Pilot(agent, list(walks.values()))
        while not pilot.done:
            pilot.step()
        paths |= {index: walk.path for index, walk in walks.items()}
        advance(len(walks))
    return [paths[index] for index in range(len(tasks))]
