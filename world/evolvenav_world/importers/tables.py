"""Tables of photos or links, from CSV as spreadsheets save it, or from JSON."""

import csv
import io
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from evolvenav_world.errors import UserError
from evolvenav_world.importers.scripts import as_shape, parse_literal, read_description

# Each column's names, in lower case and without spaces or units.
COLUMNS = {
    "photo": ("photo", "file", "filename", "image", "panorama", "pano", "path"),
    "id": ("id", "viewpoint", "scene"),
    "name": ("name", "title", "label"),
    "x": ("x",), "y": ("y",), "z": ("z",), "position": ("position",),
    "heading": ("heading", "north"),
    "links": ("links", "neighbors", "neighbours"),
    "from": ("from", "source"), "to": ("to", "target"),
    "yaw": ("yaw",), "bearing": ("bearing",),
    "distance": ("distance", "length"),
}  # fmt: skip
LENGTH_UNITS = {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048}
ANGLE_UNITS = dict.fromkeys(("deg", "degrees", "°"), math.radians(1)) | {"rad": 1.0, "radians": 1.0}
ANGLES = ("heading", "yaw", "bearing")
COLUMN_OF = {name: column for column, names in COLUMNS.items() for name in names}
NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d{1,2})?)\s*(\D*)")


class Row(NamedTuple):
    place: str  # the file and the line, for messages
    cells: dict[str, Any]  # by column, without the empty ones
    units: dict[str, str]  # as the header gives them

    def text(self, column: str) -> str:
        return str(self.cells.get(column, "")).strip()

    def is_bare(self, column: str) -> bool:
        """Whether the cell is a number for which no unit is given."""
        return self.text(column)[-1:].isdigit() and not self.units[column]

    def number(self, column: str) -> float | None:
        """In metres or radians. No length here reaches a thousand, so a comma is a decimal mark."""
        if column not in self.cells:
            return None
        units, default = (ANGLE_UNITS, "deg") if column in ANGLES else (LENGTH_UNITS, "m")
        match = NUMBER.fullmatch(self.text(column).lower().replace("−", "-"))
        unit = match and (match[2] or self.units.get(column) or default)
        if not match or unit not in units:
            given = f"{self.text(column)!r} {self.units[column]}".strip()
            raise UserError(f"{self.place}: {column} is {given}, and not a number of {', '.join(units)}")
        return float(match[1].replace(",", ".")) * units[unit]


def read_rows(file: Path) -> list[Row]:
    """Empty if the file is no table of photos or links."""
    text = read_description(file)
    return _json_rows(file, parse_literal(file, text)) if file.suffix.lower() == ".json" else _csv_rows(file, text)


def _column(title: str) -> tuple[str | None, str]:
    """The column that a title such as `Heading (rad)` or `file_name` means, and its unit."""
    words = re.findall(r"[^\W_]+|°", title.lower())
    if len(words) > 1 and words[0] in COLUMN_OF and re.search(r"[(\[]", title):
        return COLUMN_OF[words[0]], words[-1]
    unit = words.pop() if len(words) > 1 and words[-1] in LENGTH_UNITS | ANGLE_UNITS else ""
    return COLUMN_OF.get("".join(words)), unit


def _is_header(titles: Iterable[str]) -> bool:
    columns = {_column(title)[0] for title in titles}
    return {"from", "to"} <= columns or bool(columns & {"photo", "id", "name"} and len(columns - {None}) > 1)


def make_row(place: str, cells: Iterable[tuple[str, Any]]) -> Row:
    row = Row(place, {}, {})
    for title, value in cells:
        column, unit = _column(title)
        if column and value is not None and str(value).strip():
            if column in row.cells:
                raise UserError(f"{place}: two columns give the {column}, and {title.strip()!r} is the second")
            row.cells[column], row.units[column] = value, unit
    return row


def _csv_rows(file: Path, text: str) -> list[Row]:
    """The separator is the one that makes a header of some line. What stands above that line is a title."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        try:
            if header := next(filter(_is_header, reader), None):
                rows = [
                    _csv_row(f"{file}, line {reader.line_num}", header, cells) for cells in reader if cells != header
                ]
                return [row for row in rows if row.cells]
        except csv.Error as error:
            raise UserError(f"{file}, line {reader.line_num} is malformed: {error}") from None
    return []


def _csv_row(place: str, header: list[str], cells: list[str]) -> Row:
    if "".join(cells[len(header) :]).strip():
        raise UserError(f"{place} has more cells than the header: put quotes around a cell that holds the separator")
    return make_row(place, zip(header, cells, strict=False))


def _json_rows(file: Path, value: Any) -> list[Row]:
    """A list of rows, an object of such lists, or an object of rows by photo."""
    if isinstance(value, dict) and value and all(isinstance(row, dict) for row in value.values()):
        value = [{"id": key} | row for key, row in value.items()]
    elif isinstance(value, dict):
        value = [row for rows in value.values() if isinstance(rows, list) for row in rows]
    if not isinstance(value, list) or not any(isinstance(row, dict) and _is_header(row) for row in value):
        return []
    rows = as_shape(file, value, list[dict[str, Any]])
    return [make_row(f"{file}, entry {number}", row.items()) for number, row in enumerate(rows, 1) if row]
