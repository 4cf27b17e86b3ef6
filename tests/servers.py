"""Servers and databases for tests: the real command as a process, or the same application in this one."""

import io
import os
import secrets
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx2
import pytest
from fastapi.testclient import TestClient
from sqlalchemy import create_engine, make_url

from evolvenav_backend.app import create_app
from evolvenav_backend.db.database import open_database
from evolvenav_backend.db.runs import RunStore
from evolvenav_backend.engine.scheduler import Scheduler
from evolvenav_backend.guard import Access, Guard
from evolvenav_backend.live_world import LiveWorld
from evolvenav_model.checkpoints.locate import CheckpointId

CHECKOUT = Path(__file__).parent.parent
COMMAND = Path(sys.executable).with_name("evolvenav")
ANNOUNCEMENT = "EvolveNav is at "
TYPED = {"building": "alder", "start": "v01", "heading": 4.7, "instruction": "Go to the kitchen."}
STREAM = {"Accept": "text/event-stream"}
KEY = "a-key-for-these-tests"
LOOPBACK = Access(frozenset({"localhost", "127.0.0.1"}))


@contextmanager
def serving(*command, cwd=CHECKOUT, **environment):
    """Runs a command that serves, and yields the address that it prints. It ends by `kill -9`."""
    options = {"cwd": cwd, "env": os.environ | environment, "text": True, "start_new_session": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            line = next((line for line in process.stdout if line.startswith(ANNOUNCEMENT)), None)
            assert line, f"{command} ended without printing an address"
            yield line.removeprefix(ANNOUNCEMENT).strip()
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


class Server(ExitStack):
    """`evolvenav serve`, which can be killed and started again on its port."""

    def __init__(self, *options, **environment):
        super().__init__()
        self.start = lambda port: self.enter_context(
            serving(COMMAND, "serve", f"--port={port}", *options, **environment)
        )
        self.url = self.start(0)

    def restart(self):
        self.close()
        self.start(self.url.rpartition(":")[2])


def connect(url, **options):
    return httpx2.Client(base_url=url, timeout=120, trust_env=False, **options)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request, tmp_path):
    """The URL of an empty database. In PostgreSQL, that is a schema of its own."""
    if request.param == "sqlite":
        yield f"sqlite:///{tmp_path / 'runs.db'}"
        return
    if not (url := os.environ.get("EVOLVENAV_TEST_POSTGRES")):
        pytest.skip("set EVOLVENAV_TEST_POSTGRES to a PostgreSQL URL, as .ci/run does")
    engine, schema = create_engine(url, isolation_level="AUTOCOMMIT"), f"test_{secrets.token_hex(6)}"
    with engine.connect() as connection:
        connection.exec_driver_sql(f"CREATE SCHEMA {schema}")
        yield make_url(url).update_query_dict({"options": f"-csearch_path={schema}"}).render_as_string(False)
        connection.exec_driver_sql(f"DROP SCHEMA {schema} CASCADE")
    engine.dispose()


@pytest.fixture
def start_server(shipped, root, database, tmp_path, monkeypatch):
    """Each call gives a client of a new replica. `wrap` may put something between the queue and the model."""
    from evolvenav_backend.engine.worker import ModelWorker
    from evolvenav_model.engine.navigator_driver import NavigatorDriver

    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "own"))

    def start(access=LOOPBACK, wrap=lambda stepper: stepper, cache_bytes=1 << 28, driver=None, digest="a" * 64, **more):
        driver = driver or NavigatorDriver(shipped, "lite")
        world, engine, scheduler = LiveWorld(root), open_database(database), Scheduler(driver.name)
        stack.callback(engine.dispose)
        stack.callback(scheduler.stop)
        agent = CheckpointId(driver.name, digest)
        if worker := wrap(ModelWorker(driver, world, RunStore(engine), agent, cache_bytes, **more)):
            scheduler.start(worker)
        return TestClient(Guard(create_app(world, engine, scheduler), access), base_url="http://localhost")

    with ExitStack() as stack:
        yield start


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


def path_of(answers):
    return [answers[0]["viewpoint"], *(viewpoint for answer in answers for viewpoint in answer["action"]["path"][1:])]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def metric(client, name):
    [line] = [line for line in client.get("/metrics").text.splitlines() if line.startswith(f"{name} ")]
    return float(line.rpartition(" ")[2])


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()
