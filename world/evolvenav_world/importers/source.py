"""The folder that is imported: how its files are found and read, and what there is to say about them."""

import logging
import posixpath
import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from bs4 import UnicodeDammit

from evolvenav_world.errors import UserError

MAX_TEXT_BYTES = 16 * 2**20
LISTED = 10  # so many things of a kind are named in one message
logging.getLogger("bs4.dammit").disabled = True  # it names no file, and `check_encoding` does


def name_key(name: str) -> str:
    """What two spellings of a file's name share, whatever their letter case, Unicode form and slashes."""
    folded = unicodedata.normalize("NFKC", name.strip()).casefold()
    return folded.replace("\\", "/").removeprefix("./")


def listing(things: Sequence[str]) -> str:
    rest = len(things) - LISTED
    return ", ".join(things[:LISTED]) + (f" and {rest:,} more" if rest > 0 else "")


class Source:
    """No path that it returns leads out of `top`."""

    def __init__(self, top: Path):
        self.top = top
        self.warnings: dict[str, None] = {}  # in order, and each once
        self._resolved_top = top.resolve()
        self._entries: dict[Path, dict[str, list[Path]]] = {}

    def warn(self, message: str) -> None:
        """Paths are given from `top`, which for a zip is a scratch folder."""
        self.warnings[re.sub(rf"(?<!\S){re.escape(str(self.top))}/", "", message)] = None

    def inside(self, path: Path) -> Path:
        """`path`, unless it or a symbolic link on the way leads out."""
        if "\0" in str(path):
            raise UserError(f"{str(path)!r} is no file's name, since it holds a NUL character")
        if not path.resolve().is_relative_to(self._resolved_top):
            raise UserError(f"{path} leaves the folder that is imported: if it is the tour's, import the folder above")
        return path

    def find(self, folder: Path, name: str) -> Path:
        """The file that a relative path means, as Windows or macOS would find it. It may be missing."""
        if PureWindowsPath(name).anchor:
            raise UserError(f"{name!r} leaves the folder that is imported: give a relative path")
        name = posixpath.normpath(name.replace("\\", "/"))
        if (path := self.inside(folder / name)).exists():
            return path
        for part in name.split("/"):
            folder = self._entry(folder, part)
        return self.inside(folder)

    def _entry(self, folder: Path, name: str) -> Path:
        if (folder / name).exists() or not folder.is_dir():
            return folder / name
        if folder not in self._entries:
            entries = defaultdict(list)
            for path in sorted(self.inside(folder).iterdir()):
                entries[name_key(path.name)].append(path)
            self._entries[folder] = entries
        first, *others = self._entries[folder].get(name_key(name), [folder / name])
        if others:
            raise UserError(f"{name!r} may mean {first} or {others[0]}")
        return first

    def check_size(self, path: Path) -> Path:
        if self.inside(path).is_file() and path.stat().st_size > MAX_TEXT_BYTES:
            raise UserError(f"{path} is larger than {MAX_TEXT_BYTES // 2**20} MiB, which is the limit")
        return path

    def read_text(self, path: Path) -> str:
        return self._decoded(path).unicode_markup or ""

    def check_encoding(self, path: Path) -> None:
        """A file does not name its code page, so the user is shown a word to check."""
        decoded = self._decoded(path)
        if decoded.contains_replacement_characters:
            self.warn(f"{path.name} has bytes that are not text, which are replaced: save it as UTF-8")
        elif not (encoding := decoded.original_encoding or "utf").startswith("utf"):
            words = re.findall(r"\w+", decoded.unicode_markup or "")
            if word := next((word for word in words if not word.isascii()), None):
                self.warn(f"{path.name} was read as {encoding}: if {word[:40]!r} is misspelt, save it as UTF-8")

    def _decoded(self, path: Path) -> UnicodeDammit:
        try:
            return UnicodeDammit(self.check_size(path).read_bytes(), user_encodings=["utf-8", "windows-1252"])
        except OSError as error:
            raise UserError(f"{path} cannot be read: {error.strerror}") from None
