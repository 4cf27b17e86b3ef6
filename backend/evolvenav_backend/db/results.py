"""Leaderboard files from any agent: finding their split, scoring them, and keeping them."""

from collections.abc import Sequence

from sqlalchemy import Engine, delete, insert
from sqlmodel import Session, col, select

from evolvenav_backend.db.tables import Results, Trajectory
from evolvenav_backend.schemas.episodes import Attempt, Mark
from evolvenav_world.datasets.registry import DatasetName
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.evaluation.leaderboard import Report, find_split, score_results
from evolvenav_world.evaluation.metrics import Scores
from evolvenav_world.evaluation.results import Paths, ResultFile
from evolvenav_world.world import World


def score_file(world: World, name: str, file: ResultFile) -> tuple[Results, Report]:
    dataset, split = find_split(world, file.paths)
    report = score_results(world, dataset, split, file, partial=True)
    row = Results(
        name=name,
        dataset=dataset,
        split=split,
        episodes=len(report.scores),
        missing=report.missing,
        metrics=report.metrics,
        warnings=list(report.warnings),
    )
    return row, report


class ResultsStore:
    def __init__(self, engine: Engine):
        self._engine = engine

    def add(self, results: Results, paths: Paths, scores: dict[str, Scores | None]) -> None:
        rows = [{"results_id": results.id, "episode": id, "path": paths[id], "metrics": scores[id]} for id in scores]
        with self._engine.begin() as connection:
            connection.execute(insert(Results), results.model_dump())
            connection.execute(insert(Trajectory), rows)

    def all(self) -> Sequence[Results]:
        with Session(self._engine) as session:
            return session.exec(select(Results).order_by(col(Results.created_at).desc())).all()

    def get(self, id: str) -> Results:
        with Session(self._engine) as session:
            if not (results := session.get(Results, id)):
                raise NotFoundError(f"there are no results {id!r}")
            return results

    def delete(self, results: Results) -> None:
        with self._engine.begin() as connection:
            connection.execute(delete(Trajectory).where(col(Trajectory.results_id) == results.id))
            connection.execute(delete(Results).where(col(Results.id) == results.id))

    def scores(self, results: Results) -> dict[str, Scores | None]:
        """By episode."""
        query = select(Trajectory.episode, Trajectory.metrics).where(Trajectory.results_id == results.id)
        with Session(self._engine) as session:
            return {id: dict(row) if row else None for id, row in session.exec(query)}

    def marks(self, results: Results) -> dict[tuple[str, ...], Mark | None]:
        """By dataset, split and episode."""
        return {(results.dataset, results.split, id): _mark(row) for id, row in self.scores(results).items()}

    def pair(self, id: str, other_id: str) -> tuple[Results, Results]:
        """Two files that can be compared."""
        first, second = self.get(id), self.get(other_id)
        if (first.dataset, first.split) != (second.dataset, second.split):
            splits = [f"{file.name} is for {file.dataset} {file.split}" for file in (first, second)]
            raise UserError(f"only files for one split can be compared: {', and '.join(splits)}")
        return first, second

    def attempts(self, dataset: DatasetName, split: str, episode: str) -> list[Attempt]:
        query = select(Results, Trajectory).join(Trajectory).order_by(col(Results.created_at).desc())
        query = query.where(Results.dataset == dataset, Results.split == split, Trajectory.episode == episode)
        with Session(self._engine) as session:
            return [
                Attempt(name=results.name, results_id=results.id, path=row.path, metrics=row.metrics)
                for results, row in session.exec(query)
            ]


def _mark(scores: Scores | None) -> Mark | None:
    return Mark(scores["sr"] > 0, scores["ne"], scores.get("gp"), None) if scores else None
