"""A table's rows. They keep track of the cells that are read, so that the others can be reported."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from evolvenav_world.errors import UserError
from evolvenav_world.importers.columns import ANGLE_UNITS, ANGLES, COORDINATES, LENGTH_UNITS, LENGTHS, meaning_of
from evolvenav_world.importers.numerals import Notation, Numeral

NUMBERS = ANGLES + COORDINATES + LENGTHS
HEMISPHERES = {"n": 1, "e": 1, "s": -1, "w": -1}


def as_text(cell: Any) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if cell is None else unicodedata.normalize("NFC", str(cell).strip())


@dataclass(eq=False)
class Cell:
    title: str
    value: Any
    is_read: bool = False


@dataclass(eq=False)
class Table:
    file: Path
    sheet: str = ""  # as it follows the file's name in a message
    usual_mark: str = "."
    rows: list["Row"] = field(default_factory=list)
    inner_rows: list["Row"] = field(default_factory=list)  # the positions and links that stand in a cell
    untitled_text: str = ""  # the last line that stands under no header

    @property
    def name(self) -> str:
        return self.file.name + self.sheet

    def add(self, place: str, cells: Iterable[tuple[str, Any]]) -> None:
        self.rows.append(Row(self, f"{self.file}{self.sheet}, {place}", cells))

    @cached_property
    def notation(self) -> Notation:
        cells = [(column, cell) for row in self.rows for column, cell in row.columns.items() if column in NUMBERS]
        numerals = [(column, numeral) for column, cell in cells if (numeral := Numeral.parse(cell.value))]
        lengths = [numeral for column, numeral in numerals if column in LENGTHS]
        return Notation.of(self.usual_mark, [numeral for _, numeral in numerals], lengths)

    def titles(self, is_read: bool) -> list[str]:
        """Of the columns with a cell that was read, or with one that was not."""
        cells = (cell for row in self.rows + self.inner_rows for cell in row.cells)
        return list(dict.fromkeys(cell.title for cell in cells if cell.is_read == is_read))


class Row:
    def __init__(self, table: Table, place: str, cells: Iterable[tuple[str, Any]]):
        """`place` is the file and the line, for messages."""
        titled = [Cell(title.strip(), value) for title, value in cells]
        meanings = [meaning_of(cell.title) for cell in titled]
        named = {meaning.column for meaning in meanings if not meaning.is_stand_in}
        self.table, self.place = table, place
        self.cells = [cell for cell in titled if as_text(cell.value)]
        self.columns: dict[str, Cell] = {}
        for cell in self.cells:
            column, _, is_stand_in = meaning_of(cell.title)
            if column is None or (is_stand_in and (column in named or column in self.columns)):
                continue
            if is_stand_in and column in ANGLES + LENGTHS and not Numeral.parse(cell.value):
                continue
            if column in self.columns:
                raise UserError(f"{place}: two columns give the {column}, and {cell.title!r} is the second")
            self.columns[column] = cell

    def inner(self, cells: Iterable[tuple[str, Any]]) -> "Row":
        self.table.inner_rows.append(row := Row(self.table, self.place, cells))
        return row

    def value(self, column: str) -> Any:
        if cell := self.columns.get(column):
            cell.is_read = True
        return cell and cell.value

    def text(self, column: str) -> str:
        return as_text(self.value(column))

    def peek(self, column: str) -> str:
        """The text, which does not count as read."""
        return as_text(self.columns[column].value) if column in self.columns else ""

    def unit(self, column: str) -> str:
        """As the cell or else the header gives it."""
        cell = self.columns[column]
        numeral = Numeral.parse(cell.value)
        return (numeral.unit if numeral else "") or meaning_of(cell.title).unit

    def number(self, column: str) -> float | None:
        """In metres or radians."""
        if column not in self.columns:
            return None
        units, default = (LENGTH_UNITS, "m") if column in LENGTHS else (ANGLE_UNITS, "deg")
        numeral, unit, sign = Numeral.parse(self.value(column)), self.unit(column), 1
        if column in COORDINATES and unit.lstrip("° ") in HEMISPHERES:
            unit, sign = "", HEMISPHERES[unit[-1]]
        if not numeral or (unit or default) not in units:
            given = f"{self.text(column)!r} {meaning_of(self.columns[column].title).unit}".strip()
            raise UserError(f"{self.place}: {column} is {given}, and not a number of {', '.join(units)}")
        scale = sign * units[unit or default]
        low, high = min(numeral.readings.values(), key=abs), max(numeral.readings.values(), key=abs)
        number = self.table.notation.length(numeral, scale < 0.1) if column in LENGTHS else low
        if number is None:
            raise UserError(
                f"{self.place}: {column} is {self.text(column)!r}, which may mean {low:g} or {high:g}: "
                "write it without a thousands separator, or with another number of decimals"
            )
        return number * scale
