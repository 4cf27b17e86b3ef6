"""Equirectangular photos, with tables that give their positions, their links or both."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from evolvenav_world.errors import UserError
from evolvenav_world.importers.archive import inside
from evolvenav_world.importers.pictures import photo
from evolvenav_world.importers.placing import CAMERA_HEIGHT_M
from evolvenav_world.importers.tables import Row, make_row
from evolvenav_world.importers.tour import Hotspot, Scene, Tour, check_count
from evolvenav_world.layout import Position

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name.strip()).casefold().replace("\\", "/").removeprefix("./")


class Album:
    """The photos beside a table, or one folder down. A cell may name one with or without its folder and suffix."""

    def __init__(self, folder: Path, top: Path):
        self._folder, self._top = folder, top
        self._files: dict[str, set[Path]] = defaultdict(set)
        self.scenes: dict[str, Scene] = {}
        self._ids: dict[Path, str] = {}
        self._aliases: dict[str, set[Path]] = defaultdict(set)
        for path in (*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")):
            if path.suffix.lower() in PHOTO_SUFFIXES:
                relative = path.relative_to(folder)
                for name in (relative.as_posix(), relative.with_suffix("").as_posix(), path.name, path.stem):
                    self._files[_key(name)].add(path)

    def add(self, row: Row) -> str:
        """The scene of a row that describes a photo."""
        path = self._find(row, row.text("photo") or row.text("id") or row.text("name"))
        if path in self._ids:
            raise UserError(f"{row.place}: {path.name} is listed a second time")
        for alias in filter(None, (row.text("id"), row.text("name"))):
            self._aliases[_key(alias)].add(path)
        id = row.text("id")
        return self._new(row, path, id if id and _key(id) not in self._files else path.stem)

    def id_of(self, row: Row, name: str) -> str:
        """The scene that a link names."""
        known = self._aliases.get(_key(name), set())
        path = min(known) if len(known) == 1 and _key(name) not in self._files else self._find(row, name)
        return self._ids.get(path) or self._new(row, path, path.stem)

    def _new(self, row: Row, path: Path, id: str) -> str:
        id = unicodedata.normalize("NFC", id)
        if id in self.scenes:
            raise UserError(f"{row.place}: a second photo has the id {id!r}")
        self._ids[path], self.scenes[id] = id, Scene("", photo(inside(self._top, path)))
        return id

    def _find(self, row: Row, name: str) -> Path:
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise UserError(f"{row.place}: {name!r} leaves the folder {self._folder}")
        found = self._files.get(_key(name), set())
        found = {path for path in found if path.parent == self._folder} or found
        if not found:
            raise UserError(f"{row.place}: there is no photo {name!r} in {self._folder}")
        if len(found) > 1:
            raise UserError(f"{row.place}: {name!r} may mean {min(found)} or {max(found)}")
        return min(found)


def read_photos(file: Path, rows: list[Row], top: Path) -> Tour:
    """`rows` are those of all tables beside `file`. A row with `from` or `to` is a link, and any other is a photo."""
    album = Album(file.parent, top)
    links = [row for row in rows if row.cells.keys() & {"from", "to"}]
    listed = {album.add(row): row for row in rows if not row.cells.keys() & {"from", "to"}}
    for id, row in listed.items():
        scene = album.scenes[id]
        scene.name, scene.position = row.text("name"), _position(row)
        scene.heading_rad = _one_angle(row)
        links += _listed_links(row)
    for row in links:
        here = album.id_of(row, row.text("from"))
        album.scenes[here].hotspots.append(_hotspot(album.id_of(row, row.text("to")), row, album.scenes[here]))
    check_count(file, len(album.scenes))
    unplaced = [id for id, scene in album.scenes.items() if not scene.position]
    if 0 < len(unplaced) < len(album.scenes):
        raise UserError(f"{file} gives no position for {unplaced[0]!r}: give one for every photo, or for none")
    return Tour(file, "", album.scenes)


def _one_angle(row: Row) -> float | None:
    """Which way a photo's centre faces goes by several names."""
    return next((row.number(column) for column in ("heading", "bearing", "yaw") if column in row.cells), None)


def _position(row: Row) -> Position | None:
    if isinstance(given := row.cells.get("position"), list | dict):
        row = make_row(row.place, given.items() if isinstance(given, dict) else zip("xyz", given, strict=False))
    x, y, z = map(row.number, "xyz")
    if x is None and y is None:
        return None
    if x is None or y is None:
        raise UserError(f"{row.place}: a position needs both x and y")
    return x, y, CAMERA_HEIGHT_M if z is None else z


def _listed_links(row: Row) -> list[Row]:
    """A photo's `links`: names between commas, semicolons or bars, or in JSON a list of names or of link rows."""
    links = row.cells.get("links", [])
    links = links if isinstance(links, list) else [name for name in re.split(r"[,;|\n]", str(links)) if name.strip()]
    origin = {"from": row.text("photo") or row.text("id") or row.text("name")}
    cells = (origin | (link if isinstance(link, dict) else {"to": link}) for link in links)
    return [make_row(row.place, link.items()) for link in cells]


def _hotspot(target: str, row: Row, scene: Scene) -> Hotspot:
    """A `yaw` is from the photo's centre. So is a `bearing` or `heading`, unless the photo has a heading of its own."""
    yaw_rad, distance_m = row.number("yaw"), row.number("distance")
    if yaw_rad is None and (bearing_rad := _one_angle(row)) is not None:
        yaw_rad = bearing_rad - (scene.heading_rad or 0.0)
    if distance_m is not None and distance_m <= 0:
        raise UserError(f"{row.place}: the distance must be more than 0")
    return Hotspot(target, yaw_rad, distance_m)
