"""Resolves a step request to a stored answer, or to a turn for the agent, and caches runs between steps."""

import hashlib
from collections import OrderedDict
from dataclasses import dataclass
from functools import partial
from typing import Any

from evolvenav_backend import monitoring
from evolvenav_backend.changes import building_state, describe_changes
from evolvenav_backend.db.runs import RunStore
from evolvenav_backend.db.tables import Run
from evolvenav_backend.engine.scheduler import StepJob
from evolvenav_backend.live_world import LiveWorld
from evolvenav_backend.schemas.steps import StepAnswer, StepRequest
from evolvenav_model.checkpoints.locate import CheckpointId
from evolvenav_model.engine.driver import Driver, RunBatch
from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS, Episode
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
    warnings: list[str]


class RunCache:
    """The database holds each run. The KV caches that are kept here only save reading it again."""

    def __init__(self, driver: Driver, world: LiveWorld, store: RunStore, agent: CheckpointId, cache_bytes: int):
        self._driver, self._world, self._store, self._agent = driver, world, store, agent
        self._cache_bytes = cache_bytes
        self._kept: OrderedDict[str, tuple[Walk, RunBatch, int]] = OrderedDict()  # with its bytes, the oldest first

    def begin(self, job: StepJob, run: Run | None) -> Turn | StepAnswer:
        """A run has one agent and one version of its building. With others, its next step begins a branch."""
        wish = job.wish
        run = self._latest(run, wish.step) if run else self._new_run(job, _origin(self._world, wish))
        number = run.step_count if wish.step is None else wish.step
        is_stored = number < run.step_count
        if is_stored and not wish.branch:
            return self._store.steps(run.id, number + 1)[number]
        if run.ending and not is_stored:
            raise ConflictError(f"run {run.id} has ended, at step {run.step_count - 1}")
        if number > run.step_count:
            raise ConflictError(f"step {number} cannot be taken yet: the next step is {run.step_count}")
        copied: list[StepAnswer] = []
        warnings: list[str] = []
        if is_stored or not self._is_current(run):
            run, copied, warnings = self._branch(job, run, number)
        walk, batch = self._resume(run, copied)
        choice = (
            None
            if wish.choose is None
            else walk.candidate(walk.map.viewpoint if wish.choose == "stop" else wish.choose)
        )
        return Turn(job, run, copied, walk, batch, choice, warnings)

    def instruction(self, wish: StepRequest) -> str:
        if wish.run_id is None:
            return _origin(self._world, wish)["instruction"]
        kept = self._kept.get(wish.run_id)
        return kept[0].map.instruction if kept else self._store.run(wish.run_id).instruction

    def keep(self, turn: Turn) -> None:
        self._kept[turn.run.id] = (turn.walk, turn.batch, turn.batch.cached_bytes)
        while len(self._kept) > MAX_CACHED_RUNS or self.cached_bytes > self._cache_bytes:
            self._kept.popitem(last=False)

    @property
    def cached_bytes(self) -> int:
        return sum(size for _, _, size in self._kept.values())

    def _new_run(self, job: StepJob, origin: dict[str, Any]) -> Run:
        return Run(
            **origin,
            checkpoint=self._agent.name,
            checkpoint_digest=self._agent.digest,
            building_digest=self._world.digest(origin["building"]),
            visitor=job.visitor,
        )

    def _is_current(self, run: Run) -> bool:
        same_agent = run.checkpoint_digest == self._agent.digest
        return same_agent and self._world.has_version(run.building, run.building_digest)

    def _latest(self, run: Run, number: int | None) -> Run:
        """The branch that has gone on in the run's place, if the step lies in one. A retry then makes no second."""
        if run.ending or (number is not None and number < run.step_count) or self._is_current(run):
            return run
        successor = self._successor_id(run)
        return self._store.runs([successor]).get(successor, run)

    def _successor_id(self, run: Run) -> str:
        try:
            parts = f"{run.id} {run.step_count} {self._agent.digest} {self._world.digest(run.building)}"
        except UserError as error:
            raise ConflictError(f"run {run.id} cannot go on: {error}") from None
        return hashlib.sha256(parts.encode()).hexdigest()[:32]

    def _branch(self, job: StepJob, run: Run, number: int) -> tuple[Run, list[StepAnswer], list[str]]:
        """A new run, the steps before `number` as its own, and what differs from the first run."""
        successor_id, past = self._successor_id(run), self._store.steps(run.id, number)
        changes = describe_changes(run, building_state(self._world, run, past), self._agent)
        branch = self._new_run(job, run.model_dump(include=ORIGIN))
        branch.branched_from, branch.inherited_steps = run.id, number if changes else min(number, run.inherited_steps)
        if number == run.step_count:
            branch.id = successor_id
        copied = [answer.model_copy(update={"run_id": branch.id}) for answer in past]
        return branch, copied, [f"{change}, so the run goes on in a branch" for change in changes]

    def _resume(self, run: Run, copied: list[StepAnswer]) -> tuple[Walk, RunBatch]:
        kept = self._kept.pop(run.id, None)
        if kept and kept[0].map.step == run.step_count:  # another replica may have gone on
            kept[0].observe()
            return kept[:2]
        past = self._store.steps(run.id, run.step_count) if run.step_count else copied
        monitoring.REPLAYS.inc(bool(past))
        building = self._world.building(run.building)
        try:
            walk = _as_episode(self._world, run).begin(partial(self._driver.walk, building), run.max_steps)
            for answer in past:
                walk.take(walk.candidate(answer.action.viewpoint))
                if list(walk.map.chosen[-1].path) != answer.action.path:
                    raise UserError(f"step {answer.step} would take another way to {answer.action.viewpoint}")
        except UserError as error:
            if not (past or run.branched_from):
                raise
            raise ConflictError(f"the run cannot go on with this building and checkpoint: {error}") from None
        return walk, self._driver.batch([walk.map])


def _as_episode(world: World, run: Run) -> Episode:
    """How the run began. An episode that is a follow-up brings its earlier run."""
    earlier = None
    if run.dataset and run.split and run.episode:
        earlier = world.episode(run.dataset, run.split, run.episode).earlier
    return Episode(run.id, run.building, run.instruction, run.heading_rad, (run.start,), (), earlier=earlier)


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
