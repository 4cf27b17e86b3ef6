"""Mistakes that a user can put right. Each is shown as one line, with no traceback."""


class UserError(Exception):
    """The input is wrong, and the message says how."""


class NotFoundError(UserError):
    """The input names something that does not exist."""


class ConflictError(UserError):
    """The request does not fit the state that a run is in."""


class StorageError(UserError):
    """The input is right, but the disk is full or may not be written to."""
