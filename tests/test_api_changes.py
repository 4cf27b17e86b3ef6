"""A server whose agent, buildings or disk change."""

import json
import shutil

import pytest
from sqlalchemy import event

from evolvenav_backend.schemas.common import LIMITS
from evolvenav_world.datasets.demo import DEMO_ROOT
from evolvenav_world.files import user_root
from servers import STREAM, TYPED, finish, step, zipped

EPISODE = {"dataset": "demo", "split": "val_unseen", "episode": "alder_0"}
MINE = TYPED | {"building": "mine"}
ALDER = DEMO_ROOT / "buildings" / "alder"
sqlite_only = pytest.mark.parametrize("database", ["sqlite"], indirect=True)


def building_files():
    """Alder without its panoramas. It has captions, so importing it tags nothing."""
    return {name: (ALDER / name).read_text() for name in ("building.json", "captions.json")}


@pytest.fixture
def mine(client):
    assert client.put("/buildings/mine", content=zipped(building_files())).status_code == 200
    return user_root() / "buildings" / "mine"


def edit(file, change):
    content = json.loads(file.read_text())
    change(content)
    file.write_text(json.dumps(content))


def verdict(client):
    return client.get("/episodes?search=alder_0").json()["episodes"][0]["verdict"]


def test_two_agents_of_one_name_keep_their_own_verdicts(client, start_server):
    other, run_id = start_server(digest="b" * 64), finish(client, step(client, **EPISODE))[0]["run_id"]
    assert (verdict(client)["run_id"], verdict(other)) == (run_id, None)
    assert client.get(f"/runs/{run_id}").json()["warnings"] == []
    [warning] = other.get(f"/runs/{run_id}").json()["warnings"]
    assert warning == "the run was made by lite (aaaaaaaa), and this server's agent is lite (bbbbbbbb)"


def test_other_weights_go_on_in_one_branch_that_counts_for_neither(client, start_server):
    other, first = start_server(digest="b" * 64), step(client, **EPISODE)
    run_id = first["run_id"]
    assert step(other, run_id=run_id, step=0) == first
    second = step(other, run_id=run_id, step=1)
    assert second["run_id"] != run_id
    assert "goes on in a branch" in second["warnings"][0]
    assert step(other, run_id=run_id, step=1) == second
    third = step(other, run_id=run_id)  # a client that keeps to the first id
    assert (third["run_id"], third["step"], third["warnings"]) == (second["run_id"], 2, [])
    finish(other, third)
    branch = other.get(f"/runs/{second['run_id']}").json()
    assert (branch["branched_from"], branch["inherited_steps"], branch["checkpoint_digest"]) == (run_id, 1, "b" * 64)
    assert (verdict(client), verdict(other), client.get("/runs").json()["total"]) == (None, None, 2)
    assert step(client, run_id=run_id).items() >= {"run_id": run_id, "step": 1, "warnings": []}.items()


@sqlite_only
def test_edited_captions_are_seen_at_once_and_a_run_goes_on_in_a_branch(client, mine):
    run_id = step(client, **MINE, choose="v02")["run_id"]
    (mine / "captions.json").touch()
    assert client.get(f"/runs/{run_id}").json()["building_state"] == "same"
    edit(mine / "captions.json", lambda captions: captions.update(v02=["down: rug\nmiddle: piano\ntop: lamp"] * 8))
    assert client.get("/buildings/mine/viewpoints/v02").json()["captions"][0]["middle"] == "piano"
    assert client.get(f"/runs/{run_id}").json()["building_state"] == "changed"
    answer = step(client, run_id=run_id)
    assert answer["warnings"] == ["building mine has changed since the run was made, so the run goes on in a branch"]
    anew = step(client, run_id=step(client, **MINE, choose="v02")["run_id"])
    assert answer["stop_probability"] == pytest.approx(anew["stop_probability"], rel=1e-2)


@sqlite_only
@pytest.mark.parametrize("by_hand", [True, False])
def test_a_deleted_building_frees_its_name_and_its_runs_still_open(client, start_server, mine, by_hand):
    other, first = start_server(), step(client, **MINE, choose="v02")
    assert other.get("/buildings/mine").json()["imported"]
    if by_hand:
        shutil.rmtree(mine)
    else:
        assert other.delete("/buildings/mine").status_code == 204
    assert not list(mine.parent.iterdir())
    run = client.get(f"/runs/{first['run_id']}").json()
    assert (run["steps"], run["building_state"]) == ([first], "gone")
    assert client.post("/step", json={"run_id": first["run_id"]}).status_code == 409
    assert [other.get("/buildings/mine").status_code, client.post("/step", json=MINE).status_code] == [404, 404]
    assert client.put("/buildings/mine", content=zipped(building_files())).status_code == 200


@sqlite_only
def test_a_run_cannot_go_on_where_its_way_has_gone(client, mine):
    run_id = step(client, **MINE, choose="v02")["run_id"]
    for name, text in building_files().items():
        (mine / name).write_text(text.replace('"v02"', '"hall"'))
    response = client.post("/step", json={"run_id": run_id})
    assert (response.status_code, "no viewpoint 'v02'" in response.json()["detail"]) == (409, True)


@sqlite_only
def test_only_an_import_is_deleted_and_a_broken_one_too(client, mine):
    (mine / "building.json").write_text("{")
    statuses = [client.delete(f"/buildings/{id}").status_code for id in ("alder", "elm", "oak", "%2E%2E", "mine")]
    assert statuses == [409, 409, 404, 404, 204]


@sqlite_only
def test_a_position_far_from_the_origin_is_refused_or_gives_probabilities(client, mine):
    def move_to(x_m):
        edit(mine / "building.json", lambda layout: layout["viewpoints"][1].update(position=[x_m, -x_m, x_m]))

    move_to(1e8)
    assert 0 <= step(client, **MINE)["stop_probability"] <= 1
    move_to(1e308)
    archive = zipped({file.name: file.read_text() for file in mine.iterdir()})
    for response in (client.post("/step", json=MINE), client.put("/buildings/far", content=archive)):
        assert (response.status_code, "v02 1e+308 m from the origin" in response.json()["detail"]) == (422, True)


@sqlite_only
def test_a_result_file_of_too_many_values_is_refused_before_it_is_parsed(client):
    response = client.post("/results", content="[" + '["v01",0,0],' * (LIMITS.results_values // 4 + 1))
    assert (response.status_code, "more than 5,000,000 values" in response.json()["detail"]) == (422, True)


@sqlite_only
@pytest.mark.parametrize(
    ("broken", "mended", "cause"),
    [("query_only = ON", "query_only = OFF", "readonly"), ("max_page_count = 1", "max_page_count = 99999", "full")],
)
def test_health_fails_while_steps_cannot_be_stored(client, monkeypatch, broken, mended, cause):
    monkeypatch.setattr("evolvenav_backend.db.probe.FRESH_S", 0)
    pragma, engine = broken, client.app._app.state.services.store._engine
    event.listen(engine, "checkout", lambda connection, *_: connection.execute(f"PRAGMA {pragma}"))
    large = TYPED | {"instruction": "Go on. " + "é" * 1000 + " kitchen" * 300}
    refused, health = client.post("/step", json=large), client.get("/health")
    assert (refused.status_code, health.status_code, health.json()["status"]) == (503, 503, "failing")
    assert cause in health.json()["detail"] == refused.json()["detail"]
    assert cause in client.post("/step", json=large, headers=STREAM).text.split("event: error")[1]
    pragma = mended
    assert (client.get("/health").status_code, step(client, **TYPED)["step"]) == (200, 0)


@sqlite_only
def test_an_upload_that_cannot_be_written_says_why(client, tmp_path, monkeypatch):
    user_root().parent.mkdir(exist_ok=True)
    user_root().write_text("a file, where the folder should be")
    response = client.put("/buildings/mine", content=zipped(building_files()))
    assert (response.status_code, "Not a directory" in response.json()["detail"]) == (507, True)
    monkeypatch.setattr("tempfile.tempdir", str(user_root()))
    assert client.post("/results", content="[]").status_code == 507
