"""Opens a SQLite or PostgreSQL database, and brings its schema up to date."""

from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from platformdirs import user_data_path
from sqlalchemy import Engine, create_engine, event, make_url
from sqlalchemy.exc import SQLAlchemyError

from evolvenav_world.errors import UserError

# One replica migrates at a time, and a migration that is cut short leaves nothing behind.
MIGRATION_LOCKS = {"sqlite": "BEGIN IMMEDIATE", "postgresql": "SELECT pg_advisory_xact_lock(250601551)"}


def open_database(url: str | None = None, revision: str = "head") -> Engine:
    """By default, a SQLite file in the user's data folder."""
    try:
        engine = _connect(url or f"sqlite:///{user_data_path('evolvenav', ensure_exists=True) / 'runs.db'}")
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

    return engine
