"""Follow-ups and idempotency keys, in each database."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx2
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from evolvenav_backend.schemas.common import LIMITS
from evolvenav_frontend.api import Api
from evolvenav_frontend.routes import add_routes
from evolvenav_model.engine.driver import drive
from evolvenav_model.engine.navigator_driver import NavigatorDriver
from evolvenav_model.engine.policy_driver import PolicyDriver
from robots import Explorer
from servers import LOOPBACK, TYPED, step, story

EPISODE = {"dataset": "demo", "split": "val_unseen", "episode": "alder_0"}
LATER = "Now find the bathroom."


@pytest.mark.parametrize("stops_first", [True, False])
def test_a_follow_up_goes_on_with_the_runs_map_also_on_another_server(start_server, shipped, world, stops_first):
    driver = NavigatorDriver(shipped)
    walk = driver.walk(world.building("alder"), TYPED["instruction"], TYPED["start"], TYPED["heading"], 30)
    walk.replay(["v01", "v02", *["v02"] * stops_first])
    walk.follow_up(LATER, 30)
    _, expected = next(drive(driver, [walk], explain=True))
    stories = []
    for client in (start_server(), start_server(cache_bytes=1)):
        run = {"run_id": step(client, **TYPED, choose="v02")["run_id"]}
        if stops_first:
            step(client, **run, choose="stop")
        answer = step(client, **run, instruction=LATER, choose=expected.path[-1] if expected.path[1:] else "v01")
        assert (answer["step"], answer["follow_up"]) == (1 + stops_first, LATER)
        assert answer["stop_probability"] == pytest.approx(expected.decision.probability("stop"), abs=1e-4)
        stories.append(story([answer, step(client, **run)]))
        stored = client.get(f"/runs/{run['run_id']}").json()
        assert (stored["instruction"], stored["follow_ups"]) == (TYPED["instruction"], [LATER])
    assert stories[0] == stories[1]


def test_a_follow_up_is_retried_searched_and_limited(explorer, monkeypatch):
    monkeypatch.setattr(LIMITS, "follow_ups", 1)
    run = {"run_id": step(explorer, **TYPED, choose="stop")["run_id"]}
    assert explorer.post("/step", json=run | {"instruction": " "}).status_code == 422
    answer = step(explorer, **run, instruction=LATER)
    assert step(explorer, **run, step=1, instruction=LATER) == answer
    for request, cause in (({"step": 1}, "another instruction"), ({}, "follow-ups at most")):
        assert cause in explorer.post("/step", json=run | request | {"instruction": "Stop."}).json()["detail"]
    [found] = explorer.get("/runs?search=bathroom").json()["runs"]
    assert (found["step_count"], found["done"]) == (2, False)


def test_a_run_with_a_follow_up_is_not_scored(start_server):
    class Idle:
        def act(self, observation):
            return "stop"

    def verdict():
        return client.get("/episodes?search=alder_0").json()["episodes"][0]["verdict"]

    client = start_server(driver=PolicyDriver(Idle()))
    first = step(client, **EPISODE)
    assert first["metrics"]
    assert verdict()["run_id"] == first["run_id"]
    later = step(client, run_id=first["run_id"], instruction=LATER)
    assert (later["done"], later["metrics"], verdict()) == (True, None, None)


def test_calls_with_one_idempotency_key_make_one_run(explorer, start_server):
    def post(client, key, request=TYPED):
        return client.post("/step", json=request, headers={"Idempotency-Key": key})

    replicas = [explorer, start_server(driver=PolicyDriver(Explorer()))]
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda client: post(client, "a").json(), replicas * 2))
    assert answers == 4 * explorer.get(f"/runs/{answers[0]['run_id']}").json()["steps"]
    assert post(explorer, "a", TYPED | {"instruction": LATER}).status_code == 409
    branch = {"run_id": answers[0]["run_id"], "step": 0, "branch": True}
    assert post(explorer, "b", branch).json() == post(explorer, "b", branch).json() != answers[0]
    page, api = FastAPI(), Api("http://localhost")
    api._transport = httpx2.ASGITransport(explorer.app)
    add_routes(page, api)
    assert post(TestClient(page, base_url="http://localhost/api"), "a").json() == answers[0]
    assert explorer.get("/runs").json()["total"] == 2
    public = start_server(replace(LOOPBACK, public=True), driver=PolicyDriver(Explorer()))
    assert "16 or more" in post(public, "a").json()["detail"]
