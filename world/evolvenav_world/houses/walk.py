"""Spreads viewpoints over the free floor, each within a clear step of an earlier one, so the graph is connected."""

import math
from itertools import combinations, product

import networkx as nx
import numpy as np

from evolvenav_world.env.layout import Viewpoint
from evolvenav_world.houses.geometry import CAMERA_M, Box, crossings, stack
from evolvenav_world.houses.storey import Storey, UnfitError

COUNTS = {1: range(20, 31), 2: range(28, 43)}  # by the number of storeys
GRID_M = 0.25
NEAREST_M, IDEAL_M, FARTHEST_M = 1.45, 2.0, 3.0
STANDING_ROOM_M = 0.35  # between a viewpoint and furniture
WALL_DISTANCE_M = 0.6
PASSING_ROOM_M = 0.1  # between an edge and anything


def place_viewpoints(storeys: list[Storey]) -> list[Viewpoint]:
    """The first viewpoint is the one inside the front door, or else the one at the foot of the stairs."""
    flight, graph = storeys[0].flight, nx.Graph()
    stations = flight.stations() if flight else []
    for storey in storeys:
        first = stations[-1 if storey.floor_m else 0][:2] if stations else None
        graph.update(_walk(storey, first))
    nx.add_path(graph, stations)
    if len(graph) not in COUNTS[len(storeys)]:
        raise UnfitError
    ids = {position: f"v{number:02}" for number, position in enumerate(graph, 1)}
    return [
        Viewpoint(id=ids[here], position=here, neighbors=sorted(map(ids.__getitem__, graph[here]))) for here in graph
    ]


def _walk(storey: Storey, first: tuple[float, float] | None) -> nx.Graph:
    """One storey's graph, whose nodes are positions."""
    obstacles = stack(box.grown(PASSING_ROOM_M) for box in storey.walls + _furniture(storey))
    points = _spread(storey, obstacles, first)
    edges = np.array([_reachable(point, points, obstacles) for point in points])
    edges = edges & edges.T & ~np.eye(len(points), dtype=bool)
    _check(storey, points, edges)
    graph = nx.from_numpy_array(edges, nodelist=[(x, y, storey.floor_m + CAMERA_M) for x, y in points.tolist()])
    for room in storey.rooms:
        _join_parts(graph, room.box, storey)
    return graph


def _join_parts(graph: nx.Graph, room: Box, storey: Storey) -> None:
    """Where a table or a bed parts a room's viewpoints, link each two parts by the shortest step round it.

    The two ends must see each other over the furniture, with no stairwell between them.
    """
    inside = graph.subgraph(position for position in graph if room.contains(*position[:2]))
    barriers = stack([piece.box for piece in storey.pieces if piece.box.z0 < CAMERA_M < piece.box.z1] + storey.wells)

    def in_sight(step: tuple[tuple[float, ...], ...]) -> bool:
        ends = np.array(step)[:, :2]
        enter, _ = crossings(ends[0], ends[1:] - ends[0], barriers)
        return bool((enter > 1).all())

    for parts in combinations(list(nx.connected_components(inside)), 2):
        if steps := sorted(filter(in_sight, product(*parts))):
            graph.add_edge(*min(steps, key=lambda step: math.dist(*step)))
    if not nx.is_connected(inside):
        raise UnfitError


def _furniture(storey: Storey) -> list[Box]:
    return [piece.box for piece in storey.pieces if not piece.is_rug] + storey.wells


def _standing_places(storey: Storey) -> tuple[np.ndarray, np.ndarray]:
    """Grid points (n, 2) with space to stand, and the merit of each: open floor, in line with a doorway."""
    places, merits = [], []
    for room in storey.rooms:
        box = room.box
        xs, ys = np.meshgrid(np.arange(box.x0, box.x1, GRID_M), np.arange(box.y0, box.y1, GRID_M))
        points = np.stack([xs.ravel(), ys.ravel()], axis=1)
        to_wall_m = np.minimum(points - box[:2], np.array(box[3:5]) - points).min(axis=1)
        near = stack(other for other in _furniture(storey) if box.contains(*other.centre))
        apart_m = np.maximum(near[:, :2] - points[:, None], points[:, None] - near[:, 3:5]).clip(0)
        to_furniture_m = np.linalg.norm(apart_m, axis=2).min(axis=1, initial=np.inf)
        free = (to_wall_m >= WALL_DISTANCE_M) & (to_furniture_m >= STANDING_ROOM_M)
        places.append(points[free])
        merits.append(np.minimum(to_wall_m, to_furniture_m + 0.2)[free].clip(max=1.2))
    points = np.concatenate(places)
    sides = [opening.side for opening in storey.openings if opening.kind == "doorway"]
    approaches = np.array([side.point(side.middle_m, out_m) for side in sides for out_m in (-1.0, 1.0)])
    to_approach_m = np.linalg.norm(points[:, None] - approaches, axis=2).min(axis=1)
    return points, 2 * np.concatenate(merits) + (1 - to_approach_m).clip(0)


def _spread(storey: Storey, obstacles: np.ndarray, first: tuple[float, float] | None) -> np.ndarray:
    places, merits = _standing_places(storey)
    if first is None:
        door = next(opening.side for opening in storey.openings if opening.kind == "door")
        first = places[np.argmin(np.linalg.norm(places - door.point(door.middle_m, 1.0), axis=1))]
    chosen = [np.array(first)]
    step_m = np.full(len(places), np.inf)  # to the nearest viewpoint that can be walked to
    rooms = stack(room.box for room in storey.rooms)
    owners = ((places[:, None] > rooms[:, :2]) & (places[:, None] < rooms[:, 3:5])).all(axis=2).argmax(axis=1)
    least_step_m = np.full(len(places), NEAREST_M - 0.3)  # a room's first viewpoint may stand closer
    while True:
        distances_m = np.linalg.norm(places - chosen[-1], axis=1)
        least_step_m[owners == owners[distances_m.argmin()]] = NEAREST_M
        linked = _reachable(chosen[-1], places, obstacles)
        step_m[linked] = np.minimum(step_m, distances_m)[linked]
        step_m[distances_m < 1.0] = 0
        scores = np.where(step_m >= least_step_m, merits - 0.7 * np.abs(step_m - IDEAL_M), -np.inf)
        if scores.max() == -np.inf:
            return np.array(chosen)
        chosen.append(places[np.argmax(scores)])


def _reachable(origin: np.ndarray, points: np.ndarray, obstacles: np.ndarray) -> np.ndarray:
    within = np.linalg.norm(points - origin, axis=1) <= FARTHEST_M
    near = (np.maximum(obstacles[:, :2] - origin, origin - obstacles[:, 3:5]) < FARTHEST_M).all(axis=1)
    enter, _ = crossings(origin, points[within] - origin, obstacles[near])
    within[within] = (enter > 1).all(axis=1)
    return within


def _check(storey: Storey, points: np.ndarray, edges: np.ndarray) -> None:
    """Every room needs a viewpoint, and every doorway an edge."""
    if len({storey.room_at(x, y) for x, y in points.tolist()}) < len(storey.rooms):
        raise UnfitError
    doorways = stack(opening.box for opening in storey.openings if opening.kind == "doorway")
    entries = [crossings(point, points[row] - point, doorways)[0] for point, row in zip(points, edges, strict=True)]
    if not (np.concatenate(entries) < 1).any(axis=0).all():
        raise UnfitError
