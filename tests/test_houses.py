import json
import math
from importlib.resources import files
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from evolvenav_world.env.geometry import bearing, direction_of
from evolvenav_world.env.layout import Layout, Viewpoint
from evolvenav_world.houses import generate_house
from evolvenav_world.houses.catalogue import Model
from evolvenav_world.houses.geometry import CAMERA_M, CEILING_M, STOREY_M, Box, Side, stack
from evolvenav_world.houses.house import House
from evolvenav_world.houses.storey import Opening, Piece, Room, Storey
from evolvenav_world.houses.walk import PASSING_ROOM_M

DEMO_SEEDS = {"alder": (7, 1), "hazel": (3, 1), "linden": (5, 2)}  # with the number of storeys


@pytest.fixture(scope="module", params=[(seed, storeys) for seed in (*range(8), -1, 10**30) for storeys in (1, 2)])
def house(request):
    return generate_house(*request.param)


def edges(house):
    position = {viewpoint.id: np.array(viewpoint.position) for viewpoint in house.viewpoints}
    return [(position[here.id], position[there]) for here in house.viewpoints for there in here.neighbors]


def overlap(first, second):
    return all(min(first[axis + 3], second[axis + 3]) - max(first[axis], second[axis]) > 1e-4 for axis in range(3))


def test_a_seed_gives_one_house_and_another_seed_another():
    assert generate_house(7) == generate_house(7)
    assert generate_house(7).storeys[0].rooms != generate_house(8).storeys[0].rooms


def test_layout_survives_json(house):
    layout = house.layout("Test")
    assert Layout.model_validate_json(layout.model_dump_json()) == layout
    kinds = {"room", "wall", "window", "furniture"} | ({"stairs"} if len(house.storeys) > 1 else set())
    assert {(shape.kind, shape.floor_m) for shape in layout.plan} == {
        (k, s.floor_m) for k in kinds for s in house.storeys
    }


def test_viewpoints_are_connected_and_about_two_metres_apart(house):
    assert nx.is_connected(nx.Graph({here.id: here.neighbors for here in house.viewpoints}))
    assert 20 <= len(house.viewpoints) <= 42
    assert 1.6 < np.mean([math.dist(*edge) for edge in edges(house)]) < 2.5


def test_every_room_has_a_viewpoint_and_the_home_is_complete(house):
    for storey in house.storeys:
        points = [(x, y) for x, y, z in (v.position for v in house.viewpoints) if z == storey.floor_m + CAMERA_M]
        assert all(any(room.box.contains(*point) for point in points) for room in storey.rooms)
    assert {"hallway", "living room", "dining room", "kitchen", "bedroom", "bathroom"} <= {
        *house.room_labels().values()
    }
    assert {"sofa", "bed", "toilet", "refrigerator", "stove"} <= {p.model.word for s in house.storeys for p in s.pieces}


def test_no_edge_crosses_a_wall_or_the_stairwell(house):
    points = np.concatenate([np.linspace(*edge, 100) for edge in edges(house)])
    for shape in house.layout("Test").plan:
        # Only the stairs' own edges, which are not level, may cross the stairs.
        height_m = 1e-6 if shape.kind == "stairs" else STOREY_M / 2
        level = points[np.abs(points[:, 2] - CAMERA_M - shape.floor_m) < height_m, :2]
        inside = (level > np.min(shape.outline, axis=0)) & (level < np.max(shape.outline, axis=0))
        assert shape.kind in ("room", "furniture") or not inside.all(axis=1).any(), shape


def room_graphs(house):
    """For each room, the graph of the positions in it."""
    graph = nx.Graph((tuple(here), tuple(there)) for here, there in edges(house))
    for storey in house.storeys:
        level = [position for position in graph if position[2] == storey.floor_m + CAMERA_M]
        for room in storey.rooms:
            yield graph.subgraph(position for position in level if room.box.contains(*position[:2]))


def passes_through(boxes, here, there):
    points, boxes = np.linspace(here, there, 1000)[:, None, :2], stack(boxes)
    return ((points > boxes[:, :2]) & (points < boxes[:, 3:5])).all(axis=2).any()


def test_a_rooms_viewpoints_are_joined_within_it(house):
    assert all(nx.is_connected(graph) for graph in room_graphs(house))


def test_an_edge_crosses_furniture_only_below_the_eye_and_to_join_a_parted_room(house):
    for storey in house.storeys:
        level = [edge for edge in edges(house) if edge[0][2] == edge[1][2] == storey.floor_m + CAMERA_M]
        furniture = [piece.box for piece in storey.pieces if not piece.is_rug]
        tall = [box for box in furniture if box.z0 < CAMERA_M < box.z1]
        margins = [box.grown(PASSING_ROOM_M - 1e-6) for box in furniture]
        detours = [(tuple(here), tuple(there)) for here, there in level if passes_through(margins, here, there)]
        assert not any(passes_through(tall, *edge) for edge in detours)
        for here, there in detours:
            (room,) = (graph for graph in room_graphs(house) if here in graph and there in graph)
            assert not nx.has_path(nx.restricted_view(room, [], detours), here, there)


@pytest.fixture(params=DEMO_SEEDS)
def demo_house(request):
    return files("evolvenav_world") / "demo" / "buildings" / request.param


def demo_viewpoints(folder):
    return Layout.model_validate_json((folder / "building.json").read_text()).viewpoints


def demo_rows(folder, *stems):
    return [row for stem in stems for row in json.loads((folder / f"{stem}.json").read_text())]


def test_the_demo_has_the_generators_viewpoints(demo_house):
    assert demo_viewpoints(demo_house) == generate_house(*DEMO_SEEDS[demo_house.name]).viewpoints


def test_the_demos_requests_walk_along_edges_to_a_goal(demo_house):
    graph = nx.Graph({here.id: here.neighbors for here in demo_viewpoints(demo_house)})
    for row in demo_rows(demo_house, "requests", "follow_ups", "tuning"):
        assert nx.is_path(graph, row["path"]), row
        assert row["path"][-1] in row["goals"] if row["goals"] else len(row["path"]) == 1, row
        if row["kind"] == "follow_up":
            assert nx.is_path(graph, row["earlier"]["path"]), row
            assert row["earlier"]["path"][-1] == row["path"][0], row


def test_tuning_shares_no_instruction_with_the_test_sets(demo_house):
    tuning = {row["instruction"].lower() for row in demo_rows(demo_house, "tuning")}
    assert tuning.isdisjoint(row["instruction"].lower() for row in demo_rows(demo_house, "requests", "follow_ups"))


def test_the_stairs_are_the_only_way_up_and_upper_rooms_stand_on_lower_ones(house):
    climbs = [(here, there) for here, there in edges(house) if there[2] > here[2]]
    assert len(climbs) == 3 * (len(house.storeys) - 1)
    ground = house.storeys[0]
    for here, there in climbs:
        assert direction_of(0.0, bearing(here, there)[1]) == "above"
        assert ground.flight.well.contains(*(here + there)[:2] / 2)
    for room in house.storeys[-1].rooms:
        corners = [*room.box.grown(-0.1).outline(), room.box.centre]
        assert all(any(below.box.contains(*corner) for below in ground.rooms) for corner in corners)


def test_nothing_overlaps(house):
    for storey in house.storeys:
        furniture = [piece.box for piece in storey.pieces if not piece.is_rug]
        for boxes in (furniture + storey.wells, [room.box for room in storey.rooms]):
            assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]
        assert not [box for box in furniture for wall in storey.walls if overlap(box, wall)]
        assert not [well for well in storey.wells for opening in storey.openings if overlap(well, opening.box)]


def test_nothing_floats(house):
    for storey in house.storeys:
        boxes = [piece.box for piece in storey.pieces]
        for box in boxes:
            rests = box.z0 == 0 or any(base.z1 == box.z0 and base.contains(*box.centre) for base in boxes)
            on_wall = any(overlap(box.grown(0.005), wall) for wall in storey.walls)
            assert rests or on_wall or box.z1 == pytest.approx(CEILING_M)


def test_something_is_in_sight_everywhere(house):
    for viewpoint in house.viewpoints:
        assert len(house.sightings(viewpoint.id)) >= 3


@pytest.fixture
def two_rooms():
    """From the hallway, the bedroom lies along +x, through a doorway."""

    def cube(word, x, y, height_m=1.0):
        return Piece(Model(word, word, "", 0.6, 0.6, height_m), x, y)

    rooms = [Room("hallway", Box(0, 0, 0, 4, 6, CEILING_M)), Room("bedroom", Box(4, 0, 0, 8, 6, CEILING_M))]
    doorway = Opening("doorway", Side(1, 4, -1, 1.5, 2.5), 0.0, 2.1)
    pieces = [cube("bed", 6, 2), cube("desk", 5, 5), cube("wardrobe", 2, 4, 2.0), cube("basket", 2, 5)]
    return House(0, [Storey(rooms, [doorway], pieces)], [Viewpoint(id="v01", position=(2, 2, 1.5), neighbors=[])])


def test_walls_and_wardrobes_hide_things_and_doorways_do_not(two_rooms):
    seen = {sighting.word: sighting for sighting in two_rooms.sightings("v01")}
    assert set(seen) == {"bed", "wardrobe", "doorway"}
    assert seen["wardrobe"].heading_rad == pytest.approx(0, abs=0.03)
    assert seen["bed"].heading_rad == pytest.approx(math.pi / 2, abs=0.03)
    assert seen["bed"].distance_m == pytest.approx(4)
    assert seen["bed"].elevation_rad == pytest.approx(math.atan2(-1, 4))
    assert seen["bed"].width_rad == pytest.approx(2 * math.atan2(0.3, 3.7), abs=0.03)


def test_a_ray_ends_in_the_room_beyond_a_doorway(two_rooms):
    assert two_rooms.room_ahead("v01", math.pi / 2) == "bedroom"
    assert two_rooms.room_ahead("v01", math.pi / 4) == "hallway"
