"""Buildings, episodes and leaderboard files."""

import json
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from evolvenav_backend.db.runs import RunStore
from evolvenav_backend.storeys import find_storeys
from evolvenav_model.engine.policy_driver import PolicyDriver
from evolvenav_world.env.layout import Layout
from evolvenav_world.evaluation.leaderboard import format_results, score_results
from evolvenav_world.evaluation.results import ResultFile
from evolvenav_world.houses import generate_house
from servers import finish, path_of, step

EPISODE = {"dataset": "r2r", "split": "val_unseen", "episode": "1_0"}


def ids(client, **query):
    page = client.get("/episodes", params=query).json()
    return page["total"], [episode["id"] for episode in page["episodes"]]


def test_buildings_and_what_is_seen_in_them(client, world):
    assert [entry["id"] for entry in client.get("/buildings").json()] == world.building_ids
    assert set(client.get("/buildings/elm").json()["viewpoints"][0]) >= {"id", "position", "neighbors"}
    place = client.get("/buildings/elm/viewpoints/v01").json()
    assert [link["viewpoint"] for link in place["links"]] == list(world.building("elm").links["v01"])
    assert place["captions"][2] == {"heading": math.pi / 2, **world.building("elm").captions("v01")[2]._asdict()}
    panorama = client.get("/buildings/alder/viewpoints/v01/panorama")
    assert panorama.content == world.building("alder").panorama("v01").read_bytes()
    for path in ("buildings/oak", "buildings/elm/viewpoints/v01/panorama", "buildings/alder/viewpoints/x", "runs/x"):
        assert client.get(path).status_code == 404
    assert client.get("/buildings/alder/viewpoints/..%2Fbuilding.json/panorama").status_code == 404


def test_episodes_are_filtered_and_paged(client):
    assert ids(client, dataset="r2r", split="train", offset=4, limit=2) == (18, ["4_0", "5_0"])
    assert ids(client, dataset="r2r", building="birch", limit=1) == (6, ["6_0"])
    assert ids(client, dataset="cvdn", search="LEFT OR RIGHT", limit=1) == (6, ["0"])
    assert ids(client, search="alder_7") == (1, ["alder_7"])
    dialog = [tuple(turn.values()) for turn in client.get("/episodes/cvdn/val_unseen/3").json()["dialog"]]
    assert dialog == [
        ("target", "Find the room with the sink."),
        ("navigator", "Left or right?"),
        ("oracle", "Left, then on."),
    ]


def test_an_episodes_outcome_is_that_of_its_latest_unguided_run(client):
    answers = finish(client, step(client, **EPISODE))
    step(client, **EPISODE, choose="stop")
    last, split = answers[-1], {"dataset": "r2r", "split": "val_unseen"}
    outcome, other = ("success", "failure") if last["metrics"]["sr"] else ("failure", "success")
    assert (ids(client, outcome=outcome), ids(client, outcome=other)) == ((1, ["1_0"]), (0, []))
    assert ids(client, outcome="none", **split)[0] == 5
    verdicts = [episode["verdict"] for episode in client.get("/episodes", params=split).json()["episodes"]]
    assert verdicts[:2] == [
        None,
        {"success": outcome == "success", "error": last["metrics"]["ne"], "progress": None, "run_id": last["run_id"]},
    ]
    attempts = client.get("/episodes/r2r/val_unseen/1_0/attempts").json()
    assert [attempt["path"] for attempt in attempts] == [path_of(answers)[:1], path_of(answers)]


def test_a_list_by_outcome_is_kept_until_a_run_on_any_replica_changes_it(start_server, monkeypatch):
    class Idle:
        def act(self, observation):
            return "stop"

    def failed():
        return ids(client, outcome="failure", sort="worst")[0]

    client, other = (start_server(driver=PolicyDriver(Idle())) for _ in range(2))
    read, scored_runs = [], RunStore.scored_runs
    monkeypatch.setattr(RunStore, "scored_runs", lambda *given, **named: read.append(1) or scored_runs(*given, **named))
    assert failed() == 0
    first, second = (step(other, dataset="demo", split="val_unseen", episode=f"alder_{n}")["run_id"] for n in (0, 1))
    assert (failed(), failed(), len(read)) == (2, 2, 2)
    step(other, run_id=first, instruction="Go on.")
    assert failed() == 1
    other.delete(f"/runs/{second}")
    assert failed() == 0


@pytest.mark.parametrize("dataset", ["r2r", "cvdn"])
def test_a_leaderboard_file_is_scored_sorted_and_kept(client, start_server, world, dataset):
    episodes = list(world.episodes(dataset, "val_unseen").values())[:5]
    paths = {episode.id: episode.path if n % 2 else episode.path[:1] for n, episode in enumerate(episodes)}
    file = client.post("/results?name=a.json", content=format_results(world, dataset, "val_unseen", paths)).json()
    report = score_results(world, dataset, "val_unseen", ResultFile(paths), partial=True)
    assert (file["metrics"], file["warnings"]) == (report.metrics, list(report.warnings))
    assert [file[key] for key in ("dataset", "split", "episodes", "missing")] == [dataset, "val_unseen", 5, 1]
    assert start_server().get("/results").json() == [file]
    errors = {e.id: world.building("elm").distance_m(paths[e.id][-1], e.path[-1:]) for e in episodes}
    worst = sorted(errors, key=lambda id: -errors[id])
    assert ids(client, results=file["id"], sort="worst") == (5, worst)
    assert ids(client, results=file["id"], outcome="failure")[1] == [id for id in errors if errors[id] >= 3]
    [attempt] = client.get(f"/episodes/{dataset}/val_unseen/{episodes[1].id}/attempts").json()
    assert (attempt["name"], attempt["path"]) == ("a.json", list(episodes[1].path))
    assert client.delete(f"/results/{file['id']}").status_code == 204
    assert client.get("/results").json() == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "mine.json is malformed"),
        ("[]", "mine.json: it holds no results"),
        (json.dumps([{"instr_id": "77_0", "trajectory": [["v01"]]}]), "no split at hand has its episodes"),
        (json.dumps([{"instr_id": "alder_0", "trajectory": []}]), "episode alder_0: the trajectory does not begin"),
    ],
)
def test_a_bad_leaderboard_file_is_named_and_not_kept(client, content, cause):
    response = client.post("/results?name=mine.json", content=content)
    assert response.status_code == 422
    assert cause in response.json()["detail"]
    assert client.get("/results").json() == []


def test_a_house_has_its_storeys_with_or_without_its_plan():
    layout = generate_house(1, 2).layout("tall")
    planned, bare = find_storeys(layout), find_storeys(layout.model_copy(update={"plan": []}))
    heights = {viewpoint.id: viewpoint.position[2] for viewpoint in layout.viewpoints}
    for storeys in (planned, bare):
        for storey, height in zip(storeys, (min(heights.values()), max(heights.values())), strict=True):
            assert {id for id in heights if heights[id] == height} <= set(storey.viewpoints)


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=40))
def test_every_viewpoint_is_on_one_storey(heights):
    viewpoints = [{"id": f"v{n}", "position": (0, 0, z), "neighbors": []} for n, z in enumerate(heights)]
    storeys = find_storeys(Layout(name="any", viewpoints=viewpoints))
    assert all(storey.viewpoints for storey in storeys)
    assert sorted(id for storey in storeys for id in storey.viewpoints) == sorted(v["id"] for v in viewpoints)
