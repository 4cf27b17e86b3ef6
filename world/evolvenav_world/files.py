"""Reading and writing files, so that a bad one is named and none is left half-written."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from platformdirs import user_cache_path, user_data_path
from pydantic import TypeAdapter, ValidationError

from evolvenav_world.errors import NotFoundError, UserError

T = TypeVar("T")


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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch file, which takes the place of `path` once the block has ended well."""
    if path.is_dir():
        raise UserError(f"{path} is a folder, and a file is needed")
    scratch = path.with_name(f".{path.name}.{uuid4().hex}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
    except OSError as error:
        raise UserError(f"{path} cannot be written: {error.strerror}") from None
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
