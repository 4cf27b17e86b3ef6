"""From a tour, as its author left it, to a building."""

import math
import re
import unicodedata
from collections.abc import Iterable
from statistics import median

import networkx as nx

from evolvenav_world.env.layout import Layout, Start, Viewpoint
from evolvenav_world.errors import UserError
from evolvenav_world.importers.pictures import turned
from evolvenav_world.importers.placing import ScenePose, add_ways_back, estimated_poses, measured_poses, nearest_pairs
from evolvenav_world.importers.source import Source, listing
from evolvenav_world.importers.tour import Draft, Hotspot, Scene, Tour, check_link_count

USUAL_STEP_M = (0.2, 30.0)  # a building whose median link is outside these was measured in another unit


def draft_of(tour: Tour, source: Source) -> Draft:
    """Every link can be walked both ways, and lies where its hotspot does."""
    _drop_idle_links(tour, source)
    graph = nx.Graph({id: [spot.target for spot in scene.hotspots] for id, scene in tour.scenes.items()})
    is_measured = all(scene.position for scene in tour.scenes.values())
    if not is_measured:
        _check_bearings(tour, graph)
    elif any(spot.distance_m for scene in tour.scenes.values() for spot in scene.hotspots):
        source.warn("the links' distances are not used, since the photos have positions")
    poses = measured_poses(tour.scenes) if is_measured else estimated_poses(tour.scenes, graph)
    if is_guessed := is_measured and len(graph) > 1 and not graph.edges:
        source.warn(f"{tour.file.name} has no links, so each photo is joined to its nearest, even through a wall")
        graph.add_edges_from(nearest_pairs(poses))
    _check_lengths(tour, graph, poses, source)
    add_ways_back(tour.scenes, poses)
    ids, start = _safe_ids(tour.scenes), _start(tour, graph, source)
    layout = Layout(
        format=1,
        name=tour.name,
        viewpoints=[_viewpoint(id, scene, poses[id], graph[id], ids) for id, scene in tour.scenes.items()],
        estimated=is_guessed or not is_measured,
        start=Start(viewpoint=ids[start], heading_rad=_heading(poses[start], tour.scenes[start].first_yaw_rad)),
    )
    return Draft(layout, {ids[id]: turned(scene.picture, poses[id].heading_rad) for id, scene in tour.scenes.items()})


def _drop_idle_links(tour: Tour, source: Source) -> None:
    """Of several links to one scene, the first with a yaw counts. A link to a scene that was deleted leads nowhere."""
    check_link_count(tour.file, sum(len(scene.hotspots) for scene in tour.scenes.values()))
    for id, scene in tour.scenes.items():
        kept: dict[str, Hotspot] = {}
        for spot in sorted(scene.hotspots, key=lambda spot: spot.yaw_rad is None):
            link = f"{tour.file.name} links {id!r} to {spot.target!r}"
            if spot.target not in tour.scenes:
                source.warn(f"{link}, which is no scene: the link is left out")
            elif spot.target == id:
                source.warn(f"{link}, which is itself: the link is left out")
            elif spot.yaw_rad not in (kept.setdefault(spot.target, spot).yaw_rad, None):
                source.warn(f"{link} more than once: the link at {math.degrees(spot.yaw_rad or 0):g}° is left out")
        scene.hotspots = [kept[target] for target in sorted(kept)]


def _check_bearings(tour: Tour, graph: nx.Graph) -> None:
    if len(graph) > 1 and not graph.edges:
        raise UserError(f"{tour.file} has neither positions nor links between its scenes, so it cannot be walked")
    seen = {(id, s.target) for id, scene in tour.scenes.items() for s in scene.hotspots if s.yaw_rad is not None}
    for here, there in graph.edges:
        if not seen & {(here, there), (there, here)}:
            raise UserError(
                f"{tour.file} does not say where {there!r} lies from {here!r}: "
                "give each link a yaw, or each photo an x and a y"
            )


def _check_lengths(tour: Tour, graph: nx.Graph, poses: dict[str, ScenePose], source: Source) -> None:
    lengths_m = {(a, b): math.dist(poses[a].position, poses[b].position) for a, b in graph.edges}
    if lengths_m and not USUAL_STEP_M[0] <= (usual_m := median(lengths_m.values())) <= USUAL_STEP_M[1]:
        raise UserError(f"{tour.file} puts linked photos about {usual_m:.3g} apart: lengths must be in metres")
    for (here, there), length_m in lengths_m.items():
        if length_m == 0:
            raise UserError(f"{tour.file} puts {here!r} and {there!r} in the same place")
    long = [f"{a!r} to {b!r} ({m:,.0f} m)" for (a, b), m in lengths_m.items() if m > USUAL_STEP_M[1]]
    if long:
        source.warn(f"{tour.file.name} has links that are unusually long: {listing(long)}")


def _start(tour: Tour, graph: nx.Graph, source: Source) -> str:
    """The tour's first scene, unless that leads nowhere."""
    first = [tour.start] if tour.start is not None and tour.start in graph else []
    start = next((id for id in (*first, *tour.scenes) if graph[id]), next(iter(tour.scenes)))
    if tour.start not in (None, start):
        source.warn(f"the first scene, {tour.start!r}, is missing or leads nowhere: the start is {start!r}")
    reached = nx.node_connected_component(graph, start)
    if cut_off := [repr(id) for id in tour.scenes if id not in reached]:
        source.warn(f"no link leads from the start to {listing(cut_off)}")
    return start


def _safe_ids(ids: Iterable[str]) -> dict[str, str]:
    """Ids that are safe in a path and a URL, and differ even where a disk ignores letter case."""
    safe, taken = {}, set()
    for id in ids:
        letters = unicodedata.normalize("NFKD", id).encode("ascii", "ignore").decode()
        name = stem = re.sub(r"[^A-Za-z0-9_]+", "-", letters)[:64].strip("-_") or "scene"
        number = 1
        while name.lower() in taken:
            name = f"{stem}-{(number := number + 1)}"
        safe[id] = name
        taken.add(name.lower())
    return safe


def _viewpoint(id: str, scene: Scene, pose: ScenePose, neighbors: Iterable[str], ids: dict[str, str]) -> Viewpoint:
    return Viewpoint(
        id=ids[id],
        name=scene.name or id,
        position=pose.position,
        neighbors=sorted(ids[there] for there in neighbors),
        headings_rad={ids[s.target]: _heading(pose, s.yaw_rad) for s in scene.hotspots if s.yaw_rad is not None},
    )


def _heading(pose: ScenePose, yaw_rad: float) -> float:
    return round((pose.heading_rad + yaw_rad) % math.tau, 4)
