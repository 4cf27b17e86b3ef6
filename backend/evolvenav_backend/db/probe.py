"""Finds out whether the database can take a step, by writing as much as one."""

import secrets
import time
from threading import Lock

from sqlalchemy import Engine, delete, insert
from sqlmodel import col

from evolvenav_backend.db.tables import Probe
from evolvenav_backend.problems import DATABASE_ERRORS, explain

PROBE_BYTES = 64 << 10  # more than a step with the longest instruction
FRESH_S = 1.0  # anyone may ask, so an answer is given again for this long


class WriteProbe:
    def __init__(self, engine: Engine):
        self._engine, self._lock = engine, Lock()
        self._problem: str | None = None
        self._checked_s = -float("inf")

    def problem(self) -> str | None:
        """Why nothing can be stored, or None. While one caller waits for the database, others get the last answer."""
        if time.monotonic() - self._checked_s >= FRESH_S and self._lock.acquire(blocking=False):
            try:
                self._problem, self._checked_s = self._write(), time.monotonic()
            finally:
                self._lock.release()
        return self._problem

    def _write(self) -> str | None:
        id = secrets.token_hex(16)
        try:
            with self._engine.begin() as connection:
                connection.execute(insert(Probe), {"id": id, "filler": secrets.token_bytes(PROBE_BYTES)})
            with self._engine.begin() as connection:
                connection.execute(delete(Probe).where(col(Probe.id) == id))
        except DATABASE_ERRORS as error:
            return explain(error)[1]
        return None
