"""Leaderboard files from any agent: finding their split, scoring them, and keeping them."""

from collections.abc import Sequence

from sqlalchemy import Engine, delete, insert
from sqlmodel import Session, col, select

from evolvenav_backend.db.tables import Results, Trajectory
from evolvenav_backend.schemas.episodes import Attempt, Verdict
from evolvenav_world.datasets.registry import DatasetName
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.evaluation.leaderboard import Paths, require_known, score_trajectory
from evolvenav_world.evaluation.metrics import Scores, mean_scores
from evolvenav_world.world import World


def score_file(world: World, name: str, paths: Paths) -> tuple[Results, dict[str, Scores | None]]:
    dataset, split = _split_of(world, paths)
    known = world.episodes(dataset, split)
    require_known(world, dataset, split, paths)
    scores = {id: score_trajectory(world, dataset, known[id], path) for id, path in paths.items()}
    counted = [row for id, row in scores.items() if row and known[id].scored]
    results = Results(
        name=name,
        dataset=dataset,
        split=split,
        episodes=len(paths),
        missing=sum(episode.scored and id not in paths for id, episode in known.items()),
        metrics=mean_scores(counted) if counted else None,
    )
    return results, scores


def _split_of(world: World, paths: Paths) -> tuple[DatasetName, str]:
    """CVDN's splits can share ids, so the starts decide between those that do."""

    def fit(key: tuple[DatasetName, str]) -> int:
        known = world.episodes(*key)
        return sum(1 + (known[id].start in path[:1]) for id, path in paths.items() if id in known)

    if not paths:
        raise UserError("it holds no results")
    if not fit(best := max(world.splits, key=fit)):
        raise UserError(f"no split at hand has its episodes, such as {next(iter(paths))!r}: R2R and CVDN need --data")
    return best


class ResultsStore:
    def __init__(self, engine: Engine):
        self._engine = engine

    def add(self, results: Results, paths: Paths, scores: dict[str, Scores | None]) -> None:
        rows = [{"results_id": results.id, "episode": id, "path": paths[id], "metrics": scores[id]} for id in paths]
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

    def verdicts(self, results: Results) -> dict[tuple[str, ...], Verdict | None]:
        """By dataset, split and episode."""
        query = select(Trajectory.episode, Trajectory.metrics).where(Trajectory.results_id == results.id)
        with Session(self._engine) as session:
            return {
                (results.dataset, results.split, id): Verdict(success=row["sr"] > 0, error=row["ne"]) if row else None
                for id, row in session.exec(query)
            }

    def attempts(self, dataset: DatasetName, split: str, episode: str) -> list[Attempt]:
        query = select(Results, Trajectory).join(Trajectory).order_by(col(Results.created_at).desc())
        query = query.where(Results.dataset == dataset, Results.split == split, Trajectory.episode == episode)
        with Session(self._engine) as session:
            return [
                Attempt(name=results.name, results_id=results.id, path=row.path, metrics=row.metrics)
                for results, row in session.exec(query)
            ]
