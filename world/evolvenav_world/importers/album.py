"""Finds the photo that a table's cell names."""

import re
import unicodedata
from collections import defaultdict
from pathlib import Path, PureWindowsPath

from evolvenav_world.errors import UserError
from evolvenav_world.importers.archive import inside
from evolvenav_world.importers.pictures import photo
from evolvenav_world.importers.tables import Row
from evolvenav_world.importers.tour import Scene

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

    def names_in(self, cell: str) -> list[str]:
        """Names stand between commas, semicolons or bars, or else between spaces."""
        names: list[str] = []
        for part in filter(str.strip, re.split(r"[,;|\n]", cell)):
            names += part.split() if not self._knows(part) and all(map(self._knows, part.split())) else [part]
        return names

    def _knows(self, name: str) -> bool:
        return _key(name) in self._files or _key(name) in self._aliases

    def _new(self, row: Row, path: Path, id: str) -> str:
        id = unicodedata.normalize("NFC", id)
        if id in self.scenes:
            raise UserError(f"{row.place}: a second photo has the id {id!r}")
        self._ids[path], self.scenes[id] = id, Scene("", photo(inside(self._top, path)))
        return id

    def _find(self, row: Row, name: str) -> Path:
        if not name:
            raise UserError(f"{row.place}: a cell that should name a photo is empty")
        if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
            raise UserError(f"{row.place}: {name!r} leaves the folder {self._folder}")
        found = self._files.get(_key(name), set())
        found = {path for path in found if path.parent == self._folder} or found
        if not found:
            raise UserError(f"{row.place}: there is no photo {name!r} in {self._folder}")
        if len(found) > 1:
            raise UserError(f"{row.place}: {name!r} may mean {min(found)} or {max(found)}")
        return min(found)
