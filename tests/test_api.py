import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from fastapi.testclient import TestClient

from evolvenav.listener import MAX_BODY_BYTES, Guard
from evolvenav_backend.app import create_app
from evolvenav_backend.stepper import Stepper
from evolvenav_backend.store import Store
from evolvenav_training.evaluation import run_episodes

TYPED = {"building": "alder", "start": "v01", "heading": 4.7, "instruction": "Go to the kitchen."}
STREAM = {"Accept": "text/event-stream"}


@pytest.fixture
def start_server(shipped, world, tmp_path):
    def start():
        app = create_app(Stepper(shipped, world, Store(f"sqlite:///{tmp_path / 'runs.db'}")), "lite")
        return TestClient(Guard(app, {"localhost"}), base_url="http://localhost")

    return start


@pytest.fixture
def client(start_server):
    return start_server()


def step(client, **request):
    response = client.post("/step", json=request)
    assert response.status_code == 200, response.text
    return response.json()


def finish(client, answer):
    answers = [answer]
    while not answers[-1]["done"]:
        answers.append(step(client, run_id=answer["run_id"]))
    return answers


def story(answers):
    return [(answer["action"], answer["reasoning"]) for answer in answers]


def test_a_typed_instruction_is_walked_and_stored(client):
    answers = finish(client, step(client, **TYPED))
    assert [answer["step"] for answer in answers] == list(range(len(answers)))
    assert [answer["viewpoint"] for answer in answers] == ["v01"] + [a["action"]["viewpoint"] for a in answers[:-1]]
    assert [answer["action"]["type"] for answer in answers] == ["move"] * (len(answers) - 1) + ["stop"]
    for answer in answers[:-1]:
        best = max(answer["candidates"], key=lambda candidate: candidate["probability"])
        assert best["viewpoint"] == answer["action"]["viewpoint"] == answer["action"]["path"][-1]
        assert sum(c["probability"] for c in answer["candidates"]) + answer["stop_probability"] == pytest.approx(1)
        assert answer["reasoning"]["text"].startswith("I should go to an observation with [")
        assert f"[{', '.join(answer['reasoning']['landmarks'])}]" in answer["reasoning"]["text"]
    assert answers[-1]["metrics"] is None
    run = client.get(f"/runs/{answers[0]['run_id']}").json()
    assert run.items() >= (TYPED | {"steps": answers, "done": True}).items()


def test_a_run_begins_at_the_buildings_own_start(client):
    building = client.get("/buildings/alder").json()
    run_id = step(client, building="alder", instruction="Go.")["run_id"]
    run = client.get(f"/runs/{run_id}").json()
    assert (run["start"], run["heading"]) == (building["start"], building["heading"])


@pytest.mark.parametrize(("dataset", "id", "limit"), [("r2r", "0_0", 15), ("cvdn", "0", 30), ("demo", "alder_0", 30)])
def test_an_episode_goes_as_in_eval_and_is_scored(client, shipped, world, dataset, id, limit):
    answers = finish(client, step(client, dataset=dataset, split="val_unseen", episode=id))
    episode = world.episode(dataset, "val_unseen", id)
    building = world.building(episode.building)
    [path] = run_episodes(shipped, [(building, episode)], limit)
    assert [episode.start] + [v for answer in answers for v in answer["action"]["path"][1:]] == path
    assert answers[-1]["metrics"]["ne"] == building.distance_m(path[-1], episode.goals)


def test_an_episode_of_the_test_split_runs_unscored(client):
    assert finish(client, step(client, dataset="r2r", split="test", episode="0_0"))[-1]["metrics"] is None


def test_the_stream_gives_the_action_then_tokens_then_the_same_answer(client):
    response = client.post("/step", json=TYPED, headers=STREAM)
    assert response.headers["content-type"].startswith("text/event-stream")
    events = [dict(line.split(": ", 1) for line in block.splitlines()) for block in response.text.strip().split("\n\n")]
    assert [event["event"] for event in events] == ["action", *["token"] * (len(events) - 2), "step"]
    action, *tokens, answer = (json.loads(event["data"]) for event in events)
    assert len(tokens) > 8
    assert "".join(token["text"] for token in tokens) == answer["reasoning"]["text"]
    assert action.items() <= answer.items()
    assert answer == step(client, **TYPED) | {"run_id": answer["run_id"]}


def test_repeating_a_step_returns_the_stored_answer(client):
    run_id = (first := step(client, **TYPED))["run_id"]
    with ThreadPoolExecutor(4) as pool:
        seconds = list(pool.map(lambda _: step(client, run_id=run_id, step=1), range(4)))
    assert step(client, run_id=run_id, step=0) == first
    assert client.get(f"/runs/{run_id}").json()["steps"] == [first, seconds[0]]
    assert seconds == 4 * seconds[:1]


def test_a_new_server_goes_on_from_the_database(client, start_server):
    first = step(client, **TYPED)
    second = step(client, run_id=first["run_id"])
    assert story([first, *finish(start_server(), second)]) == story(finish(client, step(client, **TYPED)))


def test_choose_overrides_the_agent_even_to_step_back(client):
    run_id = step(client, **TYPED, choose="v02")["run_id"]
    back = step(client, run_id=run_id, choose="v01")
    assert (back["action"]["path"], back["overridden"]) == (["v02", "v01"], True)
    assert step(client, run_id=run_id, choose="stop")["outcome"] == "stopped"
    assert client.post("/step", json={"run_id": run_id}).status_code == 409


def test_a_run_that_never_stops_says_that_it_ran_out_of_steps(client):
    answer = step(client, **TYPED, choose="v02")
    while not answer["done"]:
        answer = step(client, run_id=answer["run_id"], choose=answer["viewpoint"])
    assert (answer["step"], answer["outcome"], answer["action"]["type"]) == (29, "out_of_steps", "move")


@pytest.mark.parametrize("headers", [{}, STREAM])
@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        (TYPED | {"building": "oak"}, 404, "no building 'oak'"),
        (TYPED | {"start": "v99"}, 404, "no viewpoint 'v99'"),
        (TYPED | {"instruction": " \n"}, 422, "the instruction is empty"),
        (TYPED | {"instruction": "go " * 2000}, 422, "the limit is 4,000"),
        (TYPED | {"instruction": "a\ud800"}, 422, "instruction"),
        (TYPED | {"instruction": "🙂" * 4000}, 422, "tokens, and the limit is 2,000"),
        (TYPED | {"heading": math.nan}, 422, "heading"),
        (TYPED | {"choose": "v20"}, 422, "from v01 to v20 is no edge"),
        (TYPED | {"step": 3}, 409, "the next step is 0"),
        (TYPED | {"run_id": "x"}, 422, "cannot be given with run_id"),
        ({"run_id": "x"}, 404, "no run 'x'"),
        ({"dataset": "r2r", "split": "val_unseen", "episode": "9_9"}, 404, "no episode '9_9'"),
        ({"dataset": "r2r", "split": "val_seen", "episode": "0_0"}, 404, "R2R_val_seen.json is missing"),
        ({"building": "alder"}, 422, "needs instruction"),
        ({}, 422, "give building and instruction"),
    ],
)
def test_a_mistake_is_named(client, headers, request_, status, cause):
    response = client.post(
        "/step", content=json.dumps(request_), headers=headers | {"Content-Type": "application/json"}
    )
    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_a_body_that_is_sent_as_a_form_is_told_so(client):
    assert "Content-Type: application/json" in client.post("/step", data=TYPED).json()["detail"]


@pytest.mark.parametrize("heading", [-7.0, 100.0, 1.7e308])
def test_any_heading_means_its_place_on_the_circle(client, heading):
    answers = [step(client, **TYPED | {"heading": value}) for value in (heading, heading % math.tau)]
    assert story(answers[:1]) == story(answers[1:])


def test_a_refused_move_loses_nothing(client):
    first = step(client, **TYPED)
    assert client.post("/step", json={"run_id": first["run_id"], "choose": "v20"}).status_code == 422
    assert story(finish(client, first)) == story(finish(client, step(client, **TYPED)))


def test_buildings_and_what_is_seen_in_them(client, world):
    assert [entry["id"] for entry in client.get("/buildings").json()] == ["alder", "ash", "birch", "cedar", "elm"]
    assert set(client.get("/buildings/elm").json()["viewpoints"][0]) == {"id", "position", "neighbors"}
    place = client.get("/buildings/elm/viewpoints/v01").json()
    assert [link["viewpoint"] for link in place["links"]] == list(world.building("elm").links["v01"])
    assert place["captions"][2] == {"heading": math.pi / 2, **world.building("elm").captions("v01")[2]._asdict()}
    panorama = client.get("/buildings/alder/viewpoints/v01/panorama")
    assert panorama.content == world.building("alder").panorama("v01").read_bytes()
    for path in ("buildings/oak", "buildings/elm/viewpoints/v01/panorama", "buildings/alder/viewpoints/x", "runs/x"):
        assert client.get(path).status_code == 404


def test_episodes_are_filtered_and_paged(client):
    def ids(**query):
        page = client.get("/episodes", params=query).json()
        return page["total"], [episode["id"] for episode in page["episodes"]]

    assert ids(dataset="r2r", split="train", offset=4, limit=2) == (18, ["4_0", "5_0"])
    assert ids(dataset="r2r", building="birch", limit=1) == (6, ["6_0"])
    assert ids(search="LEFT OR RIGHT", limit=1) == (6, ["0"])
    assert ids(search="alder_7") == (1, ["alder_7"])
    assert client.get("/episodes/cvdn/val_unseen/3").json()["building"] == "elm"


def test_other_sites_and_huge_bodies_are_refused(client):
    assert client.get("/health", headers={"Origin": "http://localhost"}).json()["status"] == "ready"
    assert client.get("/health", headers={"Host": "other.invalid"}).status_code == 403
    assert client.post("/step", json=TYPED, headers={"Origin": "http://other.invalid"}).status_code == 403
    assert client.post("/step", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413
