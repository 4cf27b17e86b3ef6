"""Triangles with a finish: the form that walls, furniture and trees all take for the renderer."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from evolvenav_world.houses.geometry import Box

Colour = tuple[float, float, float]  # linear RGB
CREASE_RAD = math.radians(42)


@dataclass(frozen=True, eq=False)
class Finish:
    colour: Colour = (1.0, 1.0, 1.0)  # multiplies the texture
    texture: np.ndarray | None = None  # (height, width, 4) sRGB bytes with alpha
    repeat_m: float = 1.0  # the size of the texture on a block
    gloss: float = 0.0  # 1 is a clear varnish
    roughness: float = 0.1
    metal: float = 0.0
    opacity: float = 1.0
    glow: float = 0.0
    name: str = ""


@dataclass(frozen=True)
class Part:
    corners: np.ndarray  # (triangles, 3, 3)
    normals: np.ndarray  # (triangles, 3, 3)
    uvs: np.ndarray  # (triangles, 3, 2)
    finish: Finish

    def moved(self, x: float, y: float, z: float, facing_rad: float = 0.0) -> "Part":
        """A part that was drawn at the origin facing +y, turned and set down."""
        cos, sin = math.cos(facing_rad), math.sin(facing_rad)
        turn = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]], dtype=np.float32)
        return replace(self, corners=self.corners @ turn + np.array([x, y, z], np.float32), normals=self.normals @ turn)


def linear(colour: str) -> Colour:
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour))
    return red, green, blue


def block(box: Box, finish: Finish, stretch: bool = False) -> Part:
    """The texture repeats across the world, or with `stretch` covers each face once."""
    square = np.array([[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]], dtype=float)
    low, size = np.array(box[:3]), np.subtract(box[3:], box[:3])
    faces = [(axis, low + size * np.insert(square, axis, end, axis=2)) for axis in range(3) for end in (0, 1)]
    uvs = [square if stretch else np.delete(face, axis, axis=2) / finish.repeat_m for axis, face in faces]
    normals = np.repeat(np.eye(3), 12, axis=0).reshape(12, 3, 3)
    return Part(np.concatenate([face for _, face in faces]), normals, np.concatenate(uvs), finish)


def sheet(grid: np.ndarray, finish: Finish) -> Part:
    """A smooth surface through a grid of points (rows, columns, 3)."""
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    corners = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3, 3)
    return Part(corners, smooth_normals(corners), corners[..., :2], finish)


def turned(profile: list[tuple[float, float]], finish: Finish) -> Part:
    """A profile of (radius, height) points, spun about the z axis."""
    radii, heights = np.array(profile).T[..., None]
    angles = np.linspace(0, math.tau, 33)
    return sheet(np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), 2), finish)


def smooth_normals(corners: np.ndarray) -> np.ndarray:
    """Each corner takes the mean normal of the triangles that meet there, except across a crease."""
    weighted = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).repeat(3, axis=0)
    flat = unit(weighted)
    _, vertex = np.unique(corners.reshape(-1, 3).round(5), axis=0, return_inverse=True)
    touches = csr_array((np.ones(len(flat), dtype=bool), (np.arange(len(flat)), vertex.ravel())))
    mine, other = (touches @ touches.T).nonzero()
    smooth = (flat[mine] * flat[other]).sum(axis=1) > math.cos(CREASE_RAD)
    sums = csr_array((smooth.astype(float), (mine, other))) @ weighted
    return unit(sums).reshape(-1, 3, 3)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20)
