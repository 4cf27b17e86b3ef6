"""Live runs, in each database."""

import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from dataclasses import replace
from io import BytesIO
from threading import Event

import numpy as np
import pytest
import torch
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from sqlalchemy import create_engine

from evolvenav_backend.live import reader
from evolvenav_backend.schemas.common import LIMITS
from evolvenav_benchmarks.robot import Robot
from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.navigator_driver import NavigatorDriver
from evolvenav_model.engine.policy_driver import PolicyDriver
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.navillm.node_map import NodeMap
from evolvenav_model.perception import percepts, precompute
from evolvenav_model.prompting.evidence import Search
from evolvenav_world.env.building import Building
from evolvenav_world.env.panorama import Link, Panorama
from evolvenav_world.env.run_map import RunMap
from evolvenav_world.files import user_root
from evolvenav_world.views.embeddings import EMBEDDINGS, unit_vectors
from evolvenav_world.views.features import SIGLIP
from evolvenav_world.views.store import WORDS
from robots import Explorer, encoded, explorer_server, seen
from servers import KEY, LOOPBACK, STREAM, TYPED, connect, step, story
from tours import PLACES, ray_at, sphere

GO = "Find the red sofa."
sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def walk(client, robot, choices, **first):
    """With the choices given, and None for the agent's own. Without a robot, it walks a stored building."""
    answers, request, action = [], {"instruction": GO} | first, {"viewpoint": "hall", "heading": 0.5}
    for choice in choices:
        if robot:
            request["observation"] = robot.observe(action["viewpoint"], action["heading"]).model_dump(mode="json")
        answers.append(step(client, **request, choose=choice))
        request, action = {"run_id": answers[0]["run_id"], "step": len(answers)}, answers[-1]["action"]
    return answers


def probabilities(answers):
    return [candidate["probability"] for answer in answers for candidate in answer["candidates"]]


def offered(answer):
    return {candidate["viewpoint"] for candidate in answer["candidates"]}


def picture(client, run_id, viewpoint, **query):
    response = client.get(f"/runs/{run_id}/building/viewpoints/{viewpoint}/panorama", params=query)
    return Image.open(BytesIO(response.raise_for_status().content))


def image_agent(shipped, backbone):
    torch.manual_seed(0)
    config = AgentConfig(backbone=backbone, scene_width=32, vocabulary="template", perception=SIGLIP)
    return NavigatorDriver(Navigator(config, shipped.lexicon).to(shipped.device).eval())


@sqlite_only
@pytest.mark.parametrize("perception", [WORDS, SIGLIP])
def test_observations_give_the_run_of_the_stored_building(
    start_server, ring, tiny_siglip, shipped, tiny_backbone, perception, tmp_path, monkeypatch
):
    monkeypatch.setattr("evolvenav_world.views.store.cache_folder", lambda: tmp_path / "cache")
    folder = shutil.copytree(ring.panorama("hall").parent.parent, user_root() / "buildings" / "ring")
    model = percepts.panorama_embedder() if perception == WORDS else percepts._encoder(perception)
    precompute.perceive(Building.from_folder(folder), perception, load=lambda _: model)
    client = start_server(driver=image_agent(shipped, tiny_backbone) if perception == SIGLIP else None)
    choices = ["kitchen", "porch", "study", "hall", None]
    stored = walk(client, None, choices, building="ring", start="hall", heading=0.5)
    live = walk(client, Robot(ring), choices)
    assert story(live) == story(stored)
    assert probabilities(live) == pytest.approx(probabilities(stored), abs=1e-4)
    assert len(tiny_siglip) == 2 * len(PLACES)  # the hall's picture came twice


def test_the_real_model_reads_a_picture_as_the_demo_has_it_stored(world):
    alder = world.building("alder")
    captions, arrays = percepts.perceive_picture(Image.open(alder.panorama("v05")), (WORDS, EMBEDDINGS))
    assert (unit_vectors(arrays[EMBEDDINGS]) * unit_vectors(alder.store.embeddings("v05"))).sum(-1).min() > 0.98
    assert sum(new == old for new, old in zip(captions, alder.captions("v05"), strict=True)) >= 4


@sqlite_only
def test_a_run_with_drifting_poses_goes_on_from_the_database_as_from_the_cache(
    start_server, ring, tiny_siglip, searcher
):
    driver, choices = NavigatorDriver(deepcopy(searcher).eval()), ["kitchen", "hall", "kitchen", None]
    cached, replayed = (
        walk(start_server(driver=driver, cache_bytes=size), Robot(ring, noise_m=0.5), choices) for size in (1 << 28, 1)
    )
    assert story(replayed) == story(cached)
    assert probabilities(replayed) == pytest.approx(probabilities(cached), abs=1e-5)


def test_a_live_run_is_stored_with_its_growing_map(explorer, ring):
    answers = walk(explorer, Robot(ring), [None] * 4)
    run_id = answers[0]["run_id"]
    assert [answer["viewpoint"] for answer in answers] == list(PLACES)
    assert answers[0]["action"]["positions"] == [list(PLACES["hall"]), list(PLACES["kitchen"])]
    run = explorer.get(f"/runs/{run_id}").json()
    assert (run["live"], run["building"], run["ending"], run["steps"]) == (True, None, "stopped", answers)
    first, last = (explorer.get(f"/runs/{run_id}/building", params=query).json() for query in ({"step": 0}, {}))
    assert ([each["id"] for each in first["viewpoints"]], first["visited"]) == (["hall", "kitchen", "porch"], ["hall"])
    assert {each["id"]: set(each["neighbors"]) for each in last["viewpoints"]} == {
        id: set(links) for id, links in ring.links.items()
    }
    links = explorer.get(f"/runs/{run_id}/building/viewpoints/hall").json()["links"]
    assert [(link["viewpoint"], link["heading"]) for link in links] == [("kitchen", 0), ("porch", math.pi / 2)]
    assert explorer.get(f"/runs/{run_id}/building/viewpoints/study/panorama?step=1").status_code == 404
    assert explorer.get(f"/runs/{step(explorer, **TYPED)['run_id']}/building").status_code == 404


@sqlite_only
def test_each_kind_of_picture_is_stored_with_heading_0_at_its_centre(explorer, ring):
    turned = Image.fromarray(np.roll(np.array(sphere()), -32, 1))  # its centre faces 90°
    (exif := Image.Exif())[0x0112] = 3
    right, photos = math.pi / 2, Robot(ring, photos=True).observe("hall", 1).model_dump(mode="json")
    for observation in (
        seen(ring, "hall", right, panorama=encoded(turned), panorama_heading=None),
        seen(ring, "hall", 2, panorama="data:image/png;base64," + encoded(turned), panorama_heading=right - math.tau),
        seen(ring, "hall", panorama=encoded(sphere().rotate(180), "JPEG", exif=exif, quality=95)),
        photos,
    ):
        image = picture(explorer, step(explorer, instruction=GO, observation=observation)["run_id"], "hall")
        assert not image.getexif()
        for heading in range(7):
            expected = (math.sin(heading) * math.cos(0.4), math.cos(heading) * math.cos(0.4), math.sin(0.4))
            np.testing.assert_allclose(ray_at(image, heading, 0.4), expected, atol=0.07)


def test_a_blocked_way_is_not_offered_and_a_robot_may_end_up_elsewhere(explorer, ring):
    first = step(explorer, instruction=GO, observation=seen(ring, "hall"))
    run = {"run_id": first["run_id"]}
    blocked = seen(ring, "hall", neighbors=[{"viewpoint": "porch", "position": PLACES["porch"]}])
    assert (offered(first), offered(step(explorer, **run, observation=blocked))) == ({"kitchen", "porch"}, {"porch"})
    edges = {v["id"]: v["neighbors"] for v in explorer.get(f"/runs/{run['run_id']}/building").json()["viewpoints"]}
    assert edges == {"hall": ["porch"], "kitchen": [], "porch": ["hall"]}
    elsewhere = step(explorer, **run, observation=seen(ring, "study"), choose="porch")
    assert (elsewhere["viewpoint"], offered(elsewhere)) == ("study", {"kitchen", "porch"})
    far = step(explorer, **run, observation=seen(ring, "porch"))
    assert far["action"]["path"] == ["porch", "study", "kitchen"]  # and not through the hall
    assert step(explorer, **run, observation=seen(ring, "study"))["action"]["path"] == ["study", "kitchen"]
    assert step(explorer, **run, observation=seen(ring, "hall", viewpoint="cell", neighbors=[]))["outcome"] == "stopped"


@given(st.data())
def test_whatever_a_robot_reports_the_map_offers_only_ways_that_were_last_listed(world, data):
    captions, places = world.building("alder").captions("v01"), st.sampled_from("abcde")
    positions = st.tuples(*3 * [st.integers(-2, 2)])

    def report():
        here, at = data.draw(places), data.draw(positions)
        listed[here] = data.draw(st.lists(places.filter(lambda there: there != here), unique=True))
        return Panorama(here, at, 0, tuple(Link.between(at, v, data.draw(positions)) for v in listed[here]), captions)

    listed = {}
    run_map = RunMap(GO, report(), 30, 2)
    search = Search(run_map, {})
    for _ in range(6):
        run_map.offer(search.returns())
        assert all(np.isfinite(each.matches).all() for each in search.evidence(run_map.candidates))
        assert all(map(NodeMap(run_map).node, run_map.candidates))
        for path in (candidate.path for candidate in run_map.candidates):
            assert path[0] == run_map.path[-1]
            assert all(path[n + 1] in listed[path[n]] for n in range(len(path) - 1))
        run_map.take(data.draw(st.sampled_from(run_map.candidates)))
        if run_map.outcome:
            run_map = run_map.follow_up("No, the other one.", report(), 30)
            search = Search(run_map, {})
        else:
            run_map.see(report())


def test_a_step_is_retried_by_its_number_and_needs_its_own_observation(explorer, ring, monkeypatch):
    first, second = walk(explorer, Robot(ring), [None] * 2)
    monkeypatch.setattr(reader, "whole_panorama", None)  # no picture is read for any of these
    again = {"run_id": first["run_id"], "step": 1, "observation": seen(ring, "kitchen")}
    assert step(explorer, **again) == second
    assert json.loads(explorer.post("/step", json=again, headers=STREAM).text.rpartition("data: ")[2]) == second
    for request, cause in (
        (again | {"observation": seen(ring, "porch")}, "at another place"),
        (again | {"step": 3}, "the next step is 2"),
        ({"run_id": first["run_id"]}, "needs the observation"),
        (again | {"run_id": step(explorer, **TYPED)["run_id"]}, "takes no observation"),
    ):
        response = explorer.post("/step", json=request)
        assert (response.status_code, cause in response.json()["detail"]) == (409, True)


def test_a_live_run_goes_on_after_kill_9(database, ring):
    def request(viewpoint, **fields):
        return {"observation": seen(ring, viewpoint)} | fields

    with explorer_server(database) as server:
        first, key = request("hall", instruction=GO), {"Idempotency-Key": "first"}
        with connect(server.url) as client:
            answer = client.post("/step", json=first, headers=key).json()
            second = step(client, **request("kitchen", run_id=answer["run_id"]))
        server.restart()
        with connect(server.url) as client:
            assert client.post("/step", json=first, headers=key).json() == answer
            assert step(client, **request("kitchen", run_id=answer["run_id"], step=1)) == second
            third = step(client, **request("study", run_id=answer["run_id"], step=2))
            assert third["reasoning"]["text"].startswith(f"{GO} hall kitchen study ")
            assert picture(client, answer["run_id"], "hall").size == (256, 128)


def test_a_live_run_is_followed_up_and_branched_and_its_pictures_are_deleted(explorer, ring, database, tmp_path):
    run_id = walk(explorer, Robot(ring), [None, "stop"])[0]["run_id"]
    later = step(explorer, run_id=run_id, instruction="Go on.")
    assert later["reasoning"]["text"].startswith("Go on. hall kitchen ")
    branch = step(explorer, run_id=run_id, step=2, branch=True, choose="porch")
    assert (branch["follow_up"], branch["action"]["path"]) == ("Go on.", ["kitchen", "hall", "porch"])
    jpeg = explorer.get(f"/runs/{run_id}/building/viewpoints/hall/panorama").content

    def on_disk():
        return any(jpeg[at : at + 64] in file.read_bytes() for file in tmp_path.glob("runs.db*") for at in (700, 1500))

    assert explorer.delete(f"/runs/{run_id}").status_code == 204
    assert explorer.get(f"/runs/{run_id}/building/viewpoints/hall/panorama").status_code == 404
    assert step(explorer, run_id=branch["run_id"], observation=seen(ring, "porch"))["step"] == 3
    assert explorer.get(f"/runs/{branch['run_id']}/building/viewpoints/hall/panorama").content == jpeg
    assert on_disk() == database.startswith("sqlite")
    explorer.delete(f"/runs/{branch['run_id']}")
    assert not on_disk()
    with (engine := create_engine(database)).connect() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM observation").scalar() == 0
    engine.dispose()


@sqlite_only
def test_an_observation_that_is_wrong_or_too_large_is_named_and_changes_nothing(explorer, ring):
    run = {"run_id": step(explorer, instruction=GO, observation=seen(ring, "hall"))["run_id"]}
    photo, there = {"image": encoded(sphere()), "heading": 0, "fov": 1}, {"viewpoint": "a", "position": [0, 0, 0]}
    no_panorama = {"panorama": None, "panorama_heading": None}
    for changes, status, cause in (
        ({"panorama": "http://localhost/panorama.jpg"}, 422, "fetches no address"),
        ({"panorama": "a picture?"}, 422, "not base64"),
        ({"panorama": encoded(sphere(), "GIF")}, 422, "not a JPEG or PNG"),
        ({"panorama": encoded(sphere())[:400]}, 422, "cannot be read"),
        ({"panorama": encoded(sphere().resize((64, 48)))}, 422, "twice as wide"),
        ({"panorama": encoded(Image.new("1", (8200, 4100)))}, 422, "8192×4096"),
        ({"panorama": "A" * (11 << 20)}, 422, "the limit is 8 MiB"),
        ({"panorama": "A" * LIMITS.observation_bytes}, 413, "12 MiB"),
        ({"neighbors": [there] * 30_000}, 413, "apart from pictures"),
        ({"neighbors": [there | {"viewpoint": f"v{n}"} for n in range(33)]}, 422, "at most 32"),
        ({"neighbors": [there, there]}, 422, "a is listed twice"),
        ({"neighbors": [there | {"viewpoint": "stop"}]}, 422, "the choice to stop"),
        ({"position": [1e308, 0, 0]}, 422, "position"),
        ({"viewpoint": "../a"}, 422, "viewpoint"),
        ({"images": [photo]}, 422, "either panorama or images"),
        (no_panorama | {"images": [photo] * 13}, 422, "at most 12"),
        (no_panorama | {"images": [photo | {"fov": 90}]}, 422, "must be in radians"),
    ):
        response = explorer.post("/step", json=run | {"observation": seen(ring, "kitchen", **changes)})
        assert response.status_code == status, cause
        assert cause in response.json()["detail"]
        assert len(response.text) < 300
    assert step(explorer, **run, observation=seen(ring, "kitchen"))["step"] == 1


def test_visitors_cannot_store_more_than_their_share(start_server, ring):
    access = replace(LOOPBACK, key=KEY, public=True)
    visitor = start_server(access, driver=PolicyDriver(Explorer()), visitor_bytes=20_000)
    owner = TestClient(visitor.app, base_url="http://localhost", headers={"Authorization": f"Bearer {KEY}"})
    first = {"instruction": GO, "observation": seen(ring, "hall")}
    owners_id, run_id = step(owner, **first)["run_id"], step(visitor, **first)["run_id"]
    for request in (
        first,
        {"run_id": run_id, "step": 0, "branch": True},
        {"run_id": owners_id, "step": 0, "branch": True},
    ):
        statuses = [visitor.post("/step", json=request).status_code for _ in range(6)]
        assert statuses[-1] == 507
        visitor.cookies.clear()  # a new name gives no new room
    assert 1 < owner.get("/runs").json()["total"] < 7
    assert step(owner, **first)["step"] == 0
    owner.delete(f"/runs/{run_id}")
    assert step(visitor, **first)["step"] == 0


@sqlite_only
def test_reading_a_picture_holds_up_no_other_step_and_few_may_wait(start_server, ring, monkeypatch):
    reached, opened, whole_panorama = Event(), Event(), reader.whole_panorama

    def held(observation):
        reached.set()
        assert opened.wait(60)
        return whole_panorama(observation)

    monkeypatch.setattr(reader, "whole_panorama", held)
    monkeypatch.setattr(LIMITS, "waiting_pictures", 1)
    client, first = (
        start_server(driver=PolicyDriver(Explorer())),
        {"instruction": GO, "observation": seen(ring, "hall")},
    )
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(step, client, **first)
        assert reached.wait(60)
        assert step(client, **TYPED)["step"] == 0
        assert (client.post("/step", json=first).status_code, waiting.done()) == (429, False)
        opened.set()
        assert waiting.result()["viewpoint"] == "hall"


def test_a_searching_agent_looks_at_the_new_picture_of_a_place_that_it_knows(world):
    store = world.building("alder").store
    old, new = (
        Panorama("a", (0, 0, 0), 0, (Link.between((0, 0, 0), "b", (0, 2, 0)),), embeddings=store.embeddings(viewpoint))
        for viewpoint in ("v01", "v05")
    )
    returned, fresh = RunMap("Find the sofa.", old, 30, 2), RunMap("Find the sofa.", new, 30, 2)
    returned.take(returned.candidate("b"))
    returned.see(new)
    matches = [Search(run_map, {}).matches_at(run_map.candidates[0]) for run_map in (returned, fresh)]
    assert matches[0] == matches[1] != Search(returned, {}).matches_at(returned.offered[0][0])
