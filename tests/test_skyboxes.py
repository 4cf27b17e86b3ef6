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
from skyboxes import faces, simulated
from tours import save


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
