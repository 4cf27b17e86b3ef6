"""The files of a source, which may be a zip. No path in it leads outside."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo, is_zipfile

from bs4 import UnicodeDammit

from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.importers.tables import SPREADSHEETS

MAX_ARCHIVE_BYTES = 8 * 2**30  # unpacked
MAX_ARCHIVE_FILES = 500_000  # Marzipano cuts an 8K photo into 127 tiles
UTF8_FLAG, UNICODE_PATH_FIELD = 0x800, 0x7075


@contextmanager
def unpacked(source: Path, scratch: Path) -> Iterator[Path]:
    """Yields the source itself or, for a zip, its contents in `scratch`. Errors name those as parts of the zip."""
    if not source.exists():
        raise NotFoundError(f"{source} is missing")
    suffix = source.suffix.lower()
    if source.is_dir() or suffix in SPREADSHEETS or not (suffix == ".zip" or is_zipfile(source)):
        yield source
        return
    _extract(source, scratch)
    try:
        yield scratch
    except UserError as error:
        error.args = (str(error).replace(str(scratch), str(source)),)
        raise


def _extract(source: Path, scratch: Path) -> None:
    scratch.mkdir()
    try:
        with ZipFile(source) as archive:
            for member in archive.infolist():
                member.filename = _name(member).replace("\\", "/")  # as Windows PowerShell writes them
            _check(source, archive.infolist())
            for member in archive.infolist():
                archive.extract(member, scratch)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError) as error:
        raise UserError(f"{source} cannot be unpacked: {error}") from None


def _name(member: ZipInfo) -> str:
    """macOS and Info-ZIP write UTF-8 without saying so, or put it in an extra field. Windows writes a DOS code page."""
    if member.flag_bits & UTF8_FLAG:
        return member.filename
    stored, extra = member.orig_filename.encode("cp437"), member.extra
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        if kind == UNICODE_PATH_FIELD and extra[5:9] == struct.pack("<I", zlib.crc32(stored)):
            stored = extra[9 : 4 + size]
        extra = extra[4 + size :]
    return UnicodeDammit(stored.partition(b"\0")[0], ["utf-8", "cp850"]).unicode_markup or ""


def _check(source: Path, members: list[ZipInfo]) -> None:
    if len(members) > MAX_ARCHIVE_FILES:
        raise UserError(f"{source} holds {len(members):,} files, and the limit is {MAX_ARCHIVE_FILES:,}")
    if sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES:
        raise UserError(f"{source} unpacks to more than {MAX_ARCHIVE_BYTES // 2**30} GiB, which is the limit")
    for member in members:
        path = PureWindowsPath(member.filename)  # which splits at both kinds of slash
        if not path.parts and not member.filename.endswith("/"):
            raise UserError(f"{source} holds a file with no name")
        if path.anchor or ".." in path.parts:
            raise UserError(f"{source} holds {member.filename!r}, which leaves its folder")
        if member.flag_bits & 1:
            raise UserError(f"{source} is protected by a password")
