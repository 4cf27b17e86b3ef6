"""Tables of photos or links: CSV as spreadsheets save it, Excel's workbooks, and JSON."""

import csv
import io
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from evolvenav_world.errors import UserError
from evolvenav_world.importers.columns import is_header, units_in
from evolvenav_world.importers.rows import Table, as_text
from evolvenav_world.importers.shapes import as_shape, parse_json
from evolvenav_world.importers.source import MAX_TEXT_BYTES, Source
from evolvenav_world.importers.tour import MAX_LINKS

WORKBOOKS = (".xlsx", ".xlsm")
OTHER_WORKBOOKS = (".xls", ".ods", ".numbers")
SPREADSHEETS = (".csv", ".tsv", *WORKBOOKS, *OTHER_WORKBOOKS)
TABLES = (*SPREADSHEETS, ".txt", ".json")
MAX_ROWS, MAX_COLUMNS = 2 * MAX_LINKS, 256

Lines = Iterable[tuple[int, Sequence[Any]]]  # each with its number


def read_tables(file: Path, source: Source) -> list[Table]:
    """One for each sheet. A sheet with no header that is known has no rows."""
    suffix = file.suffix.lower()
    if suffix in OTHER_WORKBOOKS:
        raise UserError(f"{file} is a kind of workbook that is not read: save it as .xlsx or CSV")
    if suffix in WORKBOOKS:
        sheets = _sheets(source.check_size(file))
        return [_table(Table(file, f", sheet {name!r}"), "row", lines) for name, lines in sheets.items()]
    text = source.read_text(file)
    return [_json_table(file, parse_json(file, text)) if suffix == ".json" else _csv_table(file, text)]


def _sheets(file: Path) -> dict[str, Lines]:
    from openpyxl import load_workbook  # which is slow to import

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles, and what else it would not write back
    try:
        with file.open("rb") as stream:
            if sum(member.file_size for member in ZipFile(stream).infolist()) > MAX_TEXT_BYTES:
                raise ValueError(f"it unpacks to more than {MAX_TEXT_BYTES // 2**20} MiB, which is the limit")
            sheets = load_workbook(stream, read_only=True, data_only=True).worksheets
            return {sheet.title: list(_sheet_lines(sheet)) for sheet in sheets}
    except Exception as error:  # openpyxl has no exception of its own for a damaged file
        raise UserError(f"{file} cannot be read as a workbook: {error}") from None


def _sheet_lines(sheet: Any) -> Iterator[tuple[int, Sequence[Any]]]:
    sheet.reset_dimensions()  # many programs state them wrongly
    for number, cells in enumerate(sheet.iter_rows(values_only=True), 1):
        if cells.count(None) < len(cells):
            if any(cells[MAX_COLUMNS:]):
                raise ValueError(f"it has more than {MAX_COLUMNS} columns, which is the limit")
            yield number, cells[:MAX_COLUMNS]


def _csv_table(file: Path, text: str) -> Table:
    """The separator is the one that makes a header of some line."""
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
        table = Table(file, usual_mark="," if separator == ";" else ".")
        try:
            if _table(table, "line", ((reader.line_num, cells) for cells in reader)).rows:
                return table
        except csv.Error as error:
            raise UserError(f"{file}, line {reader.line_num} is malformed: {error}") from None
    return Table(file)


def _table(table: Table, line_word: str, lines: Lines) -> Table:
    """What stands above the header is a title. A later header begins another table, or repeats the first."""
    header: list[str] = []
    for number, cells in lines:
        texts, place = [as_text(cell) for cell in cells], f"{line_word} {number}"
        if is_header(texts) and (not header or not any(text[:1].isdigit() or "." in text for text in texts)):
            header = [text or f"column {index}" for index, text in enumerate(texts, 1)]
        elif header and not table.rows and (units := units_in(texts)):
            header = [
                f"{title} ({unit})" if unit else title for title, unit in zip_longest(header, units[: len(header)])
            ]
        elif header and any(texts):
            if line_word == "line" and any(texts[len(header) :]):
                raise UserError(
                    f"{table.file}, {place} has more cells than the header: "
                    "put quotes around a cell that holds the separator"
                )
            titled = enumerate(zip_longest(header, cells), 1)
            table.add(place, [(title or f"column {index}", cell) for index, (title, cell) in titled])
            _check_length(table, len(table.rows))
        elif any(texts):
            table.untitled_text = "\t".join(texts)
    return table


def _check_length(table: Table, rows: int) -> None:
    if rows > MAX_ROWS:
        raise UserError(f"{table.file} has more than {MAX_ROWS:,} rows, which is the limit")


def _json_table(file: Path, value: Any) -> Table:
    """A list of rows, an object of such lists, or an object of rows by photo."""
    table = Table(file)
    if isinstance(value, dict) and value and all(isinstance(row, dict) for row in value.values()):
        value = [{"id": key} | row for key, row in value.items()]
    elif isinstance(value, dict):
        lists = [rows for rows in value.values() if _has_rows(rows)]
        value = [row for rows in lists for row in rows]
    if _has_rows(value):
        _check_length(table, len(value))
        for number, row in enumerate(as_shape(file, value, list[dict[str, Any]]), 1):
            table.add(f"entry {number}", row.items())
    return table


def _has_rows(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(row, dict) and is_header(row) for row in value)
