"""The episodes of the demo and of the benchmarks, and how agents fared in them."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import cache
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query

from evolvenav_backend.changes import agent_of, walked
from evolvenav_backend.dependencies import Limit, Offset, ServicesDep, Visitor, Words, WorldDep
from evolvenav_backend.schemas.common import Text
from evolvenav_backend.schemas.episodes import Attempt, EpisodeDetail, EpisodeEntry, EpisodePage, SplitEntry, Verdict
from evolvenav_backend.search import Search
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DatasetName, get_dataset
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.evaluation.expert import expert_moves
from evolvenav_world.world import World

router = APIRouter(tags=["episodes"])
Key = tuple[str, ...]  # dataset, split and id
Split = Annotated[Text, Path(examples=["val_unseen"])]
EpisodeId = Annotated[Text, Path(examples=["alder_0"])]
RUNS_TO_COMPARE = 20


@router.get("/splits")
def list_splits(world: WorldDep) -> list[SplitEntry]:
    world.refresh()
    return [SplitEntry(dataset=dataset, split=split) for dataset, split in world.splits]


@router.get("/episodes")
def list_episodes(
    services: ServicesDep,
    visitor: Visitor,
    dataset: DatasetName | None = None,
    split: Text | None = None,
    building: Text | None = None,
    search: Words = "",
    results: Annotated[Text | None, Query(description="List this file's episodes, with its verdicts.")] = None,
    against: Annotated[Text | None, Query(description="With `results`: only where this file fares otherwise.")] = None,
    outcome: Literal["success", "failure", "none"] | None = None,
    sort: Annotated[Literal["file", "worst", "best"], Query(description="By distance from the goal.")] = "file",
    offset: Offset = 0,
    limit: Limit = 50,
) -> EpisodePage:
    """An episode that is not scored is found by its id alone."""
    verdicts: Mapping[Key, Verdict | None] = {}
    if results is not None:
        file = services.results.get(results)
        verdicts, dataset, split = services.results.verdicts(file), file.dataset, file.split
        if against is not None:
            theirs = services.results.verdicts(services.results.pair(results, against)[1])
            verdicts = {key: ours for key, ours in verdicts.items() if _differ(ours, theirs.get(key))}
    elif against is not None:
        raise UserError("against needs results beside it")
    found = _find(services.world, dataset, split, building, search)
    keys = [key for key in found if key in verdicts] if results else list(found)
    if not results and (agent := services.scheduler.agent):
        shown = None if outcome or sort != "file" else [key[2] for key in keys[offset : offset + limit]]
        filters = {"dataset": dataset, "split": split, "building": building, "visitor": visitor}
        is_current = cache(services.world.has_version)
        verdicts = services.store.verdicts(shown, is_current, checkpoint_digest=agent.digest, **filters)
    if outcome:
        keys = [key for key in keys if _outcome(verdicts.get(key)) == outcome]
    if sort != "file":
        sign = -1 if sort == "worst" else 1
        errors_m = {key: verdict.error for key, verdict in verdicts.items() if verdict and verdict.error is not None}
        keys.sort(key=lambda key: (key not in errors_m, sign * errors_m.get(key, 0)))
    page = [EpisodeEntry(**_fields(key, found[key]), verdict=verdicts.get(key)) for key in keys[offset:][:limit]]
    of_runs = {entry.verdict.run_id: entry.verdict for entry in page if entry.verdict and entry.verdict.run_id}
    for run_id, progress_m in services.store.goal_progress_m(list(of_runs)).items():
        of_runs[run_id].progress = progress_m
    return EpisodePage(total=len(keys), episodes=page)


@router.get("/episodes/{dataset}/{split}/{id}")
def read_episode(dataset: DatasetName, split: Split, id: EpisodeId, world: WorldDep) -> EpisodeDetail:
    episode, rules = world.episode(dataset, split, id), get_dataset(dataset)
    destinations = list(rules.destinations(world.building(episode.building), episode))
    fields = _fields((dataset, split), episode)
    expert = expert_moves(world.building(episode.building), episode.path, destinations)
    return EpisodeDetail(**fields, expert=expert, destinations=destinations, success_radius=rules.success_radius_m)


@router.get("/episodes/{dataset}/{split}/{id}/attempts")
def list_attempts(
    dataset: DatasetName, split: Split, id: EpisodeId, services: ServicesDep, visitor: Visitor
) -> list[Attempt]:
    """The paths to compare: each results file's, then those of the latest runs that have ended."""
    services.world.episode(dataset, split, id)
    attempts = services.results.attempts(dataset, split, id)
    _, runs = services.store.page(0, RUNS_TO_COMPARE, dataset=dataset, split=split, episode=id, visitor=visitor)
    for run in (run for run in runs if run.ending):
        steps = services.store.steps(run.id, run.step_count)
        notes = [agent_of(run), *["guided"] * run.guided, *["continued"] * bool(run.inherited_steps)]
        notes += ["followed up"] * bool(run.follow_ups)
        name = f"{', '.join(notes)}, run {run.id[:6]}"
        attempts.append(Attempt(name=name, run_id=run.id, path=walked(run, steps), metrics=steps[-1].metrics))
    return attempts


def _find(
    world: World, dataset: DatasetName | None, split: str | None, building: str | None, search: str
) -> dict[Key, Episode]:
    splits = [(of, name) for of, name in world.splits if dataset in (None, of) and split in (None, name)]
    if (dataset and split) or not splits:
        splits = [(dataset or "demo", split or "val_unseen")]  # reading one that is absent says why
    elif split is None:
        splits = [key for key in splits if key in world.usual_splits and _is_whole(world, *key)] or splits
    if building is not None:
        world.building(building)
    wanted = Search(search)
    return {
        (*key, episode.id): episode
        for key in splits
        for episode in world.episodes(*key).values()
        if building in (None, episode.building)
        and (episode.scored or wanted.names(episode.id))
        and wanted.finds(episode.instruction, episode.id, *key)
    }


def _is_whole(world: World, dataset: DatasetName, split: str) -> bool:
    """A split that lacks a second file is left out of a list of several, as one that lacks its own is."""
    try:
        world.episodes(dataset, split)
    except NotFoundError:
        return False
    return True


def _differ(first: Verdict | None, second: Verdict | None) -> bool:
    return first is not None and second is not None and first.success != second.success


def _outcome(verdict: Verdict | None) -> str:
    return "none" if verdict is None else "success" if verdict.success else "failure"


def _fields(key: Key, episode: Episode) -> dict[str, Any]:
    pose = {"start": episode.start, "heading": episode.heading_rad}
    return asdict(episode) | pose | {"dataset": key[0], "split": key[1]}
