"""The status and the message that each kind of failure is answered with."""

import logging
import sqlite3

from sqlalchemy.exc import InternalError, OperationalError

from evolvenav_world.errors import ConflictError, NotFoundError, StorageError, UserError

log = logging.getLogger(__name__)


class BusyError(UserError):
    """The same request may succeed a moment later."""


class StalledError(UserError):
    """The client has stopped sending its request."""


DATABASE_ERRORS = (OperationalError, InternalError)  # PostgreSQL reports a read-only database as the second
STATUS_OF: dict[type, int] = {
    NotFoundError: 404,
    StalledError: 408,
    ConflictError: 409,
    BusyError: 429,
    StorageError: 507,
}


def explain(error: Exception) -> tuple[int, str]:
    """What is the server's fault is also logged."""
    if isinstance(error, UserError):
        return STATUS_OF.get(type(error), 422), str(error)
    if isinstance(error, DATABASE_ERRORS):
        log.error("the database failed: %s", error.orig)
        is_plain = isinstance(error.orig, sqlite3.Error)  # another driver's message may name a host and a user
        return 503, f"the database cannot be used: {error.orig if is_plain else 'the log says why'}"
    log.error("a request failed", exc_info=error)
    return 500, "the server failed, and its log says why"
