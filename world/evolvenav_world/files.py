"""Reading and writing files, so that a bad one is named and none is left half-written."""

import errno
import os
import re
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar
from uuid import uuid4

from filelock import FileLock
from platformdirs import user_cache_path, user_data_path
from pydantic import TypeAdapter, ValidationError

from evolvenav_world.errors import NotFoundError, StorageError, UserError

T = TypeVar("T")
Stamp = tuple[tuple[int, ...], ...]
DISK_ERRORS = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS}
ACCESS_ERRORS = {errno.EACCES, errno.ENOTDIR}
SCRATCH_GRACE_S = 60  # a scratch folder that is younger may not have its lock yet
SCRATCH_FILE = re.compile(r"\..+\.[0-9a-f]{32}|\.tmp\w{6}")  # as `replacing` names one, and as safetensors does


def first_problem(errors: Sequence[Mapping[str, Any]]) -> str:
    """The first of pydantic's errors as one line, with its place in the input."""
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in errors[0]["loc"]).lstrip(".")
    message = errors[0]["msg"].removeprefix("Value error, ")
    return f"{place}: {message}" if place else message


def expand_home(path: str | os.PathLike[str]) -> str:
    """Expands a leading `~`. Unlike `Path.expanduser`, it keeps `./`, and does not raise for an unknown user."""
    return os.path.expanduser(path)  # noqa: PTH111


def user_root() -> Path:
    """The user's own data root, which imports go to by default."""
    return user_data_path("evolvenav")


def cache_folder() -> Path:
    """Where what is computed from panoramas is kept. All of Matterport3D is too much for many a home folder."""
    return Path(os.environ.get("EVOLVENAV_CACHE") or user_cache_path("evolvenav")).expanduser()


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise NotFoundError(f"{path} is missing") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text") from None


def read_json(path: Path, shape: type[T]) -> T:
    """A `.jsonl` file is read as the list of its lines."""
    text = read_text(path)
    if path.suffix.lower() == ".jsonl":
        text = "[" + ",\n".join(filter(str.strip, text.split("\n"))) + "]"
    try:
        return TypeAdapter(shape).validate_json(text)
    except ValidationError as error:
        raise UserError(f"{path} is malformed: {first_problem(error.errors())}") from None


def stamp(*paths: Path) -> Stamp:
    """A value that changes when one of the paths is written, replaced, made or removed."""
    return tuple(map(_state, paths))


def _state(path: Path) -> tuple[int, ...]:
    try:
        stat = path.stat()
    except OSError:
        return ()
    return stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns


def write_error(message: str, cause: OSError) -> UserError:
    return StorageError(message) if cause.errno in DISK_ERRORS | ACCESS_ERRORS else UserError(message)


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """A folder that goes with the block. Those that killed processes have left behind are removed first."""
    for folder in parent.glob(f"{prefix}*"):
        with suppress(OSError):  # it is in use, or is another user's
            if not folder.is_symlink() and time.time() - folder.stat().st_mtime > SCRATCH_GRACE_S:
                with FileLock(folder / "lock", blocking=False):
                    shutil.rmtree(folder)
    with TemporaryDirectory(prefix=prefix, dir=parent) as name, FileLock(Path(name, "lock"), thread_local=False):
        yield Path(name)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch file, which takes the place of `path` once the block has ended well."""
    if path.is_dir():
        raise UserError(f"{path} is a folder, and a file is needed")
    scratch = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
        mode = scratch.stat().st_mode
    except OSError as error:
        raise write_error(f"{path} cannot be written: {error.strerror}", error) from None
    try:
        yield scratch
        if scratch.stat().st_mode != mode:  # a library has put a private file of its own in the scratch file's place
            scratch.chmod(mode)
        scratch.replace(path)
    except OSError as error:
        if error.errno not in DISK_ERRORS:
            raise
        raise StorageError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        scratch.unlink(missing_ok=True)


def remove_scratch_files(folder: Path) -> None:
    """Removes what killed writers have left. The caller must know that no other process writes there."""
    for file in folder.glob(".*"):
        if SCRATCH_FILE.fullmatch(file.name) and file.is_file():
            file.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
