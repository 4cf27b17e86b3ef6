"""Finds the photo that a table's cell names."""

import math
import re
import unicodedata
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from evolvenav_world.errors import UserError
from evolvenav_world.importers.photospheres import framed_photo, read_photosphere
from evolvenav_world.importers.rows import Row, Table
from evolvenav_world.importers.source import Source, name_key
from evolvenav_world.importers.tour import Scene, check_count

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
NAMING_COLUMNS = ("photo", "id", "name")


class Album:
    """A cell gives a photo's path or, if that lies beside the table or one folder down, just its name or stem."""

    def __init__(self, folder: Path, source: Source):
        self._folder, self._source = folder, source
        self._files: dict[str, set[Path]] = defaultdict(set)
        self.scenes: dict[str, Scene] = {}
        self._ids: dict[Path, str] = {}
        self._aliases: dict[str, set[Path]] = defaultdict(set)
        self._listed: set[tuple[str, Path]] = set()
        for path in (*folder.glob("[!.]*"), *folder.glob("[!.]*/[!.]*")):
            if path.suffix.lower() in PHOTO_SUFFIXES:
                relative = path.relative_to(folder)
                for name in (relative.as_posix(), relative.with_suffix("").as_posix(), path.name, path.stem):
                    self._files[name_key(name)].add(path)

    def is_named_in(self, text: str) -> bool:
        return any(name_key(word) in self._files for word in re.split(r"[,;|\t\r\n\"']", text))

    def is_described_by(self, table: Table) -> bool:
        """Whether a row names a photo and says where it is or leads. A list of costs or credits does not."""
        telling = (row for row in table.rows if row.columns.keys() - {*NAMING_COLUMNS, "from", "distance"})
        return any(self._is_named_by(row) for row in telling)

    def is_titled_by(self, table: Table) -> bool:
        """Whether every row names a photo that is there."""
        return bool(table.rows) and all(self._is_named_by(row) for row in table.rows)

    def _is_named_by(self, row: Row) -> bool:
        return any(map(self._exists, (self._photo_name(row), row.peek("from"), row.peek("to"))))

    def _exists(self, name: str) -> bool:
        with suppress(UserError):
            return self._knows(name) or (is_photo(name) and self._source.find(self._folder, name).is_file())
        return False

    def add(self, row: Row) -> str:
        """The scene of a row that describes a photo."""
        path = self.find(row, self._photo_name(row))
        row.value("photo")  # which now counts as read
        if (row.table.name, path) in self._listed:
            raise UserError(f"{row.place}: {path.name} is listed a second time")
        self._listed.add((row.table.name, path))
        for alias in filter(None, (row.text("id"), row.text("name"))):
            self._aliases[name_key(alias)].add(path)
        id = row.text("id")
        return self._ids.get(path) or self._new(row, path, id if id and name_key(id) not in self._files else path.stem)

    def id_of(self, row: Row, name: str) -> str:
        """The scene that a link names."""
        known = self._aliases.get(name_key(name), set())
        path = min(known) if len(known) == 1 and name_key(name) not in self._files else self.find(row, name)
        return self._ids.get(path) or self._new(row, path, path.stem)

    def names_in(self, cell: str) -> list[str]:
        """Names stand between commas, semicolons or bars, or else between spaces."""
        names: list[str] = []
        for part in filter(str.strip, [cell] if self._knows(cell) else re.split(r"[,;|\n]", cell)):
            names += part.split() if not self._knows(part) and all(map(self._knows, part.split())) else [part]
        return names

    def unlisted(self) -> list[str]:
        """The photos that lie among those of the scenes, and are no scene's."""
        folders, photos = {path.parent for path in self._ids}, set().union(*self._files.values())
        return sorted(path.name for path in photos - self._ids.keys() if path.parent in folders)

    def _photo_name(self, row: Row) -> str:
        """In the column `photo`, `id` or `name` or, if they name none, in a column of any title."""
        name = next((row.peek(column) for column in NAMING_COLUMNS if column in row.columns), "")
        if "photo" not in row.columns and not self._knows(name):
            for cell in row.cells:
                if isinstance(cell.value, str) and is_photo(cell.value) and cell not in row.columns.values():
                    cell.is_read = True
                    return cell.value.strip()
        return name

    def _knows(self, name: str) -> bool:
        return name_key(name) in self._files or name_key(name) in self._aliases

    def _new(self, row: Row, path: Path, id: str) -> str:
        id = unicodedata.normalize("NFC", id)
        if id in self.scenes:
            raise UserError(f"{row.place}: a second photo has the id {id!r}")
        check_count(row.table.file, len(self.scenes) + 1)
        photo = read_photosphere(self._source.inside(path), self._source)
        compass_deg = photo.framing.heading_deg
        hint_rad = None if compass_deg is None else math.radians(compass_deg)
        self._ids[path], self.scenes[id] = id, Scene("", framed_photo(photo), heading_hint_rad=hint_rad)
        return id

    def find(self, row: Row, name: str) -> Path:
        if not name:
            raise UserError(f"{row.place}: a cell that should name a photo is empty")
        found = self._files.get(name_key(name), set())
        found = {path for path in found if path.parent == self._folder} or found
        if len(found) == 1:
            return min(found)
        try:
            path = self._source.find(self._folder, name.strip())
        except UserError as error:
            raise UserError(f"{row.place}: {error}") from None
        if path.is_file():
            return path
        if found:
            raise UserError(f"{row.place}: {name!r} may mean {min(found)} or {max(found)}")
        namesakes = sorted(self._files.get(name_key(path.stem), ()))
        hint = f": is it {namesakes[0].relative_to(self._folder)}?" if namesakes else ""
        raise UserError(f"{row.place}: there is no photo {name!r} in {self._folder}{hint}")


def is_photo(name: str) -> bool:
    return name_key(name).endswith(PHOTO_SUFFIXES)
