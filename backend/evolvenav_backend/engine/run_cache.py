"""Resolves a step request to a stored answer, or to a turn for the agent, and caches runs between steps."""

from collections import OrderedDict
from dataclasses import dataclass
from typing import Any

from evolvenav_backend import monitoring
from evolvenav_backend.db.runs import RunStore
from evolvenav_backend.db.tables import Run
from evolvenav_backend.engine.scheduler import StepJob
from evolvenav_backend.schemas.steps import StepAnswer, StepRequest
from evolvenav_model.engine.driver import Driver, RunBatch
from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.env.run_map import Candidate
from evolvenav_world.env.walk import Walk
from evolvenav_world.errors import ConflictError, UserError
from evolvenav_world.world import World

MAX_CACHED_RUNS = 128
ORIGIN = {"building", "instruction", "start", "heading_rad", "max_steps", "dataset", "split", "episode"}


@dataclass(eq=False)
class Turn:
    job: StepJob
    run: Run
    copied: list[StepAnswer]  # a branch's earlier steps, which are stored with this one
    walk: Walk
    batch: RunBatch
    choice: Candidate | None


class RunCache:
    """The database holds each run. The KV caches that are kept here only save reading it again."""

    def __init__(self, driver: Driver, world: World, store: RunStore, checkpoint: str, cache_bytes: int):
        self._driver, self._world, self._store, self._checkpoint = driver, world, store, checkpoint
        self._cache_bytes = cache_bytes
        self._kept: OrderedDict[str, tuple[Walk, RunBatch, int]] = OrderedDict()  # with its bytes, the oldest first

    def begin(self, job: StepJob, run: Run | None) -> Turn | StepAnswer:
        wish, run = job.wish, run or self._new_run(job)
        number, copied = run.step_count if wish.step is None else wish.step, []
        if number < run.step_count:
            *past, stored = self._store.steps(run.id, number + 1)
            if not wish.branch:
                return stored
            run = Run(**run.model_dump(include=ORIGIN), checkpoint=self._checkpoint, visitor=job.visitor)
            copied = [answer.model_copy(update={"run_id": run.id}) for answer in past]
        elif run.ending:
            raise ConflictError(f"run {run.id} has ended, at step {run.step_count - 1}")
        elif number > run.step_count:
            raise ConflictError(f"step {number} cannot be taken yet: the next step is {run.step_count}")
        walk, batch = self._resume(run, copied)
        choice = (
            None
            if wish.choose is None
            else walk.candidate(walk.map.viewpoint if wish.choose == "stop" else wish.choose)
        )
        return Turn(job, run, copied, walk, batch, choice)

    def keep(self, turn: Turn) -> None:
        self._kept[turn.run.id] = (turn.walk, turn.batch, turn.batch.cached_bytes)
        while len(self._kept) > MAX_CACHED_RUNS or self.cached_bytes > self._cache_bytes:
            self._kept.popitem(last=False)

    @property
    def cached_bytes(self) -> int:
        return sum(size for _, _, size in self._kept.values())

    def _new_run(self, job: StepJob) -> Run:
        return Run(**_origin(self._world, job.wish), checkpoint=self._checkpoint, visitor=job.visitor)

    def _resume(self, run: Run, copied: list[StepAnswer]) -> tuple[Walk, RunBatch]:
        kept = self._kept.pop(run.id, None)
        if kept and kept[0].map.step == run.step_count:  # another replica may have gone on
            kept[0].observe()
            return kept[:2]
        past = self._store.steps(run.id, run.step_count) if run.step_count else copied
        monitoring.REPLAYS.inc(bool(past))
        building = self._world.building(run.building)
        walk = self._driver.walk(building, run.instruction, run.start, run.heading_rad, run.max_steps)
        try:
            for answer in past:
                walk.take(walk.candidate(answer.action.viewpoint))
        except UserError as error:
            raise ConflictError(f"run {run.id} cannot go on with this building and checkpoint: {error}") from None
        return walk, self._driver.batch([walk.map])


def _origin(world: World, wish: StepRequest) -> dict[str, Any]:
    if wish.dataset:
        assert wish.split is not None and wish.episode is not None
        episode = world.episode(wish.dataset, wish.split, wish.episode)
        building, text, start, heading_rad = episode.building, episode.instruction, episode.start, episode.heading_rad
    else:
        assert wish.building is not None and wish.instruction is not None
        building, text = wish.building, wish.instruction
        start, heading_rad = world.building(building).start(wish.start, wish.heading)
    place = {"building": building, "instruction": text, "start": start, "heading_rad": heading_rad}
    max_steps = get_dataset(wish.dataset).max_steps if wish.dataset else DEFAULT_MAX_STEPS
    return place | {"max_steps": max_steps} | wish.model_dump(include={"dataset", "split", "episode"})
