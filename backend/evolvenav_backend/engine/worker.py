"""Takes the next step of several runs in the same passes of the model."""

from collections.abc import Iterator, Sequence

from evolvenav_backend import monitoring
from evolvenav_backend.db.runs import Addition, RunStore, require_run
from evolvenav_backend.db.tables import RunRow
from evolvenav_backend.engine.answers import describe_move, describe_step
from evolvenav_backend.engine.jobs import AbandonedError, StepJob
from evolvenav_backend.engine.plans import Planner, StepPlan
from evolvenav_backend.engine.run_cache import ModelTurn, RunCache
from evolvenav_backend.live_world import LiveWorld
from evolvenav_backend.schemas.steps import StepAnswer, Token
from evolvenav_model.checkpoints.locate import CheckpointId
from evolvenav_model.engine.driver import Driver
from evolvenav_model.lesson import Tutor
from evolvenav_world.env.run_map import RunMap
from evolvenav_world.errors import ConflictError, StorageError, UserError
from evolvenav_world.views.features import ENCODER_WIDTHS
from evolvenav_world.views.store import WORDS

Result = tuple[StepJob, StepAnswer | Exception]
VISITOR_BYTES = 1 << 30


class ModelWorker:
    def __init__(
        self,
        driver: Driver,
        world: LiveWorld,
        store: RunStore,
        agent: CheckpointId,
        cache_bytes: int,
        visitor_bytes: int = VISITOR_BYTES,
        tutor: Tutor | None = None,
    ):
        self.agent, self.device, self.perceives = agent, driver.device, driver.perceives
        self.perception = next((name for name in driver.perceives if name in ENCODER_WIDTHS), WORDS)  # for uploads
        self._driver, self._world, self._store = driver, world, store
        self._planner, self._turns = Planner(world, store, agent), RunCache(driver, world, store, cache_bytes)
        self._visitor_bytes, self.tutor = visitor_bytes, tutor

    def plan(self, job: StepJob) -> StepPlan | StepAnswer:
        """For any thread: finds a refusal or a stored answer before a picture is read for nothing."""
        plan = self._planner.plan(job, None if job.wish.run_id is None else self._store.run(job.wish.run_id))
        if (
            isinstance(plan, StepPlan)
            and job.visitor is not None
            and self._store.visitor_bytes() >= self._visitor_bytes
        ):
            raise self._no_room()
        return plan

    def instruction_bytes(self, job: StepJob) -> int:
        return len(self._turns.instruction(job.wish).encode())

    def map_at(self, run: RunRow, steps: Sequence[StepAnswer]) -> RunMap:
        return self._turns.map_at(run, steps)

    def take(self, jobs: Sequence[StepJob]) -> Iterator[Result]:
        """An answer is stored before it is yielded. A job that is refused changes nothing, and harms no other."""
        runs, turns = self._store.runs([job.wish.run_id for job in jobs if job.wish.run_id]), []
        for job in jobs:
            try:
                plan = self._planner.plan(job, None if job.wish.run_id is None else require_run(runs, job.wish.run_id))
                begun = self._turns.begin(job, plan) if isinstance(plan, StepPlan) else plan
            except UserError as error:
                yield job, error
                continue
            if isinstance(begun, ModelTurn):
                turns.append(begun)
            else:
                job.emit_stored(begun)
                yield job, begun
        together = self._driver.batch_size > 1 and bool(turns)  # a policy's answer need not wait for others
        for group in [turns] if together else [[turn] for turn in turns]:
            yield from self._take_together(group)
        monitoring.CACHED_BYTES.set(self._turns.cached_bytes)

    def _take_together(self, turns: list[ModelTurn]) -> Iterator[Result]:
        try:
            with monitoring.MODEL_SECONDS.time():
                answers = self._compute(turns)
        except Exception as error:  # such as a fault in a policy, which fails its own step alone: find out whose it is
            for turn in turns:
                yield from [(turn.job, error)] if len(turns) == 1 or turn.job.abandoned else self.take([turn.job])
            return
        monitoring.BATCH_STEPS.observe(len(turns))
        additions = {t.job: t.addition(answer) for t, answer in zip(turns, answers, strict=True)}
        wanted = self._with_room({job: addition for job, addition in additions.items() if not job.abandoned})
        all_stored = bool(wanted) and self._store.add(list(wanted.values()))
        for turn, answer in zip(turns, answers, strict=True):
            if turn.job not in wanted:
                yield turn.job, AbandonedError() if turn.job.abandoned else self._no_room()
            elif all_stored or self._store.add([wanted[turn.job]]):
                yield turn.job, self._won(turn, answer)
            else:
                yield turn.job, self._lost(turn)

    def _with_room(self, additions: dict[StepJob, Addition]) -> dict[StepJob, Addition]:
        """Without the visitors' steps that would take them past their share of the disk."""
        if visitors := [job for job, addition in additions.items() if addition.by_visitor]:
            room = self._visitor_bytes - self._store.visitor_bytes()
            for job in visitors:
                if additions[job].size > room:
                    del additions[job]
                else:
                    room -= additions[job].size
        return additions

    def _no_room(self) -> StorageError:
        return StorageError(f"this server's visitors have used their {self._visitor_bytes >> 20:,} MiB of its disk")

    def _compute(self, turns: list[ModelTurn]) -> list[StepAnswer]:
        batch = self._driver.join([turn.batch for turn in turns])
        decisions = batch.step({turn.walk.map: turn.choice for turn in turns if turn.choice})
        moves, texts = list(map(describe_move, turns, decisions)), [""] * len(turns)
        for turn, move in zip(turns, moves, strict=True):
            turn.job.emit("action", move)
        for longer in batch.reason():
            if all(turn.job.abandoned for turn in turns):
                raise AbandonedError
            for turn, before, text in zip(turns, texts, longer, strict=True):
                if turn.job.streamed and text != before:
                    turn.job.emit("token", Token(text=text[len(before) :]))
            texts = longer
        for turn, own in zip(turns, batch.split(), strict=True):
            turn.batch = own
        return [describe_step(self._world, *step) for step in zip(turns, moves, texts, strict=True)]

    def _won(self, turn: ModelTurn, answer: StepAnswer) -> StepAnswer:
        monitoring.STEPS.inc()
        wish = turn.job.wish
        turn.job.taken = answer.step if turn.plan.run.id == wish.run_id or not wish.branch else None
        if not answer.done:
            self._turns.keep(turn)
        return answer

    def _lost(self, turn: ModelTurn) -> StepAnswer | UserError:
        """Another replica has stored the step first, and its answer stands."""
        job, plan = turn.job, turn.plan
        try:
            if job.key and (answer := self._store.answer_to(job.key)):
                return answer
            if job.wish.branch:
                return ConflictError(f"step {plan.number} has just been taken elsewhere: ask again")
            return self._planner.stored(job.wish, plan.run.id, plan.number)
        except UserError as error:
            return error
