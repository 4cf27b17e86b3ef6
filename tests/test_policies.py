"""Any policy, through Python, the commands and the server."""

import dataclasses
import gc
import json
import random
import shutil
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from types import NoneType

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import evolvenav
from evolvenav import STOP, Candidate, Decision, Observation, Panorama, UserError
from evolvenav_model.engine.policy_driver import PolicyDriver
from evolvenav_world.env.building import Building
from evolvenav_world.env.walk import Walk
from evolvenav_world.views.features import SIGLIP, features_file, write_features
from servers import CHECKOUT, TYPED, Server, connect, finish, path_of, step, story

NEAREST = "examples.nearest:Nearest"


class Scripted:
    def __init__(self, answer, **attributes):
        self.answer, self.observations = answer, []
        vars(self).update(attributes)

    def act(self, observation):
        self.observations.append(observation)
        return self.answer(observation)


def first(observation):
    return observation.candidates[0].viewpoint


def there_and_back(observation):
    if observation.step == 2:
        return Decision(observation.path[0], "Back to the start.")
    return Decision(first(observation), "On.") if observation.step < 2 else STOP


def reachable(root):
    """Every object that `root` refers to, through closures and bound methods too, but not through classes."""
    found, queue = {}, [root]
    while queue:
        if id(each := queue.pop()) not in found and not isinstance(each, type):
            found[id(each)] = each
            queue += [each.base] if isinstance(each, np.ndarray) else gc.get_referents(each)
    return list(found.values())


@pytest.fixture
def in_checkout(monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    monkeypatch.setattr(sys, "path", list(sys.path))


def test_an_observation_holds_only_values_from_where_the_run_has_stood(world, tmp_path):
    alder = world.building("alder")
    shutil.copytree(alder.store.captions_file.parent, tmp_path / "buildings" / "alder")
    rows = [("alder", viewpoint, np.full((36, 768), number)) for number, viewpoint in enumerate(alder.positions)]
    write_features(features_file(tmp_path, SIGLIP), SIGLIP, rows)
    policy = Scripted(there_and_back, perceives=("words", "image", SIGLIP))
    evolvenav.run_policy(policy, "alder", "Go.", data=str(tmp_path))

    values = (str, bytes, int, float, NoneType, tuple, dict, np.ndarray, Observation, Candidate, Panorama)
    assert [observation.step for observation in policy.observations] == [0, 1, 2, 3]
    for observation in policy.observations:
        objects = reachable(observation)
        assert [each for each in objects if not isinstance(each, values)] == []
        assert {each.viewpoint for each in objects if isinstance(each, Panorama)} == set(observation.path)
        seen = {there for here in observation.path for there in (here, *alder.links[here])}
        assert {each for each in objects if isinstance(each, str) and each in alder.positions} == seen
        here = observation.panorama
        assert here.image == alder.panorama(here.viewpoint).read_bytes()
        assert here.features[SIGLIP][0, 0] == list(alder.positions).index(here.viewpoint)
        assert not here.features[SIGLIP].flags.writeable


def test_the_map_that_a_model_is_given_leads_to_no_building(world):
    walk = Walk(world.building("alder"), "Go.", "v01", 0.0, 9, 9)
    for _ in range(3):
        walk.take(walk.map.candidates[-1])
    assert any(isinstance(each, Building) for each in reachable(walk))
    assert not any(isinstance(each, Building) or callable(each) for each in reachable(walk.map))


@given(st.integers(0, 10**6))
def test_any_seen_viewpoint_is_reached_over_known_edges(world, seed):
    rng, building = random.Random(seed), world.building("alder")
    walk = Walk(building, "Go.", rng.choice(list(building.positions)), rng.uniform(-7, 7), 10, 0)
    while not walk.map.outcome:
        visited = set(walk.map.visited)
        seen = {there for here in visited for there in building.links[here]}
        goal = rng.choice(sorted(seen - {walk.map.viewpoint}))
        replayed = Observation.of(walk.map).replayed(0)
        assert (replayed.path, replayed.heading_rad) == (walk.map.path, walk.map.heading_rad)
        walk.take(candidate := walk.candidate(goal))
        assert walk.map.viewpoint == goal
        assert set(candidate.path[:-1]) <= visited
    assert building.edges_of(walk.map.path)[-1].heading_rad == walk.map.heading_rad


def test_the_first_candidate_is_always_a_valid_answer():
    run = evolvenav.run_policy(Scripted(first), "alder", "Go.")
    assert len(set(run.path)) > 15
    assert run.policy == "Scripted"


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (Scripted(lambda _: None), "policy Scripted, at step 0: act returned None"),
        (Scripted(lambda _: Decision(3)), "not a viewpoint's id"),
        (Scripted(lambda _: Decision(STOP, None)), "the reasoning is None"),
        (Scripted(lambda _: "v20"), "has not seen it"),
        (Scripted(lambda _: "no such place"), "has not seen it"),
        (Scripted(lambda _: Decision(STOP, "", {STOP: 3})), "sum to 3"),
        (Scripted(lambda _: Decision(STOP, "", {STOP: float("nan")})), "sum to nan"),
        (Scripted(first, perceives="sound"), "perceives 'sound'"),
        (Scripted, "is a class"),
        (object(), "no method act"),
    ],
)
def test_a_policys_mistake_is_named(policy, message):
    with pytest.raises(UserError, match=message):
        evolvenav.run_policy(policy, "alder", "Go.", start="v01")


def test_the_random_baseline_is_a_policy_whose_runs_do_not_depend_on_each_other(figures, in_checkout):
    episodes = evolvenav.load_episodes("demo")[:20]
    runs = evolvenav.evaluate(evolvenav.RandomPolicy(), episodes).runs
    assert evolvenav.evaluate(evolvenav.RandomPolicy(), episodes[7:8]).runs == runs[7:8]
    assert {len(run.path) for run in runs} == {6}
    assert evolvenav.evaluate(evolvenav.RandomPolicy(seed=1), episodes).runs != runs
    assert figures("eval", "--dataset", "demo", "--limit", 20, "--floor", "random")["episodes"] == 20


@pytest.mark.parametrize("dataset", ["r2r", "cvdn"])
def test_python_eval_and_score_agree(figures, root, tmp_path, in_checkout, dataset):
    where = ["--dataset", dataset, "--data", root]
    printed = figures("eval", *where, "--policy", "evolvenav:RandomPolicy")
    result = evolvenav.evaluate(evolvenav.RandomPolicy(), evolvenav.load_episodes(dataset, data=str(root)))
    result.save(str(tmp_path / "results.json"))
    assert result.metrics == printed == figures("score", tmp_path / "results.json", *where)


def test_episodes_are_checked_before_any_runs(root):
    demo, r2r = evolvenav.load_episodes("demo"), evolvenav.load_episodes("r2r", data=root)
    policy, lost = Scripted(first), dataclasses.replace(demo[1], goals=("nowhere",))
    for episodes, message in (([], "no episodes"), ([demo[0], r2r[0]], "demo and r2r"), ([demo[0], lost], "nowhere")):
        with pytest.raises(UserError, match=message):
            evolvenav.evaluate(policy, episodes)
    assert not policy.observations
    assert evolvenav.evaluate(policy, evolvenav.load_episodes("r2r", "test", data=root)).metrics == {"episodes": 6}


def test_navigate_prints_a_policys_reasoning(cli, in_checkout):
    status, out, _ = cli("navigate", "--building", "alder", "--policy", NEAREST, "Go.")
    assert status == 0
    assert out.count("It is the nearest") == 5
    assert "chose to stop" in out


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["examples/nearest.py"], "takes MODULE:CLASS"),
        (["absent:Mine"], "there is no module absent"),
        (["examples.nearest:Mine"], "has no class Mine"),
        (["evolvenav:Agent"], "made without arguments"),
        ([NEAREST, "--checkpoint", "lite"], "not both"),
    ],
)
def test_a_wrong_policy_option_is_one_line(cli, in_checkout, options, message):
    status, _, err = cli("eval", "--dataset", "demo", "--policy", *options)
    assert (status, err.count("\n")) == (2, 1)
    assert message in err


def test_the_chat_example_shows_captions_and_follows_the_answer(cli, world, in_checkout, monkeypatch):
    asked = []

    class Endpoint(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            situation = json.loads(request["messages"][-1]["content"])
            asked.append((self.path, self.headers["Authorization"], request["model"], situation))
            choice = max(map(int, situation["choices"])) if situation["moves"] else 0
            content = json.dumps({"reasoning": f"Choice {choice} fits.", "choice": choice})
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": content}}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Endpoint) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_MODEL", "stand-in")
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        status, out, err = cli("navigate", "--building=alder", "--start=v01", "--policy=examples.chat:Chat", 'Say "}"')
        server.shutdown()
    assert status == 0, err
    assert [request[:3] for request in asked] == [("/v1/chat/completions", "Bearer key", "stand-in")] * 2
    situation = asked[0][3]
    assert situation["instruction"] == 'Say "}"'
    assert situation["choices"]["0"].partition(": ")[2] in [s.middle for s in world.building("alder").captions("v01")]
    assert "Choice 0 fits." in out
    assert "chose to stop" in out


def test_a_served_policy_has_its_reasoning_and_name_and_goes_on_after_a_restart(start_server):
    servers = [start_server(driver=PolicyDriver(Scripted(there_and_back, name="homing"))) for _ in range(2)]
    episode = {"dataset": "demo", "split": "val_unseen", "episode": "alder_0"}
    answers = finish(servers[0], step(servers[0], **episode))
    assert [answer["reasoning"]["text"] for answer in answers] == ["On.", "On.", "Back to the start.", ""]
    assert path_of(answers)[-1] == answers[0]["viewpoint"]
    for answer in answers:
        assert answer["stop_probability"] + sum(option["probability"] for option in answer["candidates"]) == 1
    [attempt] = servers[1].get("/episodes/demo/val_unseen/alder_0/attempts").json()
    assert attempt["name"].startswith("homing (")
    again = [step(servers[0], **episode)]
    again += [step(servers[number % 2], run_id=again[0]["run_id"]) for number in (1, 2, 3)]
    assert story(again) == story(answers)


def test_an_overridden_policy_is_not_quoted_for_a_move_that_it_did_not_choose(start_server):
    answer = step(start_server(driver=PolicyDriver(Scripted(there_and_back))), **TYPED, choose="stop")
    assert (answer["done"], answer["reasoning"]["text"], answer["stop_probability"]) == (True, "", 0)


def test_a_policys_fault_fails_its_own_step_and_loses_nothing(start_server):
    policy = Scripted(first)
    client = start_server(driver=PolicyDriver(policy))
    run_id = step(client, **TYPED)["run_id"]
    policy.answer = lambda _: 1 / 0
    with pytest.raises(ZeroDivisionError):
        client.post("/step", json={"run_id": run_id})
    policy.answer = first
    assert step(client, run_id=run_id)["step"] == 1


def test_serve_takes_a_policy(tmp_path):
    options = ["--no-page", f"--policy={NEAREST}", f"--database=sqlite:///{tmp_path}/runs.db"]
    with Server(*options) as server, connect(server.url) as client:
        assert step(client, **TYPED)["reasoning"]["text"].startswith("It is the nearest")
        assert client.get("/health").json()["checkpoint"] == "Nearest"
