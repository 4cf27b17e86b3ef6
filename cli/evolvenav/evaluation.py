"""`evolvenav.load_episodes` and `evolvenav.evaluate`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from evolvenav.agent import StrPath, driver_for, open_world
from evolvenav_model.policy import Policy
from evolvenav_training.evaluation.runner import Run, run_tasks
from evolvenav_training.evaluation.verdicts import arrival_scores, is_strict
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.leaderboard import format_results
from evolvenav_world.evaluation.metrics import Scores, mean_scores
from evolvenav_world.files import expand_home, write_text
from evolvenav_world.world import World, check_episode


class Split(NamedTuple):
    world: World
    dataset: str
    name: str


@dataclass(frozen=True)
class LoadedEpisode(Episode):
    """An episode that remembers its split, so that any selection of episodes can be evaluated."""

    split: Split = field(kw_only=True, repr=False, compare=False)


@dataclass(frozen=True)
class Evaluation:
    policy: str  # its name
    metrics: Scores  # as `eval --json` prints them. Where no episode has a goal, `episodes` alone
    episodes: list[LoadedEpisode] = field(repr=False)
    runs: list[Run] = field(repr=False)  # in the order of `episodes`
    scores: list[Scores | None] = field(repr=False)  # likewise, with None for an episode without goals

    def save(self, file: StrPath) -> None:
        """Writes the paths as the leaderboards and `evolvenav score` take them."""
        splits = {episode.split[1:] for episode in self.episodes}
        if len(splits) > 1:
            raise UserError(f"a result file is for one split, and these episodes are from {len(splits)}")
        paths = {episode.id: run.path for episode, run in zip(self.episodes, self.runs, strict=True)}
        write_text(Path(expand_home(file)), format_results(*self.episodes[0].split, paths))


def load_episodes(
    dataset: str, split: str | None = None, *, data: StrPath | None = None, file: StrPath | None = None
) -> list[LoadedEpisode]:
    """The episodes that `eval` runs, by default of val_unseen. `file` holds one's own, in the dataset's format."""
    world, dataset = open_world(data), get_dataset(dataset.lower()).name
    own = None if file is None else Path(expand_home(file))
    source = Split(world, dataset, split or (own.stem if own else "val_unseen"))
    if own:
        world.add_split(dataset, source.name, own)
    episodes = world.episodes(dataset, source.name).values()
    return [LoadedEpisode(**vars(episode), split=source) for episode in episodes if episode.scored]


def evaluate(policy: Policy, episodes: Iterable[LoadedEpisode], *, explain: bool = False) -> Evaluation:
    """Runs a policy on episodes of one dataset. An `Agent` generates its reasoning only with `explain`."""
    episodes = list(episodes)
    dataset = get_dataset(_one_dataset(episodes))
    tasks = [(episode.split.world.building(episode.building), episode) for episode in episodes]
    for task in tasks:
        check_episode(*task)
    driver = driver_for(policy)
    runs = run_tasks(driver, tasks, dataset.max_steps, explain or is_strict(tasks))
    scores = [
        dataset.score(building, episode, run.path) if episode.goals else None
        for (building, episode), run in zip(tasks, runs, strict=True)
    ]
    scored = [row for row in scores if row]
    metrics: Scores = mean_scores(scored) if scored else {"episodes": len(episodes)}
    return Evaluation(driver.name, metrics | arrival_scores(dataset, tasks, runs), episodes, runs, scores)


def _one_dataset(episodes: list[LoadedEpisode]) -> str:
    if not episodes:
        raise UserError("there are no episodes to evaluate")
    if not all(isinstance(episode, LoadedEpisode) for episode in episodes):
        raise UserError("episodes must come from load_episodes, which reads your own with file=")
    datasets = sorted({episode.split.dataset for episode in episodes})
    if len(datasets) > 1:
        raise UserError(f"the episodes are from {' and '.join(datasets)}, whose metrics differ: evaluate each apart")
    return datasets[0]
