"""The benchmark files that anyone may download, and downloading them."""

import hashlib
from collections.abc import Collection
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import httpx2

from evolvenav_world.datasets.dataset import PublicFile
from evolvenav_world.datasets.registry import DATASETS, get_dataset
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json, replacing

GITHUB = "https://raw.githubusercontent.com"
# The files of each scan, which every dataset needs: their addresses by folder, and their checksums.
SCAN_ORIGINS = {
    "connectivity": f"{GITHUB}/peteanderson80/Matterport3DSimulator/master/connectivity",
    "captions": f"{GITHUB}/Malak-Mansour/Language_In_RobNav/600c9f69bb8a384a91f6feb0ddad19e082d78197"
    "/datasets/R2R/observations_list",
}
CHECKSUMS = Path(__file__).parent / "public.sha256"  # as `sha256sum` writes them
MAX_FILE_BYTES = 256 * 2**20


def terms() -> str:
    credits = [*(each.credit for each in DATASETS.values() if each.credit), "Zhou et al. 2024 (NavGPT's captions)"]
    return "\n".join(
        [
            "These files describe the buildings of Matterport3D. Its Terms of Use allow non-commercial research only:",
            "  https://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf",
            "Cite those that you use. They are the work of:",
            *(f"  {credit}" for credit in credits),
        ]
    )


def public_files(datasets: Collection[str] = ()) -> list[PublicFile]:
    """The scans' files, and those of the datasets named: by default, of all."""
    files = []
    for sha256, path in map(str.split, CHECKSUMS.read_text().splitlines()):
        folder, name = path.split("/")
        files.append(PublicFile(path, f"{SCAN_ORIGINS[folder]}/{name}", sha256))
    return files + [file for name in dict.fromkeys(datasets or DATASETS) for file in get_dataset(name).downloads]


def differs(public: PublicFile, file: Path) -> bool:
    return public.sha256 is not None and hashlib.sha256(file.read_bytes()).hexdigest() != public.sha256


def download(client: httpx2.Client, file: PublicFile, root: Path, mirror: str | None = None) -> None:
    """The file appears once it has passed its checksum or, lacking one, has been read as a list of JSON objects.

    A mirror is a data root behind a web server.
    """
    url = f"{mirror.rstrip('/')}/{file.path}" if mirror else file.url
    with replacing(root / file.path) as scratch:
        _receive(client, url, scratch)
        if file.convert and not mirror:
            try:
                scratch.write_text(file.convert(scratch), encoding="utf-8")
            except (UserError, ValueError, BadZipFile, OSError) as error:
                raise UserError(f"{url} cannot be made into {file.path}: {error}") from None
        if differs(file, scratch):
            raise UserError(f"{url} does not have the checksum that was expected")
        if file.sha256 is None:
            try:
                read_json(scratch, list[dict[str, Any]])
            except UserError:
                raise UserError(f"{url} is not a list of JSON objects") from None


def _receive(client: httpx2.Client, url: str, path: Path) -> None:
    try:
        with client.stream("GET", url, follow_redirects=True, timeout=30) as response, path.open("wb") as file:
            if not response.is_success:
                raise UserError(f"{url} answered {response.status_code} {response.reason_phrase}")
            for chunk in response.iter_bytes():
                file.write(chunk)
                if file.tell() > MAX_FILE_BYTES:
                    raise UserError(f"{url} is larger than {MAX_FILE_BYTES // 2**20} MiB, which is the limit")
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError) as error:
        raise UserError(f"{url} cannot be downloaded: {error}") from None
