"""`evolvenav.Client`, over HTTP and in one process, and the robot example."""

import re
import runpy
import socket
import sys

import httpx2
import pytest

import evolvenav
from evolvenav_benchmarks.robot import Robot
from evolvenav_world.errors import ConflictError, NotFoundError
from robots import Explorer, explorer_server
from servers import CHECKOUT, KEY


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with explorer_server(f"sqlite:///{tmp_path_factory.mktemp('client')}/runs.db", EVOLVENAV_API_KEY=KEY) as server:
        yield server.url


@pytest.fixture(params=["over HTTP", "in one process"])
def caller(request):
    over_http = request.param == "over HTTP"
    client = (
        evolvenav.Client(request.getfixturevalue("url"), key=KEY)
        if over_http
        else evolvenav.Client.in_process(Explorer())
    )
    with client:
        yield client


def test_each_call(caller, ring):
    robot, events = Robot(ring, photos=True), []
    first = caller.begin("Find the tuba.", robot.observe("hall", 0), on_event=events.append)
    move, token = events
    assert (move.action, token.text) == (first.action, first.reasoning.text)
    second = caller.step(first, robot.observe("kitchen", 0), choose="stop")
    third = caller.follow_up(second, "Go on.")
    assert caller.run(first.run_id).steps == [first, second, third]
    assert caller.live_map(first.run_id).visited == ["hall", "kitchen"]
    assert caller.live_panorama(first.run_id, "hall").startswith(b"\xff\xd8")
    branch = caller.branch(first, choose="porch")
    assert [run.run_id for run in caller.runs("tuba").runs] == [branch.run_id, first.run_id]
    assert caller.begin("Go.", building="alder", start="v03").viewpoint == "v03"
    assert caller.begin_episode("demo", "val_unseen", "alder_0", choose="stop").metrics["tl"] == 0
    for on_event in (None, events.append):
        with pytest.raises(ConflictError, match="needs the observation"):
            caller.step(third, on_event=on_event)
    caller.delete(first.run_id)
    for id in (first.run_id, f"{branch.run_id}?", f"{branch.run_id}/building", ""):
        with pytest.raises(NotFoundError):
            caller.run(id)


def test_a_call_whose_answer_is_lost_is_repeated_and_makes_one_run(url, monkeypatch):
    send, sent = httpx2.HTTPTransport.handle_request, []

    def lossy(transport, request):
        sent.append(response := send(transport, request))
        if len(sent) == 1:
            response.read()
            raise httpx2.ReadError("the connection is lost")
        return response

    monkeypatch.setattr(httpx2.HTTPTransport, "handle_request", lossy)
    with evolvenav.Client(url, key=KEY) as client:
        answer = client.begin("Find the oboe.", building="alder")
        assert len(sent) == 2
        assert [run.run_id for run in client.runs("oboe").runs] == [answer.run_id]


def test_a_missing_key_or_server_is_named(url):
    with evolvenav.Client(url) as client, pytest.raises(evolvenav.UserError, match="needs its key"):
        client.runs()
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        client = evolvenav.Client(f"http://127.0.0.1:{deaf.getsockname()[1]}", retry_s=0)
        with client, pytest.raises(evolvenav.UserError, match="is unavailable"):
            client.runs()


def test_in_one_process_a_database_keeps_the_run(ring, tmp_path):
    robot, database = Robot(ring), f"sqlite:///{tmp_path}/runs.db"
    with evolvenav.Client.in_process(Explorer(), database=database) as client:
        first = client.begin("Go.", robot.observe("hall", 0))
    with evolvenav.Client.in_process(Explorer(), database=database) as client:
        assert client.step(first, robot.observe("kitchen", 0)).reasoning.text.startswith("Go. hall kitchen ")


def test_the_code_of_the_docs_runs(tiny_siglip, capsys):
    [block] = re.findall(r"```python\n(.*?)```", (CHECKOUT / "docs" / "robots.md").read_text(), re.DOTALL)
    exec(block, names := {})
    assert (names["answer"].step, names["answer"].follow_up, len(tiny_siglip)) == (1, "No, the bathroom.", 1)
    assert "Move" in capsys.readouterr().out


def test_the_robot_example_walks_as_a_run_in_the_stored_house_does(monkeypatch, capsys):
    class Brief(Explorer):
        def act(self, observation):
            return super().act(observation) if observation.step < 3 else "stop"

    in_process = evolvenav.Client.in_process
    monkeypatch.setattr(evolvenav.Client, "in_process", lambda: in_process(Brief()))
    monkeypatch.setattr(sys, "argv", ["robot.py", "Go."])
    runpy.run_path(CHECKOUT / "examples" / "robot.py", run_name="__main__")
    *lines, last = capsys.readouterr().out.splitlines()
    run = evolvenav.run_policy(Brief(), "alder", "Go.")
    assert [line.partition(" Go.")[0].strip() for line in lines] == [" -> ".join(step.path) for step in run.steps]
    assert last.endswith(f"at {run.path[-1]}: stopped")
