"""From a cube's six faces to an equirectangular image, whose centre is heading 0."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image

# For the faces front, right, back, left, up and down: where each looks, and which way its image's right and top lie.
# The cube's own axes are x to the right, y to the front and z up.
FACE_AXES = np.array([
    [(0, 1, 0), (1, 0, 0), (0, 0, 1)],
    [(1, 0, 0), (0, -1, 0), (0, 0, 1)],
    [(0, -1, 0), (-1, 0, 0), (0, 0, 1)],
    [(-1, 0, 0), (0, 1, 0), (0, 0, 1)],
    [(0, 0, 1), (1, 0, 0), (0, -1, 0)],
    [(0, 0, -1), (1, 0, 0), (0, 1, 0)],
], np.float32)  # fmt: skip
BAND_ROWS = 32  # the arrays of so many rows stay in the processor's cache


def cube_to_panorama(faces: Sequence[Image.Image], axes: np.ndarray | None = None) -> Image.Image:
    """`faces` are in the order above. The columns of `axes` are the cube's right, front and up in the world."""
    side = max(face.height for face in faces)
    pixels = np.stack([np.asarray(face.resize((side, side))) for face in faces])
    face_axes = FACE_AXES if axes is None else FACE_AXES @ axes.T.astype(np.float32)
    headings_rad = ((np.arange(4 * side, dtype=np.float32) + 0.5) / (4 * side) - 0.5) * math.tau
    elevations_rad = (0.5 - (np.arange(2 * side, dtype=np.float32) + 0.5) / (2 * side)) * math.pi
    bands = np.array_split(elevations_rad[:, None], math.ceil(2 * side / BAND_ROWS))
    return Image.fromarray(np.concatenate([_look(pixels, face_axes, unit_rays(headings_rad, band)) for band in bands]))


def unit_rays(heading_rad: np.ndarray, elevation_rad: np.ndarray) -> np.ndarray:
    level = np.cos(elevation_rad)
    parts = np.broadcast_arrays(np.sin(heading_rad) * level, np.cos(heading_rad) * level, np.sin(elevation_rad))
    return np.stack(parts, -1)


def _look(pixels: np.ndarray, face_axes: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """The colour along each ray, mixed from the four nearest pixels of the face that it meets."""
    side, face = pixels.shape[1], (rays @ face_axes[:, 0].T).argmax(-1)
    ahead, right, up = np.einsum("...ij,...j->i...", face_axes.take(face, 0), rays)
    x, y = (np.clip((1 + offset / ahead) * side / 2 - 0.5, 0, side - 1.001) for offset in (right, -up))
    corner = (face * side + y.astype(int)) * side + x.astype(int)
    a, b, c, d = (pixels.reshape(-1, 3).take(corner + step, 0).astype(np.float32) for step in (0, 1, side, side + 1))
    across, down = (x - np.floor(x))[..., None], (y - np.floor(y))[..., None]
    top, bottom = a + (b - a) * across, c + (d - c) * across
    return (top + (bottom - top) * down + 0.5).astype(np.uint8)
