"""Brings a run to the point where the agent can decide, and caches runs between steps."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from evolvenav_backend import monitoring
from evolvenav_backend.db.runs import Addition, RunStore
from evolvenav_backend.db.tables import ObservationRow, RunRow
from evolvenav_backend.engine.jobs import StepJob
from evolvenav_backend.engine.plans import StepPlan, origin
from evolvenav_backend.live.observations import as_panorama
from evolvenav_backend.schemas.steps import StepAnswer, StepRequest
from evolvenav_model.engine.driver import Driver, RunBatch
from evolvenav_model.policy import STOP
from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS, Episode
from evolvenav_world.env.live_walk import LiveWalk
from evolvenav_world.env.panorama import IMAGE
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.env.walk import Walk
from evolvenav_world.errors import ConflictError, NotFoundError, UserError
from evolvenav_world.world import World

MAX_CACHED_RUNS = 128


@dataclass(eq=False)
class ModelTurn:
    job: StepJob
    plan: StepPlan
    walk: Walk | LiveWalk
    batch: RunBatch
    choice: Candidate | None
    observations: list[ObservationRow]  # those that were read from the database

    def addition(self, answer: StepAnswer) -> Addition:
        job, run = self.job, self.plan.run
        copied = [each for each in self.observations if each.run_id != run.id]
        return Addition(run, [*self.plan.copied, answer], job.key, job.observation, copied, job.visitor is not None)


class Kept(NamedTuple):
    walk: Walk | LiveWalk
    batch: RunBatch
    step_count: int
    size: int  # in bytes


class RunCache:
    """The database holds each run. The KV caches that are kept here only save reading it again."""

    def __init__(self, driver: Driver, world: World, store: RunStore, cache_bytes: int):
        self._driver, self._world, self._store, self._cache_bytes = driver, world, store, cache_bytes
        self._kept: OrderedDict[str, Kept] = OrderedDict()  # the oldest first

    def begin(self, job: StepJob, plan: StepPlan) -> ModelTurn:
        kept = self._kept.pop(plan.run.id, None)
        if kept and kept.step_count != plan.run.step_count:  # another replica has gone on
            kept = None
        observations = self._observations(job, plan) if plan.run.live and not kept else []
        walk = kept.walk if kept else self._replay(job, plan, observations)
        stored = next((each for each in observations if each.number == plan.number), None)
        self._arrive(walk, job.observation or stored, plan.follow_up)
        batch = kept.batch if kept and not plan.follow_up else self._driver.batch([walk.map])
        name = job.wish.choose
        choice = None if name is None else walk.candidate(walk.map.viewpoint if name == STOP else name)
        return ModelTurn(job, plan, walk, batch, choice, observations)

    def instruction(self, wish: StepRequest) -> str:
        """The one that the step would follow."""
        if wish.instruction is not None:
            return wish.instruction
        if wish.run_id is None:
            return origin(self._world, wish)["instruction"]
        if kept := self._kept.get(wish.run_id):
            return kept.walk.map.instruction
        run = self._store.run(wish.run_id)
        return [run.instruction, *run.follow_ups][-1]

    def map_at(self, run: RunRow, steps: Sequence[StepAnswer]) -> RunMap:
        """Of a run in a stored building, as it was when the last of `steps` was to be decided."""
        walk = self._start(run, None)
        self._retrace(walk, steps[:-1], {})
        self._arrive(walk, None, steps[-1].follow_up)
        return walk.map

    def keep(self, turn: ModelTurn) -> None:
        size = turn.batch.cached_bytes + (turn.walk.held_bytes if isinstance(turn.walk, LiveWalk) else 0)
        self._kept[turn.plan.run.id] = Kept(turn.walk, turn.batch, turn.plan.number + 1, size)
        while len(self._kept) > MAX_CACHED_RUNS or self.cached_bytes > self._cache_bytes:
            self._kept.popitem(last=False)

    @property
    def cached_bytes(self) -> int:
        return sum(kept.size for kept in self._kept.values())

    def _observations(self, job: StepJob, plan: StepPlan) -> list[ObservationRow]:
        """A new branch has those of the run that it leaves. This step's own counts if the call brings none."""
        run, count = plan.run, plan.number + (job.observation is None)
        source = run.id if run.step_count else run.branched_from
        if not (source and count):
            return []
        if found := self._store.observations(source, count, *([] if IMAGE in self._driver.perceives else ["jpeg"])):
            return found
        raise NotFoundError(f"run {source} has been deleted")

    def _replay(self, job: StepJob, plan: StepPlan, observations: list[ObservationRow]) -> Walk | LiveWalk:
        """The walk as it was after its last stored move."""
        run, by_step = plan.run, {each.number: each for each in observations}
        past = self._store.steps(run.id, run.step_count) if run.step_count else plan.copied
        monitoring.REPLAYS.inc(bool(past))
        try:
            walk = self._start(run, by_step.get(0, job.observation))
            self._retrace(walk, past, by_step)
        except UserError as error:
            if not (past or run.branched_from):
                raise
            raise ConflictError(f"the run cannot go on with this building and checkpoint: {error}") from None
        return walk

    def _retrace(
        self, walk: Walk | LiveWalk, past: Sequence[StepAnswer], by_step: Mapping[int, ObservationRow]
    ) -> None:
        for answer in past:
            self._arrive(walk, by_step.get(answer.step), answer.follow_up)
            walk.map.take(walk.candidate(answer.action.viewpoint))
            if list(walk.map.chosen[-1].path) != answer.action.path:
                raise UserError(f"step {answer.step} would take another way to {answer.action.viewpoint}")

    def _start(self, run: RunRow, observation: ObservationRow | None) -> Walk | LiveWalk:
        driver, earlier = self._driver, None
        if observation:
            here = as_panorama(observation, driver.perceives)
            return LiveWalk(run.instruction, here, run.max_steps, driver.far_candidates)
        if run.dataset and run.split and run.episode:
            earlier = self._world.episode(run.dataset, run.split, run.episode).earlier
        episode = Episode(run.id, run.building, run.instruction, run.heading_rad, (run.start,), (), earlier=earlier)
        return episode.begin(partial(driver.walk, self._world.building(run.building)), run.max_steps)

    def _arrive(self, walk: Walk | LiveWalk, observation: ObservationRow | None, follow_up: str | None) -> None:
        if isinstance(walk, LiveWalk) and observation:
            walk.here = as_panorama(observation, self._driver.perceives)
        walk.observe()
        if follow_up:
            walk.follow_up(follow_up, DEFAULT_MAX_STEPS)
