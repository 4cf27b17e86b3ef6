"""The database's tables. A change here needs a file in `migrations/versions`."""

import secrets
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import JSON, BigInteger, Column, DateTime, Index, String, TypeDecorator
from sqlmodel import Field, SQLModel

from evolvenav_backend.schemas.steps import Ending


class Moment(TypeDecorator[datetime]):
    """A time in UTC, also from SQLite, which keeps no zone."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Any) -> datetime | None:
        return value and value.replace(tzinfo=value.tzinfo or UTC).astimezone(UTC)


class Record(SQLModel):
    id: str = Field(default_factory=lambda: secrets.token_hex(16), primary_key=True)  # knowing it is the permission
    created_at: datetime = Field(default_factory=lambda: datetime.now(UTC), sa_type=Moment, index=True)


class RunRow(Record, table=True):
    __tablename__ = "run"
    __table_args__ = (Index("ix_run_episode", "episode", "dataset", "split"),)

    live: bool = False
    building: str  # empty in a live run
    instruction: str
    start: str
    heading_rad: float
    max_steps: int
    dataset: str | None = Field(None, sa_column=Column(String))
    split: str | None = None
    episode: str | None = None
    checkpoint: str | None = None  # a name to show, which need not be unique
    checkpoint_digest: str | None = None
    building_digest: str | None = None
    branched_from: str | None = None
    inherited_steps: int = (
        0  # its first steps, which another agent took, or which were taken before the building changed
    )
    visitor: str | None = Field(None, index=True)  # of a public server

    # A summary of the steps, so that a list of runs need not read them
    step_count: int = 0
    follow_ups: list[str] = Field(default_factory=list, sa_column=Column(JSON, nullable=False))
    visitor_bytes: int = Field(0, sa_type=BigInteger, index=True)  # how much of it a public server's visitors stored
    guided: bool = False
    ending: Ending | None = Field(None, sa_column=Column(String))
    success: bool | None = None
    error_m: float | None = None


class StepRow(SQLModel, table=True):
    __tablename__ = "step"

    run_id: str = Field(foreign_key="run.id", primary_key=True)
    number: int = Field(primary_key=True)
    answer: dict[str, Any] = Field(sa_column=Column(JSON, nullable=False))
    request_key: str | None = Field(None, index=True, unique=True)  # a digest of its call's idempotency key
    request_digest: str | None = None


class ObservationRow(SQLModel, table=True):
    """What a live run was shown before a step. A follow-up at a stop may have none of its own."""

    __tablename__ = "observation"

    run_id: str = Field(default="", foreign_key="run.id", primary_key=True)
    number: int = Field(default=0, primary_key=True)
    pose: dict[str, Any] = Field(sa_column=Column(JSON, nullable=False))
    captions: list[list[str]] = Field(sa_column=Column(JSON, nullable=False))
    size: int  # of the whole row, in bytes
    arrays: bytes  # an .npz file, by perception
    jpeg: bytes  # equirectangular, with heading 0 at its centre


class Revision(SQLModel, table=True):
    """Its one row counts the changes to scored runs."""

    id: str = Field(primary_key=True)
    number: int


class Results(Record, table=True):
    """A leaderboard file."""

    name: str
    dataset: str = Field(sa_column=Column(String, nullable=False))
    split: str
    episodes: int
    missing: int
    warnings: list[str] = Field(sa_column=Column(JSON, nullable=False))
    metrics: dict[str, float] | None = Field(sa_column=Column(JSON))


class Trajectory(SQLModel, table=True):
    results_id: str = Field(foreign_key="results.id", primary_key=True)
    episode: str = Field(primary_key=True)
    path: list[str] = Field(sa_column=Column(JSON, nullable=False))
    metrics: dict[str, float] | None = Field(sa_column=Column(JSON))


class Outdated(SQLModel, table=True):
    """A run or a leaderboard file whose scores have an earlier definition."""

    id: str = Field(primary_key=True)


class Probe(SQLModel, table=True):
    """The health check writes a row, and deletes it."""

    id: str = Field(primary_key=True)
    filler: bytes
