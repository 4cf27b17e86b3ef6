"""Who is let in, and what the server says about itself."""

import stat
from dataclasses import replace

import pytest
from fastapi.testclient import TestClient

from evolvenav.listener import read_key
from evolvenav_backend.schemas.common import LIMITS
from servers import KEY, LOOPBACK, TYPED, metric, step

BEARER = {"Authorization": f"Bearer {KEY}"}


def test_other_sites_and_huge_bodies_are_refused(client):
    assert client.get("/health", headers={"Origin": "http://localhost"}).json()["status"] == "ready"
    assert client.get("/health", headers={"Host": "other.invalid"}).status_code == 403
    assert client.post("/step", json=TYPED, headers={"Origin": "http://other.invalid"}).status_code == 403
    assert client.post("/step", content=b" " * (LIMITS.body_bytes + 1)).status_code == 413
    assert client.post("/results", content=b" " * (LIMITS.body_bytes + 1)).status_code == 422
    for method, path, limit in (("POST", "/results", LIMITS.results_bytes), ("PUT", "/buildings/b", LIMITS.tour_bytes)):
        assert client.request(method, path, headers={"Content-Length": str(limit + 1)}).status_code == 413


def test_a_key_is_needed_for_all_but_health(start_server):
    client = start_server(replace(LOOPBACK, key=KEY))
    assert client.get("/health").status_code == 200
    for path in ("/", "/?key=wrong", "/runs", "/metrics", "/buildings/alder/viewpoints/v01/panorama"):
        assert client.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
    assert client.post("/step", json=TYPED).status_code == 401
    assert client.post("/step", json=TYPED, headers=BEARER).status_code == 200
    assert "HttpOnly" in client.get(f"/?key={KEY}", follow_redirects=False).headers["Set-Cookie"]
    assert client.get("/runs").json()["total"] == 1


def test_visitors_of_a_public_server_keep_to_their_own_runs(start_server):
    first = start_server(replace(LOOPBACK, key=KEY, public=True))
    second, owner = (TestClient(first.app, base_url="http://localhost", headers=headers) for headers in ({}, BEARER))
    run_id = step(first, dataset="demo", split="val_unseen", episode="alder_0", choose="stop")["run_id"]
    assert [client.get("/runs").json()["total"] for client in (first, second, owner)] == [1, 0, 1]
    attempts = [client.get("/episodes/demo/val_unseen/alder_0/attempts").json() for client in (first, second)]
    assert list(map(len, attempts)) == [1, 0]
    assert second.get(f"/runs/{run_id}").status_code == 200  # a link can be shared
    for line in (
        f"DELETE /runs/{run_id}",
        "POST /results",
        "DELETE /results/x",
        "PUT /buildings/b",
        "DELETE /buildings/b",
    ):
        assert first.request(*line.split()).status_code == 403
    assert [client.get("/limits").json()["may_upload"] for client in (first, owner)] == [False, True]
    assert owner.delete(f"/runs/{run_id}").status_code == 204


@pytest.mark.parametrize("command", [["serve"], ["ui", "--api=http://localhost:8000"]])
def test_an_address_that_others_reach_needs_a_key_or_public_mode(cli, monkeypatch, command):
    status, _, error = cli(*command, "--host=0.0.0.0", "--port=0")
    assert (status, "needs a key" in error) == (2, True)
    monkeypatch.setenv("EVOLVENAV_API_KEY", "short")
    status, _, error = cli(*command, "--host=0.0.0.0", "--port=0")
    assert (status, "16 or more" in error) == (2, True)


def test_a_missing_key_file_is_made_once_and_is_private(tmp_path):
    assert read_key(tmp_path / "key") == read_key(tmp_path / "key") != read_key(tmp_path / "other")
    assert stat.S_IMODE((tmp_path / "key").stat().st_mode) == 0o600


def test_health_tells_loading_from_ready(start_server, shipped):
    loading, ready = start_server(wrap=lambda stepper: None).get("/health"), start_server().get("/health")
    both = {"checkpoint": "lite", "detail": None}
    assert loading.status_code == 503
    assert loading.json() == both | {"status": "loading", "checkpoint_digest": None, "device": None}
    assert ready.json() == both | {"status": "ready", "checkpoint_digest": "a" * 64, "device": str(shipped.device)}


def test_a_checkpoint_that_fails_to_load_ends_the_server(cli, tmp_path):
    status, out, error = cli("serve", "--port=0", "--no-page", "--checkpoint", tmp_path)
    assert (status, out, "agent.json is missing" in error) == (2, "", True)


def test_metrics_count_steps_and_hold_no_id(client):
    before, run_id = metric(client, "evolvenav_steps_total"), step(client, **TYPED)["run_id"]
    client.get(f"/runs/{run_id}")
    assert metric(client, "evolvenav_steps_total") == before + 1
    assert metric(client, 'evolvenav_request_seconds_count{route="read_run",status="200"}') >= 1
    assert run_id not in client.get("/metrics").text
