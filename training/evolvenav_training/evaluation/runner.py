"""Runs the agent greedily over episodes, in batches."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from statistics import fmean

from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.template import landmarks_towards, read_sentence
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.walk import Walk
from evolvenav_world.errors import NotFoundError

Task = tuple[Building, Episode]
BATCH_WEIGHTS = 2e10  # on a GPU, the episodes in a batch times the LLM's weights
CPU_BATCH_EPISODES = 32


def begin(agent: Navigator, task: Task, max_steps: int) -> Walk:
    building, episode = task
    return agent.walk(building, episode.instruction, episode.start, episode.heading_rad, max_steps)


def _batches(agent: Navigator, tasks: Sequence[Task], max_steps: int) -> Iterator[dict[int, Walk]]:
    """Instructions of like length go together, so that little is padding."""
    size = CPU_BATCH_EPISODES if agent.device.type == "cpu" else max(8, int(BATCH_WEIGHTS / agent.llm.num_parameters()))
    order = sorted(range(len(tasks)), key=lambda index: len(tasks[index][1].instruction))
    for first in range(0, len(order), size):
        yield {index: begin(agent, tasks[index], max_steps) for index in order[first : first + size]}


def run_episodes(
    agent: Navigator, tasks: Sequence[Task], max_steps: int, advance: Callable[[int], None] = lambda count: None
) -> list[list[str]]:
    """The path walked in each task. No reasoning is generated, since no action depends on it."""
    paths: dict[int, list[str]] = {}
    for walks in _batches(agent, tasks, max_steps):
        session = Session(agent, [walk.map for walk in walks.values()])
        for _ in run_steps(session, list(walks.values())):
            pass
        paths |= {index: walk.map.path for index, walk in walks.items()}
        advance(len(walks))
    return [paths[index] for index in range(len(tasks))]


def reasoning_scores(agent: Navigator, tasks: Sequence[Task], max_steps: int) -> dict[str, float]:
    """In percent: moves whose text states the direction taken, and landmarks named that are seen in that direction."""
    directions, landmarks = [], []
    for walks in _batches(agent, tasks, max_steps):
        session = Session(agent, [walk.map for walk in walks.values()])
        for predictions in run_steps(session, list(walks.values())):
            for (prompt, step, _, chosen), text in zip(predictions, session.explain(), strict=True):
                if not chosen.is_stop:
                    named, direction = read_sentence(text)
                    directions.append(direction == chosen.direction)
                    with suppress(NotFoundError):  # an agent that sees images may have no words to be checked against
                        seen = landmarks_towards(chosen, prompt.map.offered[step])
                        landmarks += [name in seen for name in named]
    shares = {"true_directions": directions, "seen_landmarks": landmarks}
    return {"explained_moves": len(directions)} | {name: 100 * fmean(hits) for name, hits in shares.items() if hits}
