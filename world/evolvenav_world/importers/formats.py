"""Finds the file that describes a source, and reads it as its format asks."""

from pathlib import Path

from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.importers.archive import inside
from evolvenav_world.importers.drafting import draft_of
from evolvenav_world.importers.marzipano import read_marzipano
from evolvenav_world.importers.pannellum import is_pannellum, read_pannellum
from evolvenav_world.importers.photos import read_photos
from evolvenav_world.importers.pictures import photo
from evolvenav_world.importers.scripts import MAX_TEXT_BYTES, check_size
from evolvenav_world.importers.tables import read_rows
from evolvenav_world.importers.tour import Draft, check_count

TABLES, SCRIPTS = (".csv", ".tsv", ".json"), (".json", ".js", ".html", ".htm")
HEADERS = "the columns photo, x and y, or from, to and yaw"
DEPTH = 3  # of folders that are searched: a zip of a Marzipano export has its data.js in the third


def read_source(source: Path) -> Draft:
    """A file is read alone. In a folder, the descriptions nearest to the top count."""
    top = source if source.is_dir() else source.parent
    levels = (sorted(top.glob("/".join(["[!.]*"] * depth))) for depth in range(1, DEPTH + 1))
    table = None
    for paths in levels if source.is_dir() else [[source]]:
        files = [inside(top, path) for path in paths if path.suffix.lower() in TABLES + SCRIPTS and path.is_file()]
        if draft := _read(files, top):
            return draft
        table = table or next((file for file in files if file.suffix.lower() in (".csv", ".tsv")), None)
    if table:
        raise UserError(f"{table} has no rows under a header with {HEADERS}")
    raise UserError(f"{source} holds nothing to import: no data.js, no Pannellum tour, and no table with {HEADERS}")


def _read(files: list[Path], top: Path) -> Draft | None:
    if found := [file for file in files if file.name == "building.json"]:
        return _read_building(_only(found).parent, top)
    if found := [file for file in files if _is_script(file) and is_pannellum(file.read_text("latin-1"))]:
        return draft_of(read_pannellum(_only(found), top))
    if found := [file for file in files if file.name == "data.js"]:
        return draft_of(read_marzipano(_only(found), top))
    tables = {file: rows for file in files if file.suffix.lower() in TABLES and (rows := read_rows(file))}
    if tables:
        _only(sorted({file.parent for file in tables}))
        return draft_of(read_photos(max(tables), [row for rows in tables.values() for row in rows], top))
    return None


def _is_script(file: Path) -> bool:
    return file.suffix.lower() in SCRIPTS and file.stat().st_size <= MAX_TEXT_BYTES


def _only(paths: list[Path]) -> Path:
    if len(paths) > 1:
        raise UserError(f"{paths[0]} and {paths[1]} each describe a building: import one of them")
    return paths[0]


def _read_building(folder: Path, top: Path) -> Draft:
    for name in ("building.json", "captions.json"):
        check_size(inside(top, folder / name))
    building = Building.from_folder(folder)
    check_count(folder / "building.json", len(building.positions))
    shown = building.positions if building.has_panoramas else {}
    pictures = {viewpoint: photo(inside(top, folder / "panoramas" / f"{viewpoint}.jpg")) for viewpoint in shown}
    return Draft(building.layout, pictures, building.store.read_captions())
