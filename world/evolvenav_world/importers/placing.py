"""Where a tour's scenes stand, and which way their pictures face."""

import cmath
import math
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.spatial.distance import cdist

from evolvenav_world.env.geometry import bearing, wrap
from evolvenav_world.env.layout import Position
from evolvenav_world.importers.solver import HINTED, MEASURED, STEP_M, Bearing, Compass, solve
from evolvenav_world.importers.tour import Hotspot, Scene

CAMERA_HEIGHT_M = 1.5
BEND_RAD = math.radians(45)  # a link that points further than this from its target goes round a corner


class ScenePose(NamedTuple):
    position: Position
    heading_rad: float  # of the picture's centre


def measured_poses(scenes: dict[str, Scene]) -> dict[str, ScenePose]:
    """A picture with no heading is turned so that its links point at their targets. With neither, it faces +y."""
    positions = {id: scene.position for id, scene in scenes.items() if scene.position}
    poses = {}
    for id, scene in scenes.items():
        yaws_rad = {spot.target: spot.yaw_rad for spot in scene.hotspots if spot.yaw_rad is not None}
        votes = (cmath.rect(1, bearing(positions[id], positions[to])[0] - yaw) for to, yaw in yaws_rad.items())
        heading_rad = cmath.phase(sum(votes)) if scene.heading_rad is None else scene.heading_rad
        poses[id] = ScenePose(positions[id], heading_rad)
    return poses


def estimated_poses(scenes: dict[str, Scene], graph: nx.Graph) -> dict[str, ScenePose]:
    """All on one storey. Parts that no link joins are set side by side."""
    poses, left_m = {}, 0.0
    for part in nx.connected_components(graph):
        ids = [id for id in scenes if id in part]
        headings_rad, places = solve(len(ids), _sightings(scenes, ids), _compasses([scenes[id] for id in ids]))
        places[:, 0] += left_m - places[:, 0].min()
        left_m = places[:, 0].max() + 3 * STEP_M
        for id, heading_rad, (x, y) in zip(ids, headings_rad.tolist(), places.round(3).tolist(), strict=True):
            poses[id] = ScenePose((x, y, CAMERA_HEIGHT_M), heading_rad)
    return poses


def _sightings(scenes: dict[str, Scene], ids: list[str]) -> list[Bearing]:
    number = {id: index for index, id in enumerate(ids)}
    return [
        Bearing(number[id], number[spot.target], spot.yaw_rad, spot.distance_m, spot.arrival_yaw_rad)
        for id in ids
        for spot in scenes[id].hotspots
        if spot.yaw_rad is not None
    ]


def _compasses(scenes: list[Scene]) -> list[Compass]:
    """Compasses that all say the same were never set."""
    measured = [Compass(n, s.heading_rad, MEASURED) for n, s in enumerate(scenes) if s.heading_rad is not None]
    hinted = [Compass(n, s.heading_hint_rad, HINTED) for n, s in enumerate(scenes) if s.heading_hint_rad is not None]
    return measured + (hinted if len({hint.heading_rad for hint in hinted}) > 1 else hinted[:1])


def nearest_pairs(poses: dict[str, ScenePose]) -> list[tuple[str, str]]:
    """The relative neighbourhood graph: pairs with no third place that is nearer to both. It is always connected."""
    ids, positions = list(poses), [pose.position for pose in poses.values()]
    gaps = cdist(positions, positions).astype(np.float32)
    return [
        (ids[a], ids[b])
        for a in range(len(ids))
        for b in a + 1 + np.flatnonzero(np.maximum(gaps[a], gaps[a + 1 :]).min(1) >= gaps[a, a + 1 :])
    ]


def add_ways_back(scenes: dict[str, Scene], poses: dict[str, ScenePose]) -> None:
    """The way back along a one-way link is straight at its scene, unless the link itself does not point straight.

    Then it leads through rooms that the tour leaves out, and takes the door of the shortest way back that is shown.
    """
    yaws_rad = {(id, s.target): s.yaw_rad for id in scenes for s in scenes[id].hotspots if s.yaw_rad is not None}
    shown = nx.DiGraph(list(yaws_rad))
    for (here, there), yaw_rad in yaws_rad.items():
        off_rad = wrap(poses[here].heading_rad + yaw_rad - bearing(poses[here].position, poses[there].position)[0])
        if abs(off_rad) > BEND_RAD and (there, here) not in yaws_rad and nx.has_path(shown, there, here):
            scenes[there].hotspots.append(Hotspot(here, yaws_rad[there, nx.shortest_path(shown, there, here)[1]]))
