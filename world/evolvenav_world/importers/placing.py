"""Where a tour's scenes stand, and which way their pictures face."""

import cmath
from typing import NamedTuple

import networkx as nx

from evolvenav_world.geometry import bearing
from evolvenav_world.importers.solver import HINTED, MEASURED, STEP_M, Compass, Sighting, solve
from evolvenav_world.importers.tour import Scene
from evolvenav_world.layout import Position

CAMERA_HEIGHT_M = 1.5


class Pose(NamedTuple):
    position: Position
    heading_rad: float  # of the picture's centre


def measured_poses(scenes: dict[str, Scene]) -> dict[str, Pose]:
    """A picture with no heading is turned so that its links point at their targets. With neither, it faces +y."""
    positions = {id: scene.position for id, scene in scenes.items() if scene.position}
    poses = {}
    for id, scene in scenes.items():
        yaws_rad = {spot.target: spot.yaw_rad for spot in scene.hotspots if spot.yaw_rad is not None}
        votes = (cmath.rect(1, bearing(positions[id], positions[to])[0] - yaw) for to, yaw in yaws_rad.items())
        poses[id] = Pose(positions[id], cmath.phase(sum(votes)) if scene.heading_rad is None else scene.heading_rad)
    return poses


def estimated_poses(scenes: dict[str, Scene], graph: nx.Graph) -> dict[str, Pose]:
    """All on one storey. Parts that no link joins are set side by side."""
    poses, left_m = {}, 0.0
    for part in nx.connected_components(graph):
        ids = [id for id in scenes if id in part]
        headings_rad, places = solve(len(ids), _sightings(scenes, ids), _compasses([scenes[id] for id in ids]))
        places[:, 0] += left_m - places[:, 0].min()
        left_m = places[:, 0].max() + 3 * STEP_M
        for id, heading_rad, (x, y) in zip(ids, headings_rad.tolist(), places.round(3).tolist(), strict=True):
            poses[id] = Pose((x, y, CAMERA_HEIGHT_M), heading_rad)
    return poses


def _sightings(scenes: dict[str, Scene], ids: list[str]) -> list[Sighting]:
    number = {id: index for index, id in enumerate(ids)}
    return [
        Sighting(number[id], number[spot.target], spot.yaw_rad, spot.distance_m, spot.arrival_yaw_rad)
        for id in ids
        for spot in scenes[id].hotspots
        if spot.yaw_rad is not None
    ]


def _compasses(scenes: list[Scene]) -> list[Compass]:
    """Compasses that all say the same were never set."""
    measured = [Compass(n, s.heading_rad, MEASURED) for n, s in enumerate(scenes) if s.heading_rad is not None]
    hinted = [Compass(n, s.heading_hint_rad, HINTED) for n, s in enumerate(scenes) if s.heading_hint_rad is not None]
    return measured + (hinted if len({hint.heading_rad for hint in hinted}) > 1 else hinted[:1])
