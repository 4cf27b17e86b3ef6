import math
from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from evolvenav_world.houses import generate_house
from evolvenav_world.houses.catalogue import Model
from evolvenav_world.houses.geometry import CEILING_M, Box, Side
from evolvenav_world.houses.house import House
from evolvenav_world.houses.storey import Opening, Piece, Room, Storey
from evolvenav_world.layout import Layout, Viewpoint


@pytest.fixture(scope="module", params=[*range(10), -1, 10**30])
def house(request):
    return generate_house(request.param)


def edges(house):
    position = {viewpoint.id: np.array(viewpoint.position[:2]) for viewpoint in house.viewpoints}
    return [(position[here.id], position[there]) for here in house.viewpoints for there in here.neighbors]


def overlap(first, second):
    return all(min(first[axis + 3], second[axis + 3]) - max(first[axis], second[axis]) > 1e-4 for axis in range(3))


def test_a_seed_gives_one_house_and_another_seed_another():
    assert generate_house(7) == generate_house(7)
    assert generate_house(7).storey.rooms != generate_house(8).storey.rooms


def test_layout_survives_json(house):
    layout = house.layout("Test")
    assert Layout.model_validate_json(layout.model_dump_json()) == layout
    assert {shape.kind for shape in layout.plan} == {"room", "wall", "window", "furniture"}


def test_viewpoints_are_connected_and_about_two_metres_apart(house):
    assert nx.is_connected(nx.Graph({here.id: here.neighbors for here in house.viewpoints}))
    assert 20 <= len(house.viewpoints) <= 30
    assert 1.6 < np.mean([math.dist(*edge) for edge in edges(house)]) < 2.5


def test_every_room_has_a_viewpoint_and_the_home_is_complete(house):
    for room in house.storey.rooms:
        assert any(room.box.contains(*viewpoint.position[:2]) for viewpoint in house.viewpoints)
    assert {"hallway", "living room", "dining room", "kitchen", "bedroom", "bathroom"} <= {
        *house.room_labels().values()
    }
    assert {"sofa", "bed", "toilet", "refrigerator", "stove"} <= {piece.model.word for piece in house.storey.pieces}


def test_no_edge_crosses_a_wall_or_furniture(house):
    points = np.concatenate([np.linspace(*edge, 100) for edge in edges(house)])
    for shape in house.layout("Test").plan:
        if shape.kind != "room":
            inside = (points > np.min(shape.outline, axis=0)) & (points < np.max(shape.outline, axis=0))
            assert not inside.all(axis=1).any(), shape


def test_nothing_overlaps(house):
    furniture = [piece.box for piece in house.storey.pieces if not piece.is_rug]
    for boxes in (furniture, [room.box for room in house.storey.rooms]):
        assert not [pair for pair in combinations(boxes, 2) if overlap(*pair)]
    assert not [box for box in furniture for wall in house.storey.walls if overlap(box, wall)]


def test_nothing_floats(house):
    boxes = [piece.box for piece in house.storey.pieces]
    for box in boxes:
        rests = box.z0 == 0 or any(base.z1 == box.z0 and base.contains(*box.centre) for base in boxes)
        on_wall = any(overlap(box.grown(0.005), wall) for wall in house.storey.walls)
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
    return House(0, Storey(rooms, [doorway], pieces), [Viewpoint(id="v01", position=(2, 2, 1.5), neighbors=[])])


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
