"""Reading result files, as the leaderboards take them and as other projects write them."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import AliasChoices, BaseModel, Field, ValidationError, field_validator

from evolvenav_world.errors import UserError
from evolvenav_world.files import first_problem, read_json, read_text

Paths = Mapping[str, Sequence[str]]  # the viewpoints walked, by episode id
MAX_TRAJECTORY = 10_000  # entries, and viewpoints


class ResultFile(NamedTuple):
    paths: Paths
    warnings: tuple[str, ...] = ()


class ResultRow(BaseModel, coerce_numbers_to_str=True):
    instr_id: Annotated[str | None, Field(validation_alias=AliasChoices("inst_idx", "instr_id"))] = None
    path: Annotated[list[str], Field(validation_alias="trajectory")]

    @field_validator("path", mode="before")
    @classmethod
    def viewpoints(cls, trajectory: Any) -> list[str]:
        """An entry is a viewpoint, [viewpoint, heading, elevation], or the viewpoints that one decision passed."""
        if not isinstance(trajectory, list):
            raise ValueError("a trajectory is a list")
        passed: list[str] = []
        for number, entry in enumerate(trajectory):
            items = entry if isinstance(entry, list) else [entry]
            if (items and not isinstance(items[0], str)) or any(isinstance(item, list | dict) for item in items):
                raise ValueError(
                    f"entry {number} is not a viewpoint's id in quotes, or a flat list that begins with one"
                )
            passed += [item for item in items if isinstance(item, str)]
            if max(number + 1, len(passed)) > MAX_TRAJECTORY:
                raise ValueError(f"it has more than {MAX_TRAJECTORY:,} entries, which is the limit")
        return [viewpoint for viewpoint, _ in groupby(passed)]  # turning on the spot is no move


def read_results(file: Path, max_values: int | None = None) -> ResultFile:
    """The file holds a list of rows, or an object with a row or a trajectory for each episode id.

    `max_values` bounds the memory and time that parsing takes. Values and lists are counted by their punctuation.
    """
    if max_values and sum(map(read_text(file).count, ",[{")) > max_values:
        raise UserError(
            f"{file} holds more than {max_values:,} values, which is the limit here: `evolvenav score` takes more"
        )
    content: Any = read_json(file, object)
    if not isinstance(content, list | dict):
        raise UserError(f"{file} is malformed: it is neither a list of results, nor an object of results by id")
    paths: dict[str, list[str]] = {}
    for key, value in content.items() if isinstance(content, dict) else enumerate(content):
        try:
            paths.setdefault(*_read_row(key, value))
        except UserError as error:
            raise UserError(f"{file} is malformed: [{key!r}]: {error}") from None
    if repeats := len(content) - len(paths):
        return ResultFile(paths, (f"{repeats} of the rows repeat an episode: the first of each counts",))
    return ResultFile(paths)


def _read_row(key: str | int, value: Any) -> tuple[str, list[str]]:
    """`key` is the row's id in an object, or its index in a list."""
    is_keyed = isinstance(key, str)
    if is_keyed and isinstance(value, list):
        value = {"trajectory": value}
    if not isinstance(value, dict):
        raise UserError("a result is an object with 'instr_id' and 'trajectory'")
    try:
        row = ResultRow.model_validate(value)
    except ValidationError as error:
        raise UserError(first_problem(error.errors())) from None
    if row.instr_id is None and not is_keyed:
        raise UserError("it has neither 'instr_id' nor 'inst_idx'")
    return row.instr_id or str(key), row.path
