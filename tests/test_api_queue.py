"""Many clients at once, over real sockets."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from threading import Event, Thread

import httpx2
import pytest
import uvicorn

from evolvenav_backend.schemas.common import LIMITS
from servers import STREAM, TYPED, Server, connect, finish, metric, step, story, until, zipped

FIRST = TYPED | {"choose": "v02"}


class Gate:
    """Holds the real stepper back, so that a test decides which steps wait together."""

    def __init__(self):
        self.open, self.reached, self.batches = Event(), Event(), []
        self.open.set()

    def around(self, stepper):
        self.stepper = stepper
        return self

    def __getattr__(self, name):
        return getattr(self.stepper, name)

    def close(self):
        self.open.clear()
        self.reached.clear()

    def take(self, jobs):
        self.reached.set()
        assert self.open.wait(60)
        self.batches.append(len(jobs))
        return self.stepper.take(jobs)


@pytest.fixture
def gated(start_server):
    def start():
        gate, listening = Gate(), stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        server = uvicorn.Server(uvicorn.Config(start_server(wrap=gate.around).app, log_level="warning"))
        (thread := Thread(target=server.run, args=[[listening]])).start()
        stack.callback(lambda: (gate.open.set(), setattr(server, "should_exit", True), thread.join()))
        return gate, stack.enter_context(connect(f"http://127.0.0.1:{listening.getsockname()[1]}"))

    with ExitStack() as stack:
        yield start


@pytest.fixture
def pool():
    with ThreadPoolExecutor(32) as pool:
        yield pool


def held(gate, client, pool, first, *others):
    """The responses' futures, once the first request has reached the model and the others wait behind it."""
    gate.close()
    futures = [pool.submit(client.post, "/step", json=first)]
    assert gate.reached.wait(60)
    futures += [pool.submit(client.post, "/step", json=request) for request in others]
    until(lambda: metric(client, "evolvenav_waiting_steps") == len(others))
    return futures


def released(gate, futures):
    gate.open.set()
    return [future.result().json() for future in futures]


def test_waiting_steps_are_taken_together_and_each_goes_as_it_would_alone(pool, gated):
    gate, client = gated()
    typed = [TYPED, FIRST, {"building": "elm", "instruction": "Walk past the sofa and turn left. " * 100}]
    going, twin = step(client, **FIRST), step(client, **FIRST)
    alone = [step(client, **request) for request in [*typed, {"run_id": twin["run_id"]}]]
    futures = held(gate, client, pool, TYPED, *typed, {"run_id": going["run_id"]}, TYPED | {"choose": "v99"})
    _, *together, refused = released(gate, futures)
    assert sorted(gate.batches[-2:]) == [1, 4]  # the long instruction goes alone
    assert story(together) == story(alone)
    assert "no viewpoint 'v99'" in refused["detail"]
    assert story(finish(client, together[3])) == story(finish(client, alone[3]))


def test_a_short_run_waits_for_one_long_instruction_at_most(pool, gated):
    gate, client = gated()
    long = FIRST | {"instruction": "Walk past the sofa and turn left. " * 70}
    futures = held(gate, client, pool, *[long] * 4)
    futures.append(pool.submit(client.post, "/step", json=FIRST))
    until(lambda: metric(client, "evolvenav_waiting_steps") == 4)
    released(gate, futures)
    begun = [run["instruction"] for run in client.get("/runs").json()["runs"]][::-1]
    assert (begun.index(FIRST["instruction"]), len(begun)) == (1, 5)


def test_a_stalled_upload_holds_up_no_other_and_is_dropped(gated, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(LIMITS, "stalled_seconds", 3)
    _, client = gated()
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as stalled:
        stalled.sendall(b"PUT /buildings/slow HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\nPK")
        until(lambda: list(tmp_path.glob("evolvenav-upload-*")))
        assert client.put("/buildings/quick", content=zipped({"notes.txt": ""})).status_code == 422
        assert stalled.recv(100).startswith(b"HTTP/1.1 408")
    assert not list(tmp_path.glob("evolvenav-upload-*"))


def test_clients_that_come_straight_back_share_the_next_batch(pool, gated, monkeypatch):
    gate, client = gated()
    futures = held(gate, client, pool, FIRST, FIRST, FIRST)
    monkeypatch.setattr("evolvenav_backend.engine.scheduler.RETURN_S", 3)
    gate.open.set()
    again = {"run_id": futures[0].result().json()["run_id"]}
    assert (step(client, **again)["step"], gate.batches) == (1, [1, 3])


@pytest.mark.parametrize("number", [{}, {"step": 1}])
def test_calls_that_race_for_a_step_make_one(pool, gated, number):
    gate, client = gated()
    request = {"run_id": step(client, **FIRST)["run_id"]} | number
    answers = released(gate, held(gate, client, pool, request, request, request))
    assert answers == 3 * client.get(f"/runs/{request['run_id']}").json()["steps"][1:]


def test_replicas_that_race_for_a_step_make_one(client, start_server, monkeypatch):
    from evolvenav_model.engine.session import Session

    request, other, reason, won = {"run_id": step(client, **FIRST)["run_id"]}, start_server(), Session.reason, []

    def overtaken(session):
        monkeypatch.setattr(Session, "reason", reason)
        won.append(step(other, **request, choose="v01"))
        return reason(session)

    monkeypatch.setattr(Session, "reason", overtaken)
    assert [step(client, **request, choose="stop")] == won
    assert step(client, **request)["viewpoint"] == "v01"


def test_a_full_queue_says_when_to_come_back(pool, gated, monkeypatch):
    monkeypatch.setattr(LIMITS, "waiting_steps", 2)
    gate, client = gated()
    futures, refused = held(gate, client, pool, TYPED, TYPED, TYPED), client.post("/step", json=TYPED)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "1")
    assert [answer["step"] for answer in released(gate, futures)] == [0, 0, 0]


@pytest.mark.parametrize("headers", [{}, STREAM])
def test_a_client_that_leaves_frees_its_work(gated, headers):
    gate, client = gated()
    gate.close()
    for _ in ("at the model", "in the queue"):
        with pytest.raises(httpx2.ReadTimeout):
            client.post("/step", json=TYPED, headers=headers, timeout=0.5)
        assert gate.reached.wait(60)
    until(lambda: metric(client, "evolvenav_waiting_steps") == 0)
    gate.open.set()
    step(client, **TYPED)
    assert (gate.batches, client.get("/runs").json()["total"]) == ([1, 1], 1)


def test_32_clients_lose_no_step_when_the_server_is_killed(pool, database, client):
    episodes = [{"dataset": "demo", "split": "val_unseen", "episode": f"alder_{number}"} for number in range(32)]
    alone, runs = [finish(client, step(client, **episode)) for episode in episodes], [[] for _ in episodes]

    def walk(request, answers):
        deadline = time.monotonic() + 240
        while not (answers and answers[-1]["done"]):
            assert time.monotonic() < deadline
            with suppress(httpx2.TransportError), connect(server.url, verify=False) as own:
                answers.append(step(own, **request))
                request = {"run_id": answers[0]["run_id"], "step": len(answers)}
                continue
            time.sleep(0.25)

    with Server(f"--database={database}", "--no-page") as server:
        walks = [pool.submit(walk, *pair) for pair in zip(episodes, runs, strict=True)]
        until(lambda: sum(map(len, runs)) >= 48)
        server.close()
        assert sum(map(len, runs)) < sum(map(len, alone))
        server.restart()
        assert [future.result() for future in walks] == [None] * 32
    assert list(map(story, runs)) == list(map(story, alone))
    assert [client.get(f"/runs/{answers[0]['run_id']}").json()["steps"] for answers in runs] == runs
