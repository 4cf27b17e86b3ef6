"""Runs and their steps, in the database."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from sqlalchemy import Connection, Engine, bindparam, delete, func, insert, literal, update
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, select

from evolvenav_backend.db.database import checkpoint
from evolvenav_backend.db.tables import ObservationRow, Revision, RunRow, StepRow
from evolvenav_backend.schemas.steps import StepAnswer
from evolvenav_backend.search import WordSearch
from evolvenav_world.errors import ConflictError, NotFoundError

_RUNS = select(RunRow).where(col(RunRow.id).in_(bindparam("ids", expanding=True)))
_SUMMARISE = update(RunRow).where(col(RunRow.id) == bindparam("run_id"))
REVISE = update(Revision).values(number=Revision.number + 1)  # last in its transaction: all replicas share the row


class RequestKey(NamedTuple):
    """Digests of an idempotency key, and of the request that it came with."""

    name: str
    request_digest: str


class ScoredRun(NamedTuple):
    id: str
    dataset: str
    split: str
    episode: str
    building: str
    building_digest: str | None
    success: bool
    error_m: float | None


@dataclass(frozen=True)
class Addition:
    """A run as it was read or begun, and what follows. `key` and `observation` belong to the last answer."""

    run: RunRow
    answers: Sequence[StepAnswer]
    key: RequestKey | None
    observation: ObservationRow | None
    copied_observations: Sequence[ObservationRow]  # the first ones of the run that it branches from
    by_visitor: bool

    @cached_property
    def size(self) -> int:
        """About how many bytes it adds to the database."""
        rows = [*self.answers, *([] if self.run.step_count else [self.run])]
        observations = [*self.copied_observations, *([self.observation] if self.observation else [])]
        return sum(len(json.dumps(row.model_dump(mode="json"))) for row in rows) + sum(o.size for o in observations)


class RunStore:
    def __init__(self, engine: Engine):
        self._engine = engine

    def runs(self, ids: Collection[str]) -> dict[str, RunRow]:
        if not ids:
            return {}
        with self._engine.connect() as connection:
            return {row["id"]: RunRow(**row) for row in connection.execute(_RUNS, {"ids": list(ids)}).mappings()}

    def run(self, id: str) -> RunRow:
        return require_run(self.runs([id]), id)

    def steps(self, run_id: str, count: int) -> list[StepAnswer]:
        """A run's first steps. The count keeps out those that have been stored since the run was read."""
        query = (
            select(StepRow.answer).where(StepRow.run_id == run_id, StepRow.number < count).order_by(col(StepRow.number))
        )
        with Session(self._engine) as session:
            steps = [StepAnswer.model_validate(answer) for answer in session.exec(query)]
        if len(steps) < count:
            raise NotFoundError(f"run {run_id} has been deleted")
        return steps

    def answer_to(self, key: RequestKey) -> StepAnswer | None:
        """The step that an earlier call with this idempotency key made."""
        with Session(self._engine) as session:
            step = session.exec(select(StepRow).where(StepRow.request_key == key.name)).first()
        if step and step.request_digest != key.request_digest:
            raise ConflictError("that Idempotency-Key has been used for another request")
        return StepAnswer.model_validate(step.answer) if step else None

    def observations(self, run_id: str, count: int, *left_out: str) -> list[ObservationRow]:
        """Those of a live run's first steps. The columns that are `left_out` are not read, and are empty."""
        columns = [getattr(ObservationRow, name) for name in ObservationRow.model_fields if name not in left_out]
        query = select(*columns).where(ObservationRow.run_id == run_id, ObservationRow.number < count)
        with self._engine.connect() as connection:
            rows = connection.execute(query.order_by(col(ObservationRow.number))).mappings()
            empty: dict[str, Any] = dict.fromkeys(left_out, b"")
            return [ObservationRow(**empty, **row) for row in rows]

    def jpeg(self, observation: ObservationRow) -> bytes:
        query = select(ObservationRow.jpeg).filter_by(run_id=observation.run_id, number=observation.number)
        with Session(self._engine) as session:
            if (jpeg := session.exec(query).first()) is None:
                raise NotFoundError(f"run {observation.run_id} has been deleted")
        return jpeg

    def visitor_bytes(self) -> int:
        with Session(self._engine) as session:
            return int(session.exec(select(func.sum(RunRow.visitor_bytes))).one() or 0)

    def add(self, additions: Sequence[Addition]) -> bool:
        """All in one transaction. False, with none stored, if another process has taken a step or deleted a run."""
        additions = sorted(additions, key=lambda addition: addition.run.id)  # so that two replicas cannot deadlock
        try:
            with self._engine.begin() as connection:
                if begun := [each.run.model_dump() for each in additions if not each.run.step_count]:
                    connection.execute(insert(RunRow), begun)
                connection.execute(_SUMMARISE, list(map(_summary, additions)))
                connection.execute(insert(StepRow), [row for each in additions for row in _step_rows(each)])
                for addition in additions:
                    _add_observations(connection, addition)
                if any(each.run.success is not None or each.answers[-1].metrics for each in additions):
                    connection.execute(REVISE)
        except IntegrityError:
            return False
        return True

    def delete(self, run: RunRow) -> None:
        with self._engine.begin() as connection:
            connection.execute(select(RunRow.id).where(RunRow.id == run.id).with_for_update())
            connection.execute(delete(ObservationRow).where(col(ObservationRow.run_id) == run.id))
            connection.execute(delete(StepRow).where(col(StepRow.run_id) == run.id))
            connection.execute(delete(RunRow).where(col(RunRow.id) == run.id))
            connection.execute(REVISE)
        if run.live:
            checkpoint(self._engine, "TRUNCATE")  # SQLite's log would still hold the pictures

    def page(self, offset: int, limit: int, search: str = "", **equal: str | None) -> tuple[int, Sequence[RunRow]]:
        """How many runs match, and some of them, the latest first."""
        conditions = _matching(equal)
        order = col(RunRow.created_at).desc(), col(RunRow.id)
        with Session(self._engine) as session:
            if (wanted := WordSearch(search)).words:  # SQL folds the case of ASCII alone
                columns = map(col, (RunRow.instruction, RunRow.follow_ups, RunRow.id, RunRow.episode, RunRow.dataset))
                rows = session.connection().execute(select(*columns).where(*conditions).order_by(*order))
                found = [
                    row.id
                    for row in rows
                    if wanted.finds(" ".join([row.instruction, *row.follow_ups]), row.id, row.episode, row.dataset)
                ]
                query = select(RunRow).where(col(RunRow.id).in_(found[offset : offset + limit]))
                return len(found), session.exec(query.order_by(*order)).all()
            total = session.exec(select(func.count()).select_from(RunRow).where(*conditions)).one()
            query = select(RunRow).where(*conditions).order_by(*order)
            return total, session.exec(query.offset(offset).limit(limit)).all()

    def goal_progress_m(self, ids: Collection[str]) -> dict[str, float | None]:
        """Of those runs that have ended with scores."""
        query = select(RunRow.id, col(StepRow.answer)["metrics", "gp"].as_float()).join(StepRow)
        query = query.where(
            col(RunRow.id).in_(ids), col(RunRow.success).is_not(None), StepRow.number == RunRow.step_count - 1
        )
        with Session(self._engine) as session:
            return dict(session.exec(query).all())

    def scores_revision(self) -> int:
        """It changes whenever `scored_runs` may have."""
        with self._engine.connect() as connection:
            return connection.execute(select(Revision.number)).scalar_one()

    def scored_runs(self, episodes: Collection[str] | None, **equal: str | None) -> list[ScoredRun]:
        """Those that one agent finished by itself, the oldest first."""
        query = select(*(getattr(RunRow, name) for name in ScoredRun._fields)).where(*_matching(equal))
        query = query.where(col(RunRow.success).is_not(None), ~col(RunRow.guided), RunRow.inherited_steps == 0)
        if episodes is not None:
            query = query.where(col(RunRow.episode).in_(episodes))
        with self._engine.connect() as connection:
            return list(map(ScoredRun._make, connection.execute(query.order_by(col(RunRow.created_at)))))


def require_run(runs: dict[str, RunRow], id: str) -> RunRow:
    if id not in runs:
        raise NotFoundError(f"there is no run {id!r}")
    return runs[id]


def _matching(equal: dict[str, str | None]) -> list[Any]:
    return [getattr(RunRow, name) == value for name, value in equal.items() if value is not None]


def _step_rows(addition: Addition) -> Iterator[dict[str, Any]]:
    for answer in addition.answers:
        key = addition.key if answer is addition.answers[-1] else None
        yield {
            "run_id": addition.run.id,
            "number": answer.step,
            "answer": answer.model_dump(mode="json"),
            "request_key": key.name if key else None,
            "request_digest": key.request_digest if key else None,
        }


def _add_observations(connection: Connection, addition: Addition) -> None:
    if copied := addition.copied_observations:
        names = [name for name in ObservationRow.model_fields if name != "run_id"]
        source = select(literal(addition.run.id), *(getattr(ObservationRow, name) for name in names))
        source = source.where(ObservationRow.run_id == copied[0].run_id, ObservationRow.number <= copied[-1].number)
        connection.execute(insert(ObservationRow).from_select(["run_id", *names], source))
    if addition.observation:
        place = {"run_id": addition.run.id, "number": addition.answers[-1].step}
        connection.execute(insert(ObservationRow), addition.observation.model_dump() | place)


def _summary(addition: Addition) -> dict[str, Any]:
    run, answers, last = addition.run, addition.answers, addition.answers[-1]
    return {
        "run_id": run.id,
        "step_count": last.step + 1,
        "follow_ups": [*run.follow_ups, *(answer.follow_up for answer in answers if answer.follow_up)],
        "visitor_bytes": run.visitor_bytes + (addition.size if addition.by_visitor else 0),
        "guided": run.guided or any(answer.overridden for answer in answers),
        "ending": last.ending,
        "success": last.success,
        "error_m": last.metrics.get("ne") if last.metrics else None,
    }
