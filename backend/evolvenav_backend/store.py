"""Runs and their steps, in any database that SQLAlchemy reaches."""

import secrets
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from platformdirs import user_data_path
from sqlalchemy import JSON, Column, DateTime, String
from sqlalchemy.exc import IntegrityError, SQLAlchemyError
from sqlmodel import Field, Session, SQLModel, col, create_engine, select

from evolvenav_backend.schemas import StepAnswer
from evolvenav_world.episodes import Dataset
from evolvenav_world.errors import NotFoundError, UserError


class Run(SQLModel, table=True):
    id: str = Field(default_factory=lambda: secrets.token_hex(16), primary_key=True)
    created_at: datetime = Field(
        default_factory=lambda: datetime.now(UTC), sa_column=Column(DateTime(timezone=True), nullable=False)
    )
    building: str
    instruction: str
    start: str
    heading_rad: float
    max_steps: int
    dataset: Dataset | None = Field(None, sa_column=Column(String))
    split: str | None = None
    episode: str | None = None


class Step(SQLModel, table=True):
    run_id: str = Field(foreign_key="run.id", primary_key=True)
    number: int = Field(primary_key=True)
    answer: dict[str, Any] = Field(sa_column=Column(JSON, nullable=False))


class Store:
    """By default, a SQLite file in the user's data folder. Opening a database brings its schema up to date."""

    def __init__(self, url: str | None = None):
        url = url or f"sqlite:///{user_data_path('evolvenav', ensure_exists=True) / 'runs.db'}"
        try:
            self.engine = create_engine(url)
            if self.engine.name == "sqlite" and self.engine.url.database in (None, "", ":memory:"):
                raise UserError("the database must be a file, such as sqlite:///runs.db")
            with self.engine.begin() as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
                command.upgrade(config, "head")
        except (SQLAlchemyError, CommandError, ImportError) as error:
            raise UserError(f"the database cannot be opened: {str(error).splitlines()[0]}") from None

    def load(self, run_id: str) -> tuple[Run, list[StepAnswer]]:
        with Session(self.engine) as session:
            if not (run := session.get(Run, run_id)):
                raise NotFoundError(f"there is no run {run_id!r}")
            steps = session.exec(select(Step).where(Step.run_id == run_id).order_by(col(Step.number)))
            return run, [StepAnswer.model_validate(step.answer) for step in steps]

    def add(self, run: Run, answer: StepAnswer) -> bool:
        """Stores a step, and with the first one its run. False if another process has stored that step already."""
        with Session(self.engine, expire_on_commit=False) as session:
            if answer.step == 0:
                session.add(run)
                session.flush()
            session.add(Step(run_id=run.id, number=answer.step, answer=answer.model_dump(mode="json")))
            try:
                session.commit()
            except IntegrityError:
                return False
        return True
