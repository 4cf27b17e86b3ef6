"""Reading the object that a script or a page spells out. It is parsed as data, and never run."""

import re
from pathlib import Path
from typing import Any, TypeVar

import pyjson5
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from evolvenav_world.errors import UserError
from evolvenav_world.files import first_problem, read_text

MAX_TEXT_BYTES = 16 * 2**20
T = TypeVar("T")


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, coerce_numbers_to_str=True)


def check_size(path: Path) -> None:
    if path.is_file() and path.stat().st_size > MAX_TEXT_BYTES:
        raise UserError(f"{path} is larger than {MAX_TEXT_BYTES // 2**20} MiB, which is the limit")


def read_description(path: Path) -> str:
    check_size(path)
    return read_text(path)


def parse_literal(path: Path, text: str, start: int = 0) -> Any:
    """The value that begins at `start`. Whatever follows it is ignored."""
    try:
        return pyjson5.decode(text[start:], some=True)
    except pyjson5.Json5Exception as error:
        near = re.search(r"near (\d+)", message := error.message or "")
        line = f", line {text.count(chr(10), 0, start + int(near[1])) + 1}" if near else ""
        cause = re.sub(r" near \d+", "", message).replace("b'", "'")
        raise UserError(f"{path}{line} is malformed, or is code and not plain data: {cause}") from None


def as_shape(path: Path, value: Any, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        raise UserError(f"{path} is malformed: {first_problem(error.errors())}") from None
