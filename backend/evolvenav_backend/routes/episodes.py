"""The episodes of the demo and of the benchmarks."""

from typing import Annotated

from fastapi import APIRouter, Query

from evolvenav_backend.dependencies import WorldDep
from evolvenav_backend.schemas import EpisodeAnswer, EpisodePage, SplitEntry
from evolvenav_world.episodes import Dataset, Episode

router = APIRouter(tags=["episodes"])


@router.get("/splits")
def list_splits(world: WorldDep) -> list[SplitEntry]:
    return [SplitEntry(dataset=dataset, split=split) for dataset, split in world.splits]


@router.get("/episodes")
def list_episodes(
    world: WorldDep,
    dataset: Dataset | None = None,
    split: str | None = None,
    building: str | None = None,
    search: Annotated[str, Query(description="An episode's id, or text in its instruction.", max_length=200)] = "",
    offset: Annotated[int, Query(ge=0)] = 0,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> EpisodePage:
    splits = [(of, name) for of, name in world.splits if dataset in (None, of) and split in (None, name)]
    if (dataset and split) or not splits:
        splits = [(dataset or "demo", split or "val_unseen")]  # reading one that is absent says why
    if building is not None:
        world.building(building)
    wanted = search.strip().casefold()
    found = [
        (*key, episode)
        for key in splits
        for episode in world.episodes(*key).values()
        if building in (None, episode.building)
        and (wanted == episode.id.casefold() or wanted in episode.instruction.casefold())
    ]
    return EpisodePage(total=len(found), episodes=[_answer(*row) for row in found[offset : offset + limit]])


@router.get("/episodes/{dataset}/{split}/{id}")
def read_episode(dataset: Dataset, split: str, id: str, world: WorldDep) -> EpisodeAnswer:
    return _answer(dataset, split, world.episode(dataset, split, id))


def _answer(dataset: Dataset, split: str, episode: Episode) -> EpisodeAnswer:
    return EpisodeAnswer(
        dataset=dataset, split=split, start=episode.start, heading=episode.heading_rad, **vars(episode)
    )
