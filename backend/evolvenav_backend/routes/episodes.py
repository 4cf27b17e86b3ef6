"""The episodes of the demo and of the benchmarks, and how agents fared in them."""

from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Path, Query

from evolvenav_backend.changes import agent_of, walked
from evolvenav_backend.dependencies import Limit, Offset, ServicesDep, Visitor, Words, WorldDep
from evolvenav_backend.episode_lists import (
    EpisodeKey,
    Marks,
    Order,
    OutcomeFilter,
    arrange,
    file_marks,
    find_episodes,
    run_marks,
)
from evolvenav_backend.schemas.common import Text
from evolvenav_backend.schemas.episodes import (
    Attempt,
    EpisodeDetail,
    EpisodeEntry,
    EpisodePage,
    EpisodeVerdict,
    SplitEntry,
)
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DatasetName, get_dataset
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.expert import expert_moves

router = APIRouter(tags=["episodes"])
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
    outcome: OutcomeFilter | None = None,
    sort: Annotated[Order, Query(description="By distance from the goal.")] = "file",
    offset: Offset = 0,
    limit: Limit = 50,
) -> EpisodePage:
    """An episode that is not scored is found by its id alone."""
    of_file = None
    if results is not None:
        file = services.results.get(results) if against is None else services.results.pair(results, against)[0]
        of_file, dataset, split = file_marks(services.results, results, against), file.dataset, file.split
    elif against is not None:
        raise UserError("against needs results beside it")

    def marks_of(episodes: tuple[str, ...] | None) -> Marks | None:
        if of_file or not (agent := services.scheduler.agent):
            return of_file
        filters = {"dataset": dataset, "split": split, "building": building, "visitor": visitor}
        return run_marks(services.world, services.store, episodes, checkpoint_digest=agent.digest, **filters)

    found = find_episodes(services.world, dataset, split, building, search)
    marks = marks_of(None) if outcome or sort != "file" else of_file
    keys = arrange(found, marks, outcome, sort)
    shown = keys[offset : offset + limit]
    marks = marks or marks_of(tuple(key[2] for key in shown))
    page = [EpisodeEntry(**_fields(key, found.episodes[key]), verdict=_verdict(marks, key)) for key in shown]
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


def _verdict(marks: Marks | None, key: EpisodeKey) -> EpisodeVerdict | None:
    mark = marks.by_episode.get(key) if marks else None
    return EpisodeVerdict(**mark._asdict()) if mark else None


def _fields(key: EpisodeKey, episode: Episode) -> dict[str, Any]:
    pose = {"start": episode.start, "heading": episode.heading_rad}
    return asdict(episode) | pose | {"dataset": key[0], "split": key[1]}
