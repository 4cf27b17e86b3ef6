"""Uploading a tour."""

import json

import pytest

from evolvenav_world.files import user_root
from servers import STREAM, step, zipped

pytestmark = pytest.mark.parametrize("database", ["sqlite"], indirect=True)  # a tour is stored in files


def tour(world, **changes):
    """A Pannellum tour of two of the demo's panoramas, whose names are markup."""
    scenes = {
        here: {"title": f"<img src=x onerror=alert(1)> {here}", "panorama": f"{here}.jpg"}
        | {"hotSpots": [{"type": "scene", "sceneId": there, "yaw": yaw}]}
        for here, there, yaw in (("v01", "v02", 30), ("v02", "v01", -100))
    }
    files = {f"{id}.jpg": world.building("alder").panorama(id).read_bytes() for id in scenes}
    return zipped(files | {"tour.json": json.dumps({"default": {"firstScene": "v01"}, "scenes": scenes})} | changes)


def test_a_tour_shows_its_progress_and_can_be_walked_at_once_on_any_replica(client, start_server, world):
    other, response = start_server(), client.put("/buildings/mine", content=tour(world), headers=STREAM)
    *events, last = response.text.strip().split("\n\n")
    assert last == 'event: building\ndata: {"id":"mine","warnings":[]}'
    assert events[-1] == 'event: progress\ndata: {"stage":"Looking at the panoramas","done":2,"total":2}'
    assert step(other, building="mine", instruction="Go on.")["candidates"][0]["viewpoint"] == "v02"
    assert client.get("/buildings/mine").json()["estimated"]
    assert [client.put(f"/buildings/{id}", content=b"").status_code for id in ("mine", "alder", "elm")] == [409] * 3


def test_a_dropped_link_and_an_unreachable_room_are_in_the_answer(client, world, monkeypatch):
    monkeypatch.setattr("evolvenav_model.perception.precompute.perceive", lambda *arguments: None)
    scenes = {
        "hall": {"panorama": "v01.jpg", "hotSpots": [{"sceneId": "den", "yaw": 0}, {"sceneId": "cellar", "yaw": 9}]},
        "den": {"panorama": "v02.jpg"},
        "attic": {"panorama": "v02.jpg"},
    }
    content = tour(world, **{"tour.json": json.dumps({"default": {"firstScene": "hall"}, "scenes": scenes})})
    warnings = client.put("/buildings/mine", content=content).json()["warnings"]
    assert [any(room in warning for warning in warnings) for room in ("cellar", "attic")] == [True, True]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"v02.jpg": "words"}, "home.zip/v02.jpg is not a JPEG"),
        ({"../up.txt": ""}, "home.zip holds '../up.txt', which leaves its folder"),
    ],
)
def test_a_broken_tour_names_the_file_and_leaves_nothing(client, world, changes, cause):
    for _ in range(2):  # the first must not keep the second out
        response = client.put("/buildings/mine?name=home.zip", content=tour(world, **changes))
        assert response.status_code == 422
        assert response.json()["detail"].startswith(cause)
    assert not list(user_root().rglob("*"))
