"""Runs and their steps, in the database."""

from collections.abc import Callable, Collection, Sequence
from typing import Any

from sqlalchemy import Engine, bindparam, delete, func, insert, update
from sqlalchemy.exc import IntegrityError
from sqlmodel import Session, col, select

from evolvenav_backend.db.tables import Run, Step
from evolvenav_backend.schemas.episodes import Verdict
from evolvenav_backend.schemas.steps import StepAnswer
from evolvenav_backend.search import Search
from evolvenav_world.errors import NotFoundError

Addition = tuple[Run, Sequence[StepAnswer]]  # a run as it was read or begun, and the steps that follow
_RUNS = select(Run).where(col(Run.id).in_(bindparam("ids", expanding=True)))
_SUMMARISE = update(Run).where(col(Run.id) == bindparam("run_id"))


class RunStore:
    def __init__(self, engine: Engine):
        self._engine = engine

    def runs(self, ids: Collection[str]) -> dict[str, Run]:
        if not ids:
            return {}
        with self._engine.connect() as connection:
            return {row["id"]: Run(**row) for row in connection.execute(_RUNS, {"ids": list(ids)}).mappings()}

    def run(self, id: str) -> Run:
        return require_run(self.runs([id]), id)

    def steps(self, run_id: str, count: int) -> list[StepAnswer]:
        """A run's first steps. The count keeps out those that have been stored since the run was read."""
        query = select(Step.answer).where(Step.run_id == run_id, Step.number < count).order_by(col(Step.number))
        with Session(self._engine) as session:
            steps = [StepAnswer.model_validate(answer) for answer in session.exec(query)]
        if len(steps) < count:
            raise NotFoundError(f"run {run_id} has been deleted")
        return steps

    def add(self, additions: Sequence[Addition]) -> bool:
        """All in one transaction. False, with none stored, if another process has taken a step or deleted a run."""
        additions = sorted(additions, key=lambda addition: addition[0].id)  # so that two replicas cannot deadlock
        steps = [
            {"run_id": run.id, "number": answer.step, "answer": answer.model_dump(mode="json")}
            for run, answers in additions
            for answer in answers
        ]
        try:
            with self._engine.begin() as connection:
                if begun := [run.model_dump() for run, _ in additions if not run.step_count]:
                    connection.execute(insert(Run), begun)
                connection.execute(_SUMMARISE, [_summary(*addition) for addition in additions])
                connection.execute(insert(Step), steps)
        except IntegrityError:
            return False
        return True

    def delete(self, run: Run) -> None:
        with self._engine.begin() as connection:
            connection.execute(select(Run.id).where(Run.id == run.id).with_for_update())
            connection.execute(delete(Step).where(col(Step.run_id) == run.id))
            connection.execute(delete(Run).where(col(Run.id) == run.id))

    def page(self, offset: int, limit: int, search: str = "", **equal: str | None) -> tuple[int, Sequence[Run]]:
        """How many runs match, and some of them, the latest first."""
        conditions = _matching(equal)
        order = col(Run.created_at).desc(), col(Run.id)
        with Session(self._engine) as session:
            if (wanted := Search(search)).words:  # SQL folds the case of ASCII alone
                columns = map(col, (Run.instruction, Run.id, Run.episode, Run.dataset))
                rows = session.connection().execute(select(*columns).where(*conditions).order_by(*order))
                found = [row.id for row in rows if wanted.finds(row.instruction, *row[1:])]
                query = select(Run).where(col(Run.id).in_(found[offset : offset + limit]))
                return len(found), session.exec(query.order_by(*order)).all()
            total = session.exec(select(func.count()).select_from(Run).where(*conditions)).one()
            query = select(Run).where(*conditions).order_by(*order)
            return total, session.exec(query.offset(offset).limit(limit)).all()

    def goal_progress_m(self, ids: Collection[str]) -> dict[str, float | None]:
        """Of those runs that have ended with scores."""
        query = select(Run.id, col(Step.answer)["metrics", "gp"].as_float()).join(Step)
        query = query.where(col(Run.id).in_(ids), col(Run.success).is_not(None), Step.number == Run.step_count - 1)
        with Session(self._engine) as session:
            return dict(session.exec(query).all())

    def verdicts(
        self, episodes: Collection[str] | None, is_current: Callable[[str, str], bool], **equal: str | None
    ) -> dict[tuple[str, ...], Verdict]:
        """By dataset, split and episode: the latest run that one agent finished by itself.

        `is_current` is asked about a run's building and that building's digest.
        """
        place = (Run.dataset, Run.split, Run.episode, Run.building, Run.building_digest)
        query = select(*map(col, (*place, Run.success, Run.error_m, Run.id))).where(*_matching(equal))
        query = query.where(col(Run.success).is_not(None), ~col(Run.guided), Run.inherited_steps == 0)
        if episodes is not None:
            query = query.where(col(Run.episode).in_(episodes))
        with self._engine.connect() as connection:
            latest = {
                (row.dataset, row.split, row.episode): row
                for row in connection.execute(query.order_by(col(Run.created_at))).all()
                if is_current(row.building, row.building_digest)
            }
        return {key: Verdict(success=row.success, error=row.error_m, run_id=row.id) for key, row in latest.items()}


def require_run(runs: dict[str, Run], id: str) -> Run:
    if id not in runs:
        raise NotFoundError(f"there is no run {id!r}")
    return runs[id]


def _matching(equal: dict[str, str | None]) -> list[Any]:
    return [getattr(Run, name) == value for name, value in equal.items() if value is not None]


def _summary(run: Run, answers: Sequence[StepAnswer]) -> dict[str, Any]:
    last = answers[-1]
    return {
        "run_id": run.id,
        "step_count": last.step + 1,
        "guided": run.guided or any(answer.overridden for answer in answers),
        "ending": last.ending,
        "success": last.success,
        "error_m": last.metrics.get("ne") if last.metrics else None,
    }
