"""The files of a source, which may be a zip. No path in it leads outside."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from zipfile import BadZipFile, ZipFile, ZipInfo, is_zipfile

from evolvenav_world.errors import NotFoundError, UserError

MAX_ARCHIVE_BYTES = 8 * 2**30  # unpacked
MAX_ARCHIVE_FILES = 500_000  # Marzipano cuts an 8K photo into 127 tiles


@contextmanager
def unpacked(source: Path, scratch: Path) -> Iterator[Path]:
    """Yields the source itself or, for a zip, its contents in `scratch`. Errors name those as parts of the zip."""
    if not source.exists():
        raise NotFoundError(f"{source} is missing")
    if source.is_dir() or not (source.suffix.lower() == ".zip" or is_zipfile(source)):
        yield source
        return
    _extract(source, scratch)
    try:
        yield scratch
    except UserError as error:
        raise UserError(str(error).replace(str(scratch), str(source))) from None


def _extract(source: Path, scratch: Path) -> None:
    scratch.mkdir()
    try:
        with ZipFile(source) as archive:
            _check(source, archive.infolist())
            for member in archive.infolist():
                member.filename = member.filename.replace("\\", "/")  # as Windows PowerShell writes them
                archive.extract(member, scratch)
    except (BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise UserError(f"{source} cannot be unpacked: {error}") from None


def _check(source: Path, members: list[ZipInfo]) -> None:
    if len(members) > MAX_ARCHIVE_FILES:
        raise UserError(f"{source} holds {len(members):,} files, and the limit is {MAX_ARCHIVE_FILES:,}")
    if sum(member.file_size for member in members) > MAX_ARCHIVE_BYTES:
        raise UserError(f"{source} unpacks to more than {MAX_ARCHIVE_BYTES // 2**30} GiB, which is the limit")
    for member in members:
        path = PureWindowsPath(member.filename)  # which splits at both kinds of slash
        if path.anchor or ".." in path.parts:
            raise UserError(f"{source} holds {member.filename!r}, which leaves its folder")
        if member.flag_bits & 1:
            raise UserError(f"{source} is protected by a password")


def inside(top: Path, path: Path) -> Path:
    """`path`, unless it or a link on the way leads out of the folder `top`."""
    if "\0" in str(path) or not path.resolve().is_relative_to(top.resolve()):
        raise UserError(f"{path} leaves the folder {top}")
    return path
