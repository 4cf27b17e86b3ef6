"""The API inside the caller's process, with no socket."""

import os
import secrets
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from fastapi.testclient import TestClient

from evolvenav.agent import Agent, StrPath, driver_for
from evolvenav_backend.app import create_app
from evolvenav_backend.db.database import checkpointing, open_database
from evolvenav_backend.db.runs import RunStore
from evolvenav_backend.engine.scheduler import Scheduler
from evolvenav_backend.engine.worker import ModelWorker
from evolvenav_backend.live_world import LiveWorld
from evolvenav_model.checkpoints.locate import CheckpointId, identify_checkpoint
from evolvenav_model.policy import Policy
from evolvenav_world.files import expand_home

CACHE_BYTES = 256 << 20


@contextmanager
def embedded_api(agent: StrPath | Policy, data: StrPath | None, database: str | None) -> Iterator[TestClient]:
    world = LiveWorld(None if data is None else Path(expand_home(data)))
    if isinstance(agent, str | os.PathLike):
        driver, digest = Agent.from_pretrained(agent).driver, identify_checkpoint(agent).digest
    else:
        driver, digest = driver_for(agent), secrets.token_hex(32)  # what an object holds cannot be known again
    driver.warm_up()
    with ExitStack() as stack:
        engine = open_database(database or f"sqlite:///{stack.enter_context(TemporaryDirectory())}/runs.db")
        stack.enter_context(checkpointing(engine))
        scheduler = Scheduler(driver.name)
        scheduler.start(ModelWorker(driver, world, RunStore(engine), CheckpointId(driver.name, digest), CACHE_BYTES))
        stack.callback(scheduler.stop)
        # It is not entered, so each call has an event loop of its own, and no thread keeps the process from ending.
        yield TestClient(create_app(world, engine, scheduler))
