"""Result files, in the form that the R2R and CVDN leaderboards take."""

import json
import logging
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DatasetName, get_dataset
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.metrics import Scores, mean_scores
from evolvenav_world.files import read_json
from evolvenav_world.world import World

log = logging.getLogger(__name__)
Paths = Mapping[str, Sequence[str]]  # the viewpoints walked, by episode id


class Result(BaseModel):
    """An entry of `trajectory` is [viewpoint, heading, elevation], or the viewpoints that one decision passed."""

    instr_id: str | int = Field(validation_alias=AliasChoices("inst_idx", "instr_id"))
    trajectory: list[list[str | float]]

    @property
    def path(self) -> list[str]:
        viewpoints = (item for entry in self.trajectory for item in entry if isinstance(item, str))
        return [viewpoint for viewpoint, _ in groupby(viewpoints)]  # turning on the spot is no move


def read_results(file: Path) -> Paths:
    results = read_json(file, list[Result])
    paths: dict[str, list[str]] = {}
    for result in results:
        paths.setdefault(str(result.instr_id), result.path)
    if repeats := len(results) - len(paths):
        log.warning("%d rows of %s repeat an episode: the first of each counts", repeats, file)
    return paths


def format_results(world: World, dataset: DatasetName, split: str, paths: Paths) -> str:
    rows = []
    for id, path in paths.items():
        episode = world.episode(dataset, split, id)
        trajectory = _trajectory(world.building(episode.building), episode, path)
        rows.append(get_dataset(dataset).submission_row(episode, trajectory))
    return json.dumps(rows)


def _trajectory(building: Building, episode: Episode, path: Sequence[str]) -> list[tuple[str, float, float]]:
    moves = [(link.viewpoint, link.heading_rad, link.elevation_rad) for link in building.edges_of(path)]
    return [(path[0], episode.heading_rad, 0.0), *moves]


def score_results(world: World, dataset: DatasetName, split: str, paths: Paths, partial: bool = False) -> Scores:
    return mean_scores(episode_scores(world, dataset, split, paths, partial))


def episode_scores(world: World, dataset: DatasetName, split: str, paths: Paths, partial: bool = False) -> list[Scores]:
    known = world.episodes(dataset, split)
    episodes = [episode for episode in known.values() if episode.scored]
    require_goals(episodes, dataset, split)
    require_known(world, dataset, split, paths)
    missing = [episode.id for episode in episodes if episode.id not in paths]
    if len(missing) == len(episodes):
        raise UserError(f"there are no results for {dataset} {split} to score")
    if missing and not partial:
        raise UserError(
            f"{len(missing)} of {len(episodes)} episodes have no result, such as {missing[0]}: "
            "--partial scores the others"
        )
    return [row for e in episodes if e.id in paths and (row := score_trajectory(world, dataset, e, paths[e.id]))]


def require_goals(episodes: Sequence[Episode], dataset: DatasetName, split: str) -> None:
    if not any(episode.goals for episode in episodes):
        raise UserError(
            f"{dataset} {split} has no goals, so only its leaderboard can score it: submit a file from `eval --out`"
        )


def require_known(world: World, dataset: DatasetName, split: str, paths: Paths) -> None:
    known = world.episodes(dataset, split)
    if strangers := [id for id in paths if id not in known]:
        raise UserError(f"{len(strangers)} results are for no episode of {dataset} {split}, such as {strangers[0]!r}")


def score_trajectory(world: World, dataset: DatasetName, episode: Episode, path: Sequence[str]) -> Scores | None:
    """A test split has no goals, and its paths are only checked."""
    building = world.building(episode.building)
    try:
        if episode.start not in path[:1]:
            raise UserError(f"the trajectory does not begin at the start, {episode.start}")
        if episode.goals:
            return get_dataset(dataset).score(building, episode, path)
        building.edges_of(path)
        return None
    except UserError as error:
        raise UserError(f"episode {episode.id}: {error}") from None
