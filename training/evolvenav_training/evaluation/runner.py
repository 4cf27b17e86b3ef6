"""Runs any agent over episodes, in batches as large as its driver allows."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from statistics import fmean
from typing import TYPE_CHECKING

from evolvenav_model.engine.driver import Driver, Step, drive
from evolvenav_model.navillm.node_map import NodeMap
from evolvenav_model.prompting.move_names import MoveNames
from evolvenav_model.prompting.sightings import matched_towards
from evolvenav_model.prompting.template import gives_up
from evolvenav_training.evaluation.agreement import Agreement
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.run_map import Outcome
from evolvenav_world.env.walk import Walk
from evolvenav_world.errors import NotFoundError

if TYPE_CHECKING:
    from evolvenav_model.modeling.navigator import Navigator

Task = tuple[Building, Episode]
Advance = Callable[[int], None]  # is told how many more episodes have ended


@dataclass(frozen=True)
class Run:
    policy: str  # its name
    instruction: str
    path: list[str]  # every viewpoint passed, from the start
    steps: list[Step]
    outcome: Outcome

    @property
    def gave_up(self) -> bool:
        """Whether it stopped and said that it cannot find the goal."""
        return self.outcome == "stopped" and gives_up(self.steps[-1].decision.reasoning)

    @property
    def claims_arrival(self) -> bool:
        return self.outcome == "stopped" and not self.gave_up

    @property
    def confidence(self) -> float | None:
        """At its stop, the agent's chance of being at the goal."""
        return self.steps[-1].decision.confidence


def begin(agent: "Driver | Navigator", task: Task, max_steps: int) -> Walk:
    building, episode = task
    return episode.begin(partial(agent.walk, building), max_steps)


def finish(driver: Driver, walks: Sequence[Walk], explain: bool) -> list[Run]:
    steps: dict[Walk, list[Step]] = {walk: [] for walk in walks}
    for walk, step in drive(driver, walks, explain):
        steps[walk].append(step)
    runs = []
    for walk in walks:
        assert walk.map.outcome
        runs.append(Run(driver.name, walk.map.instruction, walk.map.path, steps[walk], walk.map.outcome))
    return runs


def run_tasks(
    driver: Driver, tasks: Sequence[Task], max_steps: int, explain: bool = False, advance: Advance | None = None
) -> list[Run]:
    """A navigator generates its reasoning only with `explain`, since no action depends on it."""
    runs: dict[int, Run] = {}
    for walks in _batches(driver, tasks, max_steps):
        runs.update(zip(walks, finish(driver, list(walks.values()), explain), strict=True))
        if advance:
            advance(len(walks))
    return [runs[index] for index in range(len(tasks))]


def run_episodes(
    agent: "Driver | Navigator", tasks: Sequence[Task], max_steps: int, advance: Advance | None = None
) -> list[list[str]]:
    """The path walked in each task."""
    return [run.path for run in run_tasks(_driver(agent), tasks, max_steps, advance=advance)]


def evenly_spaced(tasks: Sequence[Task], count: int) -> list[Task]:
    count = min(count, len(tasks))
    return [tasks[number * len(tasks) // count] for number in range(count)]


def reasoning_scores(agent: "Driver | Navigator", tasks: Sequence[Task], max_steps: int) -> dict[str, float]:
    """In percent: moves whose text states the direction taken, and landmarks named that are seen in that direction.

    A navigator without a cue also gets the scores of `Agreement`, and one that does not reason gets none.
    """
    driver, agreement = _driver(agent), Agreement()
    config = getattr(getattr(driver, "navigator", None), "config", None)
    if config and not config.reasons:
        return {}
    names_of = NodeMap if config and config.navillm else MoveNames
    directions: list[bool] = []
    landmarks: list[bool] = []
    repeats: list[bool] = []
    for walks in _batches(driver, tasks, max_steps):
        runs = {walk: (tasks[index], names_of(walk.map)) for index, walk in walks.items()}
        for walk, step in drive(driver, list(runs), explain=True):
            chosen, reasoning, (task, names) = walk.map.chosen[step.number], step.reasoning, runs[walk]
            if config and not config.cue:
                agreement.add(*task, names, step)
            if not chosen.is_stop:
                directions.append(reasoning.direction == names.direction(chosen))
                with suppress(NotFoundError):  # an agent that sees images may have no words to be checked against
                    seen = names.landmarks(chosen)
                    seen += matched_towards(chosen, step.decision.matches)
                    landmarks += [name in seen for name in reasoning.landmarks]
                repeats.append(len(set(reasoning.landmarks)) < len(reasoning.landmarks))
    shares = {"true_directions": directions, "seen_landmarks": landmarks, "repeated_landmarks": repeats}
    percents = {name: 100 * fmean(hits) for name, hits in shares.items() if hits}
    return {"explained_moves": len(directions)} | percents | agreement.scores()


def _driver(agent: "Driver | Navigator") -> Driver:
    if isinstance(agent, Driver):
        return agent
    from evolvenav_model.engine.navigator_driver import NavigatorDriver  # other policies need not load torch

    return NavigatorDriver(agent)


def _batches(driver: Driver, tasks: Sequence[Task], max_steps: int) -> Iterator[dict[int, Walk]]:
    """Instructions of like length go together, so that little is padding."""
    size = driver.batch_size
    order = sorted(range(len(tasks)), key=lambda index: len(tasks[index][1].instruction))
    for first in range(0, len(order), size):
        yield {index: begin(driver, tasks[index], max_steps) for index in order[first : first + size]}
