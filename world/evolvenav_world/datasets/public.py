"""The benchmark files that anyone may download, and downloading them."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import httpx2

from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json, replacing

TERMS = """\
These files describe the buildings of Matterport3D. Its Terms of Use allow non-commercial research only:
  https://kaldir.vc.in.tum.de/matterport/MP_TOS.pdf
They are the work of Anderson et al. 2018 (the graphs and R2R), Hong et al. 2020 (FGR2R), Thomason et al. 2019 (CVDN)
and Zhou et al. 2024 (NavGPT's captions). Cite those that you use."""

GITHUB = "https://raw.githubusercontent.com"
FGR2R = f"{GITHUB}/YicongHong/Fine-Grained-R2R/7800fd3016637254939dcdf07aca8da837e36869"
# The folder that holds a file, by how the file's path in a data root begins.
ORIGINS = {
    "connectivity/": f"{GITHUB}/peteanderson80/Matterport3DSimulator/master/connectivity",
    "R2R/R2R_": f"{FGR2R}/source/R2R-original",
    "R2R/FGR2R_": f"{FGR2R}/data",
    "CVDN/val_": f"{GITHUB}/weituo12321/PREVALENT_R2R/8f5bbba9c039d94b3ebd57eae23bb6092eac416b/tasks/NDH/data",
    "CVDN/train": "https://cvdn.dev/dataset/NDH/train_val",
    "CVDN/test_": "https://cvdn.dev/dataset/NDH/test_cleaned",
    "captions/": f"{GITHUB}/Malak-Mansour/Language_In_RobNav/600c9f69bb8a384a91f6feb0ddad19e082d78197"
    "/datasets/R2R/observations_list",
}
CHECKSUMS = Path(__file__).parent / "public.sha256"  # as `sha256sum` writes them
UNSUMMED = ("R2R/FGR2R_train.json", "CVDN/train.json", "CVDN/test_cleaned.json")
MAX_FILE_BYTES = 256 * 2**20


class PublicFile(NamedTuple):
    path: str  # in a data root
    sha256: str | None

    def url(self, mirror: str | None = None) -> str:
        """A mirror is a data root behind a web server."""
        if mirror:
            return f"{mirror.rstrip('/')}/{self.path}"
        origin = next(origin for start, origin in ORIGINS.items() if self.path.startswith(start))
        return f"{origin}/{self.path.rpartition('/')[2]}"

    def differs_from(self, file: Path) -> bool:
        return self.sha256 is not None and hashlib.sha256(file.read_bytes()).hexdigest() != self.sha256


def public_files() -> list[PublicFile]:
    summed = [PublicFile(path, sha256) for sha256, path in map(str.split, CHECKSUMS.read_text().splitlines())]
    return summed + [PublicFile(path, None) for path in UNSUMMED]


def download(client: httpx2.Client, file: PublicFile, root: Path, mirror: str | None = None) -> None:
    """The file appears once it has passed its checksum or, lacking one, has been read as a list of JSON objects."""
    url = file.url(mirror)
    with replacing(root / file.path) as scratch:
        _receive(client, url, scratch)
        if file.differs_from(scratch):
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
