import json
import math
import random
import shutil
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolvenav_world.datasets.demo import DEMO_ROOT
from evolvenav_world.datasets.synthetic import DEMO_HOUSES
from evolvenav_world.env.building import Building
from evolvenav_world.env.geometry import VIEW_ANGLES_RAD, bearing, direction_of, nearest_view, wrap
from evolvenav_world.env.walk import Walk
from evolvenav_world.errors import UserError
from evolvenav_world.views.landmarks import landmarks_in
from evolvenav_world.world import World
from servers import CHECKOUT


def test_heading_is_zero_along_y_and_grows_to_the_right():
    assert bearing((0, 0, 0), (0, 2, 0)) == (0, 0)
    assert bearing((0, 0, 0), (2, 0, 2)) == pytest.approx((math.pi / 2, math.pi / 4))
    assert bearing((0, 0, 0), (-2, 0, 0))[0] == pytest.approx(3 * math.pi / 2)


@pytest.mark.parametrize(
    ("turn", "elevation", "direction"),
    [(44, 9, "front"), (46, 0, "right"), (-134, 0, "left"), (270, 0, "left"), (136, 0, "behind"), (0, 11, "above"),
     (180, -11, "below"), (-350, 0, "front")],
)  # fmt: skip
def test_directions_are_the_papers(turn, elevation, direction):
    assert direction_of(math.radians(turn), math.radians(elevation)) == direction


@given(st.floats(-20, 20), st.floats(-1.5, 1.5))
def test_no_view_is_nearer_than_the_nearest(heading_rad, elevation_rad):
    gaps = [math.hypot(wrap(heading_rad - h), elevation_rad - e) for h, e in VIEW_ANGLES_RAD]
    assert gaps[nearest_view(heading_rad, elevation_rad)] == pytest.approx(min(gaps))


def test_landmarks_go_by_one_name_each():
    assert landmarks_in("Two sofas, a coffee table and a couch by the TV") == ("couch", "coffee table", "television")


@given(st.integers(0, 10**6), st.integers(0, 30))
def test_any_walk_follows_edges_and_is_offered_only_what_it_has_seen(world, seed, far_candidates):
    rng, building = random.Random(seed), world.building("elm")
    walk = Walk(building, "Go.", rng.choice(list(building.positions)), rng.uniform(-7, 7), 12, far_candidates)
    while not walk.map.outcome:
        stop, *moves = walk.map.candidates
        seen = {there for here in walk.map.path for there in building.links[here]} - set(walk.map.path)
        near = seen & set(building.links[walk.map.viewpoint])
        assert stop.is_stop
        assert near <= {move.viewpoint for move in moves} <= seen
        assert len(moves) == min(len(near) + far_candidates, len(seen))
        assert all(set(move.path[:-1]) <= set(walk.map.path) for move in moves)
        walk.take(rng.choice(moves or [stop]))
    assert all(there in building.links[here] for here, there in pairwise(walk.map.path))


def test_a_viewpoint_that_is_not_included_has_no_edges(root, world, tmp_path):
    shutil.copytree(root, tmp_path, dirs_exist_ok=True)
    file = tmp_path / "connectivity" / "elm_connectivity.json"
    nodes = json.loads(file.read_text())
    nodes[1]["included"] = False
    file.write_text(json.dumps(nodes))
    expected = {v: set(links) - {"v02"} for v, links in world.building("elm").links.items() if v != "v02"}
    assert {v: set(links) for v, links in World(tmp_path).building("elm").links.items()} == expected


def test_a_dialog_becomes_one_instruction(world):
    episode = world.episode("cvdn", "val_unseen", "0")
    assert episode.instruction == "Find the room with the sink.\nQ: Left or right?\nA: Left, then on."
    assert episode.goals == episode.path[-2:]


def test_the_demo_has_three_houses_and_episodes_whose_goals_are_far(world):
    houses = [world.building(id) for id in DEMO_HOUSES]
    panoramas = [house.panorama(v) for house in houses for v in house.positions if len(house.captions(v)) == 8]
    assert len(panoramas) == sum(len(house.positions) for house in houses) >= 75
    assert sum(panorama.stat().st_size for panorama in panoramas) <= 18 * 2**20
    for split, least_count, least_m in (("val_unseen", 300, 3.5), ("free", 120, 3)):
        episodes = world.episodes("demo", split).values()
        assert len(episodes) >= least_count
        for episode in episodes:
            house = world.building(episode.building)
            assert house.edges_of(episode.path)[-1].viewpoint in episode.goals
            assert house.distance_m(episode.start, episode.goals) >= least_m
    tasks = world.tasks("demo", "val_unseen")
    assert sum(house.distance_m(episode.start, episode.goals) < 6 for house, episode in tasks) <= 6


def test_a_users_building_hides_a_demo_house_of_its_id_and_that_houses_episodes(tmp_path):
    (folder := tmp_path / "buildings" / "hazel").mkdir(parents=True)
    shutil.copy(DEMO_ROOT / "buildings" / "alder" / "building.json", folder)
    world = World(tmp_path)
    assert world.building("hazel").layout.name == "Alder House"
    for split in ("val_unseen", "free"):
        assert {episode.building for episode in world.episodes("demo", split).values()} == {"alder", "linden"}


def test_an_episode_cannot_take_the_place_of_another(root, tmp_path):
    shutil.copytree(root, tmp_path, dirs_exist_ok=True)
    file = tmp_path / "R2R" / "R2R_val_unseen.json"
    file.write_text(json.dumps(2 * json.loads(file.read_text())))
    with pytest.raises(UserError, match="a second episode has the id '0_0'"):
        World(tmp_path).episodes("r2r", "val_unseen")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"heading_rad"', '"heading"', r"start\.heading: Extra"),
        ('"viewpoint": "hall"', '"viewpoint": "Hall"', "the start, 'Hall', is no viewpoint"),
        ('["hall"]', "[]", "kitchen does not list hall"),
        ('"id": "kitchen"', '"id": "../kitchen"', r"viewpoints\[1\]\.id"),
    ],
)
def test_the_documented_building_opens_and_a_slip_in_it_is_named(tmp_path, old, new, cause):
    example = (CHECKOUT / "docs" / "buildings.md").read_text().split("```json")[-1].partition("```")[0]
    (tmp_path / "building.json").write_text(example)
    assert Building.from_folder(tmp_path).links["hall"]["kitchen"].distance_m == 2
    (tmp_path / "building.json").write_text(example.replace(old, new))
    with pytest.raises(UserError, match=cause):
        Building.from_folder(tmp_path)
