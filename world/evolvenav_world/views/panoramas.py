"""A building's panoramas, whichever way they are stored."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from evolvenav_world.files import cache_folder
from evolvenav_world.views.images import read_image, write_jpeg
from evolvenav_world.views.projections import cube_to_panorama

SKYBOX_FACES = (1, 2, 3, 4, 0, 5)  # Matterport's numbers for front, right, back, left, up and down
SKYBOX_PIXELS = 512  # the side of a face, as in the simulator's own `_skybox_small.jpg`


class Panoramas(ABC):
    @abstractmethod
    def files(self, viewpoint: str) -> list[Path]:
        """What the panorama is made of, whether or not it is there."""

    @abstractmethod
    def image(self, viewpoint: str) -> Image.Image:
        """Equirectangular, with heading 0 at the centre."""

    @abstractmethod
    def jpeg(self, viewpoint: str) -> Path:
        """That image as a file."""

    def has(self, viewpoint: str) -> bool:
        return all(file.is_file() for file in self.files(viewpoint))

    def cache_name(self, viewpoint: str) -> str:
        """A name for what is made from the panorama, which changes when the panorama does."""
        return f"{viewpoint}-{hashlib.sha256(repr(self._state(viewpoint)).encode()).hexdigest()[:12]}"

    def _state(self, viewpoint: str) -> list[object]:
        return [(stat.st_size, stat.st_mtime_ns) for stat in map(Path.stat, self.files(viewpoint))]


@dataclass
class Photos(Panoramas):
    """A building folder's `panoramas/`."""

    folder: Path

    def files(self, viewpoint: str) -> list[Path]:
        return [self.jpeg(viewpoint)]

    def image(self, viewpoint: str) -> Image.Image:
        return read_image(self.jpeg(viewpoint))

    def jpeg(self, viewpoint: str) -> Path:
        return self.folder / f"{viewpoint}.jpg"


@dataclass
class Skyboxes(Panoramas):
    """A Matterport scan's cubes: six faces side by side in one file, or in a file each."""

    scan: str
    folder: Path
    poses: Mapping[str, Sequence[float]]

    def files(self, viewpoint: str) -> list[Path]:
        strip = self.folder / f"{viewpoint}_skybox_small.jpg"
        return [strip] if strip.is_file() else [self.folder / f"{viewpoint}_skybox{n}_sami.jpg" for n in range(6)]

    def image(self, viewpoint: str) -> Image.Image:
        files = self.files(viewpoint)
        faces = [read_image(file, 6 * SKYBOX_PIXELS // len(files)) for file in files]
        if len(faces) == 1:
            width, height = faces[0].width // 6, faces[0].height
            faces = [faces[0].crop((n * width, 0, (n + 1) * width, height)) for n in range(6)]
        # A pose's columns are the right, down and forward of a camera that looks at the back face.
        right, down, forward = np.reshape(self.poses[viewpoint], (4, 4))[:3, :3].T
        return cube_to_panorama([faces[n] for n in SKYBOX_FACES], -np.stack([right, forward, down], 1))

    def jpeg(self, viewpoint: str) -> Path:
        path = cache_folder() / "panoramas" / self.scan / f"{self.cache_name(viewpoint)}.jpg"
        if not path.is_file():
            write_jpeg(path, self.image(viewpoint))
        return path

    def _state(self, viewpoint: str) -> list[object]:
        return [*super()._state(viewpoint), *self.poses[viewpoint]]
