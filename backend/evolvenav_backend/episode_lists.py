"""Filters and sorts episodes. Each result is cached under all that it depends on, so a further page is quick."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

from evolvenav_backend.db.results import ResultsStore
from evolvenav_backend.db.runs import RunStore, ScoredRun
from evolvenav_backend.live_world import LiveWorld
from evolvenav_backend.schemas.episodes import Mark
from evolvenav_backend.search import WordSearch
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DatasetName
from evolvenav_world.world import World

EpisodeKey = tuple[str, ...]  # dataset, split and id
OutcomeFilter = Literal["success", "failure", "none"]
Order = Literal["file", "worst", "best"]
BuildingVersion = tuple[str, str | None]  # its id and its digest
CACHED = 8


@dataclass(frozen=True)
class ReadSplit:
    """A split that has been read again is another one."""

    dataset: str
    name: str
    identity: int
    episodes: Mapping[str, Episode] = field(compare=False)


@dataclass(eq=False)
class Found:
    episodes: dict[EpisodeKey, Episode]


@dataclass(eq=False)
class Marks:
    by_episode: dict[EpisodeKey, Mark | None]
    is_file: bool = False  # a file's list holds only its own episodes


@dataclass(eq=False)
class ScoredRuns:
    runs: list[ScoredRun]
    versions: set[BuildingVersion]


def find_episodes(
    world: World, dataset: DatasetName | None, split: str | None, building: str | None, search: str
) -> Found:
    splits = [(of, name) for of, name in world.splits if dataset in (None, of) and split in (None, name)]
    if (dataset and split) or not splits:
        splits = [(dataset or "demo", split or "val_unseen")]  # reading one that is absent says why
    elif split is None:
        splits = [key for key in splits if key in world.usual_splits and world.is_whole(*key)] or splits
    if building is not None:
        world.building(building)
    read = {key: world.episodes(*key) for key in splits}
    return _find(tuple(ReadSplit(*key, id(episodes), episodes) for key, episodes in read.items()), building, search)


@lru_cache(CACHED)
def _find(splits: tuple[ReadSplit, ...], building: str | None, search: str) -> Found:
    wanted = WordSearch(search)
    return Found(
        {
            (split.dataset, split.name, episode.id): episode
            for split in splits
            for episode in split.episodes.values()
            if building in (None, episode.building)
            and (episode.scored or wanted.names(episode.id))
            and wanted.finds(episode.instruction, episode.id, split.dataset, split.name)
        }
    )


@lru_cache(CACHED)
def file_marks(store: ResultsStore, id: str, other_id: str | None) -> Marks:
    """With another file, only where just one of the two succeeds. A stored file never changes."""
    marks = store.marks(store.get(id))
    if other_id is not None:
        theirs = store.marks(store.get(other_id))
        marks = {
            key: ours
            for key, ours in marks.items()
            if ours and (other := theirs.get(key)) and other.success != ours.success
        }
    return Marks(marks, is_file=True)


def run_marks(world: LiveWorld, store: RunStore, episodes: tuple[str, ...] | None, **equal: str | None) -> Marks:
    """Of each episode's latest run that one agent finished by itself, in the building as it is now."""
    scored = _scored_runs(store, store.scores_revision(), episodes, **equal)
    return _latest(scored, world.current_versions(scored.versions))


@lru_cache(CACHED)
def _scored_runs(store: RunStore, revision: int, episodes: tuple[str, ...] | None, **equal: str | None) -> ScoredRuns:
    runs = store.scored_runs(episodes, **equal)
    return ScoredRuns(runs, {(run.building, run.building_digest) for run in runs})


@lru_cache(CACHED)
def _latest(scored: ScoredRuns, current: frozenset[BuildingVersion]) -> Marks:
    runs = (run for run in scored.runs if (run.building, run.building_digest) in current)
    return Marks({(run.dataset, run.split, run.episode): Mark(run.success, run.error_m, None, run.id) for run in runs})


@lru_cache(CACHED)
def arrange(found: Found, marks: Marks | None, outcome: OutcomeFilter | None, order: Order) -> list[EpisodeKey]:
    by_episode = marks.by_episode if marks else {}
    keys = [key for key in found.episodes if key in by_episode] if marks and marks.is_file else list(found.episodes)
    if outcome:
        keys = [key for key in keys if _outcome(by_episode.get(key)) == outcome]
    if order != "file":
        sign = -1 if order == "worst" else 1
        errors_m = {key: mark.error for key, mark in by_episode.items() if mark and mark.error is not None}
        keys.sort(key=lambda key: (key not in errors_m, sign * errors_m.get(key, 0)))
    return keys


def _outcome(mark: Mark | None) -> OutcomeFilter:
    return "none" if mark is None else "success" if mark.success else "failure"
