"""Steps and runs, in each database."""

import json
import math
from concurrent.futures import ThreadPoolExecutor

import pytest

from evolvenav_model.engine.session import Session
from evolvenav_model.prompting.template import GIVE_UP_SENTENCE, STOP_SENTENCE
from evolvenav_training.evaluation.runner import run_episodes
from servers import STREAM, TYPED, finish, metric, path_of, step, story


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
    assert path_of(answers) == path
    assert answers[-1]["metrics"]["ne"] == building.distance_m(
        path[-1], episode.path[-1:] if dataset == "cvdn" else episode.goals
    )


def test_an_episode_of_the_test_split_runs_unscored(client):
    assert finish(client, step(client, dataset="r2r", split="test", episode="0_0"))[-1]["metrics"] is None


def test_the_stream_gives_the_action_then_tokens_then_the_same_answer(client):
    response = client.post("/step", json=TYPED, headers=STREAM)
    assert response.headers["content-type"].startswith("text/event-stream")
    events = [dict(line.split(": ", 1) for line in block.splitlines()) for block in response.text.strip().split("\n\n")]
    assert [event["event"] for event in events] == ["action", *["token"] * (len(events) - 2), "step"]
    action, *tokens, answer = (json.loads(event["data"]) for event in events)
    assert tokens
    assert "".join(token["text"] for token in tokens) == answer["reasoning"]["text"]
    assert action.items() <= answer.items()
    assert answer == step(client, **TYPED) | {"run_id": answer["run_id"]}


def test_repeating_a_step_returns_the_stored_answer(client):
    run_id = (first := step(client, **TYPED, choose="v02"))["run_id"]
    with ThreadPoolExecutor(4) as pool:
        seconds = list(pool.map(lambda _: step(client, run_id=run_id, step=1), range(4)))
    assert step(client, run_id=run_id, step=0) == first
    assert client.get(f"/runs/{run_id}").json()["steps"] == [first, seconds[0]]
    assert seconds == 4 * seconds[:1]


def test_a_new_server_goes_on_from_the_database(client, start_server):
    first = step(client, **TYPED, choose="v02")
    second = step(client, run_id=first["run_id"])
    assert story([first, *finish(start_server(), second)]) == story(finish(client, step(client, **TYPED, choose="v02")))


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


def test_replicas_take_turns_at_one_run(client, start_server):
    replicas, answers = [client, start_server()], [step(client, **TYPED)]
    while not answers[-1]["done"]:
        answers.append(step(replicas[len(answers) % 2], run_id=answers[0]["run_id"]))
    assert story(answers) == story(finish(client, step(client, **TYPED)))


def test_the_cache_is_bounded_and_changes_no_answer(client, start_server):
    before = metric(client, "evolvenav_replays_total")
    cached = finish(client, step(client, **TYPED, choose="v02"))
    assert metric(client, "evolvenav_replays_total") == before
    forgetful = start_server(cache_bytes=1)
    assert story(finish(forgetful, step(forgetful, **TYPED, choose="v02"))) == story(cached)
    assert metric(client, "evolvenav_replays_total") == before + len(cached) - 1


def test_a_branch_is_a_new_run_and_the_first_stays_whole(client):
    first = finish(client, step(client, **TYPED, choose="v02"))
    branch = step(client, run_id=first[0]["run_id"], step=1, choose="v01", branch=True)
    assert client.get(f"/runs/{first[0]['run_id']}").json()["steps"] == first
    stored = client.get(f"/runs/{branch['run_id']}").json()["steps"]
    assert stored == [first[0] | {"run_id": branch["run_id"]}, branch] != first[:2]
    direct = step(client, run_id=step(client, **TYPED, choose="v02")["run_id"], choose="v01", branch=True)
    assert story(finish(client, branch)) == story(finish(client, direct))
    assert client.get("/runs").json()["total"] == 3


@pytest.mark.parametrize(("sentence", "ending"), [(STOP_SENTENCE, "stopped"), (GIVE_UP_SENTENCE, "gave_up")])
def test_giving_up_is_told_from_stopping(client, monkeypatch, sentence, ending):
    monkeypatch.setattr(Session, "reason", lambda session: iter([[sentence]]))
    *moves, last = finish(client, step(client, **TYPED))
    assert (last["outcome"], last["gave_up"]) == ("stopped", ending == "gave_up")
    assert client.get(f"/runs/{last['run_id']}").json()["ending"] == ending
    assert not any(answer["gave_up"] for answer in [*moves, step(client, **TYPED, choose="stop")])


def test_runs_are_listed_searched_and_deleted(client):
    texts = ["Find the <hist> sink.", "Go 100% of the way.", "厨房 🙂"]
    ids = [
        step(client, building=b, instruction=t)["run_id"] for b, t in zip(["alder", "elm", "elm"], texts, strict=True)
    ]

    def listed(**query):
        page = client.get("/runs", params=query).json()
        return page["total"], [run["instruction"] for run in page["runs"]]

    assert listed() == (3, texts[::-1])
    assert listed(building="elm", offset=1) == listed(building="elm", offset=1, limit=1) == (2, texts[1:2])
    assert (listed(search="%"), listed(search="SINK")) == ((1, texts[1:2]), (1, texts[:1]))
    assert client.delete(f"/runs/{ids[0]}").status_code == 204
    assert listed() == (2, texts[:0:-1])
    assert client.post("/step", json={"run_id": ids[0]}).status_code == 404
