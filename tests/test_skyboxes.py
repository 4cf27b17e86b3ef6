"""Matterport's skyboxes, against a model of the simulator's matrices and of OpenGL's rules for cube maps."""

import json
import math
import os

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.transform import Rotation

from conftest import write_json
from evolvenav_model.perception.views import cut_views
from evolvenav_world.env.geometry import VIEW_ANGLES_RAD
from evolvenav_world.errors import NotFoundError
from evolvenav_world.world import World
from tours import save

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


def scan_with(root, pose, layout):
    node = {"image_id": "v", "pose": pose, "included": True, "unobstructed": [False]}
    write_json(root / "connectivity" / "scan_connectivity.json", [node])
    folder = root / "v1" / "scans" / "scan" / "matterport_skybox_images"
    if layout == "small":
        save(Image.fromarray(np.hstack(faces())), folder / "v_skybox_small.jpg")
    for number, face in enumerate(faces() if layout == "sami" else []):
        save(face, folder / f"v_skybox{number}_sami.jpg")
    return World(root).building("scan")


def assert_views_are_the_simulators(root, pose, layout):
    views = (cut_views(Image.open(scan_with(root, pose, layout).panorama("v")), VIEW_ANGLES_RAD, 65) + 1) / 2
    seen = set()
    for view, angles in zip(views, VIEW_ANGLES_RAD, strict=True):
        for row, column in np.ndindex(5, 5):
            if colour := simulated(np.reshape(pose, (4, 4))[:3, :3], *angles, column / 2 - 1, row / 2 - 1):
                np.testing.assert_allclose(view[:, 16 * row, 16 * column], colour, atol=0.03)
                seen.add(colour[2])
    assert len(seen) == 6


def tilted_pose(seed):
    pose, turn_rad = np.eye(4), np.random.default_rng(seed).uniform([-0.1, -0.1, -3], [0.1, 0.1, 3])
    pose[:3, :3] = Rotation.from_euler("xyz", turn_rad - [math.pi / 2, 0, 0]).as_matrix()
    return pose.ravel().tolist()


@pytest.mark.parametrize("layout", ["small", "sami"])
@pytest.mark.parametrize("seed", range(3))
def test_views_are_the_simulators(tmp_path, layout, seed):
    assert_views_are_the_simulators(tmp_path, tilted_pose(seed), layout)


@pytest.mark.parametrize("layout", ["small", "sami"])
def test_views_are_the_simulators_on_real_poses(real_data, tmp_path, layout):
    for file in sorted((real_data / "mp3d" / "connectivity").glob("*.json"))[::15]:
        pose = next(node["pose"] for node in json.loads(file.read_text()) if node["included"])
        assert pose[9] < -0.99  # the second column points down
        assert_views_are_the_simulators(tmp_path / file.stem, pose, layout)


def test_a_skybox_is_converted_once_outside_the_data_root_and_again_if_it_changes(tmp_path):
    first = scan_with(tmp_path, tilted_pose(0), "small").panorama("v")
    made_ns, [source] = first.stat().st_mtime_ns, tmp_path.rglob("*.jpg")
    assert World(tmp_path).building("scan").panorama("v").stat().st_mtime_ns == made_ns
    os.utime(source, (0, 0))
    assert World(tmp_path).building("scan").panorama("v") != first
    source.unlink()
    with pytest.raises(NotFoundError, match="no panorama of viewpoint 'v'"):
        World(tmp_path).building("scan").panorama("v")
