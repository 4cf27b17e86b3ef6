"""Synthetic skybox faces, and what the simulator's matrices and OpenGL's rules for cube maps would show of them."""

import math

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

SIDE = 256
# OpenGL's table for a texture coordinate: by major axis and its sign, the axis and sign of s and of t. Last comes the
# skybox that the simulator loads as that face.
CUBE_MAP = {
    (0, 1): ((2, -1), (1, -1), 2), (0, -1): ((2, 1), (1, -1), 4),
    (1, 1): ((0, 1), (2, 1), 0), (1, -1): ((0, 1), (2, -1), 5),
    (2, 1): ((0, 1), (1, -1), 1), (2, -1): ((0, -1), (1, -1), 3),
}  # fmt: skip


def faces():
    """Red and green grow across and down each face, and blue is its number."""
    across, down = np.meshgrid(*2 * [(np.arange(SIDE) + 0.5) / SIDE])
    return [
        Image.fromarray((np.dstack([across, down, np.full_like(down, n / 5)]) * 255).astype(np.uint8)) for n in range(6)
    ]


def simulated(rotation, heading_rad, elevation_rad, right, down):
    """The colour at a point of the simulator's image, from −1 to 1 each way. None near an edge of the cube."""
    view = Rotation.from_euler("XZ", [elevation_rad - math.pi / 2, math.pi + heading_rad]).as_matrix()
    half = math.tan(math.radians(30))
    camera = [right * half, down * half, -1]  # the image's first row is OpenGL's lowest, since nothing flips it
    coordinate = np.linalg.solve(view @ rotation, camera)
    major = int(np.abs(coordinate).argmax())
    *axes, number = CUBE_MAP[major, int(np.sign(coordinate[major]))]
    s, t = (sign * coordinate[axis] / abs(coordinate[major]) for axis, sign in axes)
    return None if max(abs(s), abs(t)) > 0.75 else ((s + 1) / 2, (t + 1) / 2, number / 5)
