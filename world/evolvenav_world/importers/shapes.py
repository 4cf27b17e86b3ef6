"""Parsing JSON, and checking that a description has the shape that its format asks for."""

import re
from pathlib import Path
from typing import Any, TypeVar

import pyjson5
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from pydantic.alias_generators import to_camel

from evolvenav_world.errors import UserError
from evolvenav_world.files import first_problem
from evolvenav_world.importers.constants import Code

T = TypeVar("T")


class Camel(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel, allow_inf_nan=False, coerce_numbers_to_str=True)


def parse_json(path: Path, text: str) -> Any:
    """Comments, single quotes and trailing commas are allowed."""
    try:
        return pyjson5.decode(text)
    except pyjson5.Json5Exception as error:
        near = re.search(r"near (\d+)", message := error.message or "")
        line = f", line {text.count(chr(10), 0, int(near[1])) + 1}" if near else ""
        cause = re.sub(r" near \d+", "", message).replace("b'", "'")
        raise UserError(f"{path}{line} is malformed: {cause}") from None


def as_shape(path: Path, value: Any, shape: type[T]) -> T:
    try:
        return TypeAdapter(shape).validate_python(value)
    except ValidationError as error:
        problems = error.errors()
    if isinstance(code := problems[0]["input"], Code):
        raise UserError(f"{code}, and the tour needs its value: write that out")
    raise UserError(f"{path} is malformed: {first_problem(problems)}")
