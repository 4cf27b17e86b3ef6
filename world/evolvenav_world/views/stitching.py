"""From ordinary photos to an equirectangular image, whose centre is heading 0."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.ndimage import map_coordinates

from evolvenav_world.views.projections import unit_rays


class Shot(NamedTuple):
    """A pinhole camera's picture. The angles are those of its centre, and `fov_rad` spans its width."""

    image: Image.Image
    heading_rad: float
    elevation_rad: float
    fov_rad: float


def shots_to_panorama(shots: Sequence[Shot], height: int) -> Image.Image:
    """Each ray takes its colour from the shot that faces it most squarely. What none shows is grey."""
    headings_rad = ((np.arange(2 * height, dtype=np.float32) + 0.5) / (2 * height) - 0.5) * math.tau
    elevations_rad = (0.5 - (np.arange(height, dtype=np.float32) + 0.5) / height) * math.pi
    rays = unit_rays(headings_rad, elevations_rad[:, None])
    panorama, squarest = np.full((height, 2 * height, 3), 128, np.uint8), np.zeros((height, 2 * height), np.float32)
    for image, heading_rad, elevation_rad, fov_rad in shots:
        half_width = math.tan(fov_rad / 2)
        half_height = half_width * image.height / image.width
        image = image.copy()
        image.thumbnail((math.ceil(2 * half_width * height / math.pi), 4 * height))  # finer detail would alias
        turns, tilts = heading_rad + np.array([0, 1, 0]) * math.pi / 2, np.array([0, 0, math.pi / 2])
        axes = unit_rays(turns, np.array([elevation_rad, 0, elevation_rad]) + tilts).astype(np.float32)
        ahead, right, up = np.einsum("hwj,ij->ihw", rays, axes)
        shown = (ahead > squarest) & (np.abs(right) <= ahead * half_width) & (np.abs(up) <= ahead * half_height)
        squarest[shown] = ahead = ahead[shown]
        rows = (1 - up[shown] / ahead / half_height) * image.height / 2 - 0.5
        columns = (1 + right[shown] / ahead / half_width) * image.width / 2 - 0.5
        planes = np.asarray(image).transpose(2, 0, 1)
        panorama[shown] = np.stack([map_coordinates(p, (rows, columns), order=1, mode="nearest") for p in planes], 1)
    return Image.fromarray(panorama)
