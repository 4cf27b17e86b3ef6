"""Opens a SQLite or PostgreSQL database, and brings its schema up to date."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from typing import Any, Literal

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Engine, create_engine, event, make_url
from sqlalchemy.exc import SQLAlchemyError

from evolvenav_world.errors import UserError
from evolvenav_world.files import user_root

CHECKPOINT_S = 1.0

# One replica migrates at a time, and a migration that is cut short leaves nothing behind.
MIGRATION_LOCKS = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(250601551)"}


def open_database(url: str | None = None, revision: str = "head") -> Engine:
    """By default, a SQLite file in the user's data folder."""
    try:
        engine = _connect(url or _default_url())
        with engine.begin() as connection:
            if engine.name in MIGRATION_LOCKS:
                connection.exec_driver_sql(MIGRATION_LOCKS[engine.name])
            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(Path(__file__).parent / "migrations").replace("%", "%%"))
            command.upgrade(config, revision)
    except ImportError as error:
        raise UserError(f"the database needs a driver ({error}): the `postgres` extra has PostgreSQL's") from None
    except (SQLAlchemyError, CommandError) as error:
        raise UserError(f"the database cannot be opened: {str(error).splitlines()[0]}") from None
    return engine


@contextmanager
def checkpointing(engine: Engine) -> Iterator[None]:
    """Moves SQLite's write-ahead log into the database's file, every second and at the end, so that a copy is whole."""
    ended = Event()

    def repeat() -> None:
        while not ended.wait(CHECKPOINT_S):
            checkpoint(engine)

    (thread := Thread(target=repeat, name="checkpoints", daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        checkpoint(engine)
        engine.dispose()


def checkpoint(engine: Engine, mode: Literal["PASSIVE", "TRUNCATE"] = "PASSIVE") -> None:
    """A passive one delays no reader or writer. On a full disk the log keeps the steps, and the health check tells."""
    if engine.name == "sqlite":
        with suppress(SQLAlchemyError), engine.connect() as connection:
            connection.exec_driver_sql(f"PRAGMA wal_checkpoint({mode})").all()


def _default_url() -> str:
    try:
        user_root().mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(
            f"the data folder {user_root()} cannot be made: {error.strerror}. --database keeps runs elsewhere"
        ) from None
    return f"sqlite:///{user_root() / 'runs.db'}"


def _connect(address: str) -> Engine:
    url = make_url(address)
    if url.get_backend_name() != "sqlite":
        return create_engine(url, pool_pre_ping=True)
    if url.database in (None, "", ":memory:"):
        raise UserError("the database must be a file, such as sqlite:///runs.db")
    engine = create_engine(url, connect_args={"timeout": 30})

    @event.listens_for(engine, "connect")
    def configure(connection: Any, record: Any) -> None:
        connection.execute("PRAGMA journal_mode = WAL")  # a step then costs one flush, and no reader delays it
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")  # a deleted run's pictures are overwritten

    return engine
