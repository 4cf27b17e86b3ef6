"""Resolves a step request to a stored answer, or to the plan of a new step. Any thread may ask."""

import hashlib
from dataclasses import dataclass, field
from typing import Any

from evolvenav_backend.changes import building_state, describe_changes
from evolvenav_backend.db.runs import RunStore
from evolvenav_backend.db.tables import RunRow
from evolvenav_backend.engine.jobs import StepJob
from evolvenav_backend.live_world import LiveWorld
from evolvenav_backend.schemas.common import LIMITS
from evolvenav_backend.schemas.steps import StepAnswer, StepRequest
from evolvenav_model.checkpoints.locate import CheckpointId
from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.env.run_map import check_instruction
from evolvenav_world.errors import ConflictError, UserError
from evolvenav_world.world import World

ORIGIN = {"live", "building", "instruction", "start", "heading_rad", "max_steps", "dataset", "split", "episode"}


@dataclass
class StepPlan:
    run: RunRow
    number: int
    follow_up: str | None
    copied: list[StepAnswer] = field(default_factory=list)  # a branch's earlier steps, which are stored with this one
    warnings: list[str] = field(default_factory=list)

    @property
    def follow_up_count(self) -> int:
        """Of the run, with this step."""
        return len(self.run.follow_ups) + sum(bool(each.follow_up) for each in self.copied) + bool(self.follow_up)


class Planner:
    def __init__(self, world: LiveWorld, store: RunStore, agent: CheckpointId):
        self._world, self._store, self._agent = world, store, agent

    def plan(self, job: StepJob, run: RunRow | None) -> StepPlan | StepAnswer:
        """A run has one agent and one version of its building. With others, its next step begins a branch."""
        wish = job.wish
        if job.key and (answer := self._store.answer_to(job.key)):
            return answer
        if wish.instruction is not None:
            check_instruction(wish.instruction)
        if run and wish.observation and not run.live:
            raise ConflictError(f"run {run.id} walks the stored building {run.building}, and takes no observation")
        run = self._latest(run, wish.step) if run else self._new_run(job, origin(self._world, wish))
        plan = StepPlan(run, run.step_count if wish.step is None else wish.step, wish.follow_up)
        is_stored = plan.number < run.step_count
        if is_stored and not wish.branch:
            return self.stored(wish, run.id, plan.number)
        if is_stored:
            plan.follow_up = plan.follow_up or self._store.steps(run.id, plan.number + 1)[-1].follow_up
        else:
            _check_next(wish, plan)
        if is_stored or not self._is_current(run):
            self._branch(job, plan)
        if plan.follow_up_count > LIMITS.follow_ups:
            raise ConflictError(f"a run may have {LIMITS.follow_ups} follow-ups at most: begin another")
        return plan

    def stored(self, wish: StepRequest, run_id: str, number: int) -> StepAnswer:
        answer = self._store.steps(run_id, number + 1)[number]
        if not wish.is_answered_by(answer):
            raise ConflictError(f"step {number} has been taken already, with another instruction or at another place")
        return answer

    def _new_run(self, job: StepJob, origin: dict[str, Any]) -> RunRow:
        return RunRow(
            **origin,
            checkpoint=self._agent.name,
            checkpoint_digest=self._agent.digest,
            building_digest=None if origin["live"] else self._world.digest(origin["building"]),
            visitor=job.visitor,
        )

    def _is_current(self, run: RunRow) -> bool:
        same_agent = run.checkpoint_digest == self._agent.digest
        return same_agent and (run.live or self._world.has_version(run.building, run.building_digest))

    def _latest(self, run: RunRow, number: int | None) -> RunRow:
        """The branch that has gone on in the run's place, if the step lies in one. A retry then makes no second."""
        if (number is not None and number < run.step_count) or self._is_current(run):
            return run
        successor = self._successor_id(run)
        return self._store.runs([successor]).get(successor, run)

    def _successor_id(self, run: RunRow) -> str:
        try:
            building_digest = "" if run.live else self._world.digest(run.building)
        except UserError as error:
            raise ConflictError(f"run {run.id} cannot go on: {error}") from None
        parts = f"{run.id} {run.step_count} {self._agent.digest} {building_digest}"
        return hashlib.sha256(parts.encode()).hexdigest()[:32]

    def _branch(self, job: StepJob, plan: StepPlan) -> None:
        """Moves the plan to a new run, which has the earlier steps as its own."""
        run, number = plan.run, plan.number
        successor_id, past = self._successor_id(run), self._store.steps(run.id, number)
        changes = describe_changes(run, building_state(self._world, run, past), self._agent)
        plan.run = branch = self._new_run(job, run.model_dump(include=ORIGIN))
        branch.branched_from, branch.inherited_steps = run.id, number if changes else min(number, run.inherited_steps)
        if number == run.step_count:
            branch.id = successor_id
        plan.copied = [answer.model_copy(update={"run_id": branch.id}) for answer in past]
        plan.warnings = [f"{change}, so the run goes on in a branch" for change in changes]


def _check_next(wish: StepRequest, plan: StepPlan) -> None:
    run = plan.run
    if run.ending and not plan.follow_up:
        raise ConflictError(f"run {run.id} has ended, at step {run.step_count - 1}: a new instruction continues it")
    if plan.number > run.step_count:
        raise ConflictError(f"step {plan.number} cannot be taken yet: the next step is {run.step_count}")
    if run.live and not wish.observation and run.ending not in ("stopped", "gave_up"):
        raise ConflictError(f"run {run.id} is live and has been sent on: it needs the observation from where it is now")


def origin(world: World, wish: StepRequest) -> dict[str, Any]:
    """The fields of the run that a first call begins."""
    if wish.dataset:
        assert wish.split is not None and wish.episode is not None
        episode = world.episode(wish.dataset, wish.split, wish.episode)
        building, text, start, heading_rad = episode.building, episode.instruction, episode.start, episode.heading_rad
    elif seen := wish.observation:
        assert wish.instruction is not None
        building, text, start, heading_rad = "", wish.instruction, seen.viewpoint, seen.heading
    else:
        assert wish.building is not None and wish.instruction is not None
        building, text = wish.building, wish.instruction
        start, heading_rad = world.building(building).start(wish.start, wish.heading)
    place = {"live": bool(wish.observation), "building": building, "start": start, "heading_rad": heading_rad}
    max_steps = get_dataset(wish.dataset).max_steps if wish.dataset else DEFAULT_MAX_STEPS
    return (
        place | {"instruction": text, "max_steps": max_steps} | wish.model_dump(include={"dataset", "split", "episode"})
    )
