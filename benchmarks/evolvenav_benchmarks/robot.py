"""A simulated robot, which reports from a stored building as a real one would from its surroundings."""

import math
from functools import lru_cache
from io import BytesIO
from pathlib import Path
from random import Random

import numpy as np
from PIL import Image

from evolvenav_backend.schemas.observations import LiveObservation, Neighbor, Photo
from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Position

PHOTO_SIZE = (640, 480)
FOV_RAD = math.pi / 2


class Robot:
    """Each position that it reports is off by a new Gaussian error, with a deviation of `noise_m` along x and y.

    With `photos`, it takes four level ones at right angles. At any one viewpoint they always face the same ways.
    """

    def __init__(self, building: Building, photos: bool = False, noise_m: float = 0.0):
        self._building, self._photos, self._noise_m, self._rng = building, photos, noise_m, Random(0)

    def observe(self, viewpoint: str, heading_rad: float) -> LiveObservation:
        file = self._building.panorama(viewpoint)
        return LiveObservation(
            viewpoint=viewpoint,
            position=self._locate(viewpoint),
            heading=heading_rad,
            neighbors=[Neighbor(viewpoint=v, position=self._locate(v)) for v in self._building.links[viewpoint]],
            panorama=None if self._photos else file.read_bytes(),
            panorama_heading=None if self._photos else 0,
            images=_four_photos(file, Random(viewpoint).uniform(0, FOV_RAD)) if self._photos else None,
        )

    def _locate(self, viewpoint: str) -> Position:
        x, y, z = self._building.positions[viewpoint]
        return self._rng.gauss(x, self._noise_m), self._rng.gauss(y, self._noise_m), z


@lru_cache(maxsize=128)
def _four_photos(file: Path, first_heading_rad: float) -> list[Photo]:
    with Image.open(file) as image:
        pixels = np.asarray(image)
    (width, height), focal = PHOTO_SIZE, PHOTO_SIZE[0] / 2 / math.tan(FOV_RAD / 2)
    right, down = np.meshgrid(np.arange(width) - (width - 1) / 2, np.arange(height) - (height - 1) / 2)
    rows = ((0.5 + np.arctan2(down, np.hypot(right, focal)) / math.pi) * pixels.shape[0]).astype(int)
    photos = []
    for heading_rad in (first_heading_rad + turn * FOV_RAD for turn in range(4)):
        columns = (((heading_rad + np.arctan2(right, focal)) / math.tau + 0.5) % 1 * pixels.shape[1]).astype(int)
        Image.fromarray(pixels[rows, columns]).save(jpeg := BytesIO(), "JPEG", quality=90)
        photos.append(Photo(image=jpeg.getvalue(), heading=heading_rad, fov=FOV_RAD))
    return photos
