"""Writing a split's paths as its leaderboard takes them, and checking and scoring them as it would."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DatasetName, get_dataset
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.metrics import Scores, mean_scores
from evolvenav_world.evaluation.results import Paths, ResultFile
from evolvenav_world.world import World


@dataclass(frozen=True)
class Report:
    """What a result file comes to on one split."""

    scores: dict[str, Scores | None]  # of the episodes that count, in the split's order. None where there is no goal
    missing: int
    warnings: tuple[str, ...]

    @property
    def metrics(self) -> Scores | None:
        """The means. None for a test split."""
        rows = [row for row in self.scores.values() if row]
        return mean_scores(rows) if rows else None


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


def score_results(world: World, dataset: DatasetName, split: str, results: ResultFile, partial: bool = False) -> Report:
    """Unless `partial`, the results must be for all the split's episodes, and for no others."""
    known, paths, name = world.episodes(dataset, split), results.paths, f"{dataset} {split}"
    counted = [episode for episode in known.values() if episode.scored]
    missing = [episode.id for episode in counted if episode.id not in paths]
    if len(missing) == len(counted):
        hint = f": its ids are like {missing[0]!r}, and theirs like {next(iter(paths))!r}" if missing and paths else ""
        raise UserError(f"there are no results for {name} to score{hint}")
    mismatches = []
    if strangers := [id for id in paths if id not in known]:
        mismatches.append(f"{len(strangers)} of the results are for no episode of {name}, such as {strangers[0]!r}")
    if missing:
        mismatches.append(f"{len(missing)} of {len(counted)} episodes have no result, such as {missing[0]}")
    if mismatches and not partial:
        raise UserError(f"{mismatches[0]}: --partial scores the others")
    scores = _score_each(world, dataset, [episode for episode in counted if episode.id in paths], paths)
    warnings = [*results.warnings, *mismatches]
    if extra := [id for id in paths if id in known and not known[id].scored]:
        warnings.append(f"{len(extra)} of the results are for episodes that {name} does not score, such as {extra[0]}")
    if goalless := [id for id, row in scores.items() if row is None]:
        warnings.append(f"{len(goalless)} of the episodes have no goals here: their paths are valid, and not scored")
    return Report(scores, len(missing), tuple(warnings))


def _score_each(world: World, dataset: DatasetName, episodes: list[Episode], paths: Paths) -> dict[str, Scores | None]:
    scores, problems = {}, []
    for episode in episodes:
        building = world.building(episode.building)
        try:
            scores[episode.id] = _score(dataset, building, episode, paths[episode.id])
        except UserError as error:
            problems.append(f"episode {episode.id}: {error}")
    if problems:
        raise UserError(problems[0] + (f" ({len(problems)} trajectories are not valid)" if problems[1:] else ""))
    return scores


def _score(dataset: DatasetName, building: Building, episode: Episode, path: Sequence[str]) -> Scores | None:
    if episode.start not in path[:1]:
        raise UserError(f"the trajectory does not begin at the start, {episode.start}")
    if episode.goals:
        return get_dataset(dataset).score(building, episode, path)
    building.edges_of(path)
    return None


def require_goals(episodes: Sequence[Episode], dataset: DatasetName, split: str) -> None:
    if not any(episode.goals for episode in episodes):
        raise UserError(
            f"{dataset} {split} has no goals, so only its leaderboard can score it: submit a file from `eval --out`"
        )


def find_split(world: World, paths: Paths) -> tuple[DatasetName, str]:
    """The split that has most of these episodes. Splits can share ids, so the starts count too."""
    if not paths:
        raise UserError("it holds no results")
    fits: dict[tuple[DatasetName, str], int] = {}
    unread = []
    for key in dict.fromkeys([*world.usual_splits, *world.splits]):
        try:
            known = world.episodes(*key)
        except UserError as error:
            unread.append(f"{' '.join(key)} cannot be read: {error}")
            continue
        fits[key] = sum(1 + (known[id].start in path[:1]) for id, path in paths.items() if id in known)
        if fits[key] == 2 * len(paths):
            break
    if not any(fits.values()):
        cause = unread[0] if unread else "a benchmark's files need --data"
        raise UserError(f"no split at hand has its episodes, such as {next(iter(paths))!r}: {cause}")
    return max(fits, key=fits.__getitem__)
