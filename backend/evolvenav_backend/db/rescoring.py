"""Scores again, from their stored paths, the runs and leaderboard files whose metrics had another definition."""

import logging

from sqlalchemy import Connection, Engine, delete, update
from sqlmodel import Session, col, select

from evolvenav_backend.changes import walked
from evolvenav_backend.db.runs import REVISE, RunStore
from evolvenav_backend.db.tables import Outdated, Results, RunRow, StepRow, Trajectory
from evolvenav_backend.problems import DATABASE_ERRORS
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.leaderboard import Report, score_results
from evolvenav_world.evaluation.results import Paths, ResultFile
from evolvenav_world.world import World

log = logging.getLogger(__name__)


def rescore_outdated(world: World, engine: Engine) -> None:
    """Each in a transaction of its own. What cannot be scored or written stays as it is, for a later start."""
    kept = []
    try:
        with Session(engine) as session:
            runs = session.exec(select(RunRow).join(Outdated, col(Outdated.id) == RunRow.id)).all()
            files = session.exec(select(Results).join(Outdated, col(Outdated.id) == Results.id)).all()
        records: list[RunRow | Results] = [*runs, *files]
        for record in records:
            try:
                if isinstance(record, RunRow):
                    _rescore_run(world, engine, record)
                else:
                    _rescore_file(world, engine, record)
            except UserError as error:
                kept.append(error)
    except DATABASE_ERRORS as error:
        log.warning("earlier scores stay as they are, since the database failed: %s", error.orig)
    if kept:
        log.warning("%d stored runs or leaderboard files keep their earlier scores: %s", len(kept), kept[0])


def _rescore_run(world: World, engine: Engine, run: RunRow) -> None:
    assert run.dataset and run.split and run.episode
    steps = RunStore(engine).steps(run.id, run.step_count)
    scores = _report(world, run.dataset, run.split, {run.episode: walked(run, steps)}).scores[run.episode]
    assert scores
    last = col(StepRow.run_id) == run.id, col(StepRow.number) == run.step_count - 1
    with engine.begin() as connection:
        if _claim(connection, run.id):
            summary = {"success": scores["sr"] > 0, "error_m": scores["ne"]}
            connection.execute(update(RunRow).filter_by(id=run.id, step_count=run.step_count).values(summary))
            if answer := connection.scalar(select(StepRow.answer).where(*last)):
                connection.execute(update(StepRow).where(*last).values(answer=answer | {"metrics": scores}))
            connection.execute(REVISE)


def _rescore_file(world: World, engine: Engine, results: Results) -> None:
    with Session(engine) as session:
        rows = session.exec(select(Trajectory).where(Trajectory.results_id == results.id))
        paths = {row.episode: row.path for row in rows if row.metrics}
    report = _report(world, results.dataset, results.split, paths) if paths else None
    with engine.begin() as connection:
        if _claim(connection, results.id) and report:
            for id, scores in report.scores.items():
                own = update(Trajectory).filter_by(results_id=results.id, episode=id)
                connection.execute(own.values(metrics=scores))
            connection.execute(update(Results).filter_by(id=results.id).values(metrics=report.metrics))


def _report(world: World, dataset: str, split: str, paths: Paths) -> Report:
    """Refused unless every path gets scores, so that no mean mixes two definitions or loses episodes."""
    report = score_results(world, dataset, split, ResultFile(paths), partial=True)
    if lost := [id for id in paths if not report.scores.get(id)]:
        raise UserError(f"{dataset} {split} no longer scores episode {lost[0]}")
    return report


def _claim(connection: Connection, id: str) -> bool:
    """False if another replica has done it. One that is at it makes this wait for its commit."""
    return connection.execute(delete(Outdated).filter_by(id=id)).rowcount > 0
