"""The schema, and what earlier versions stored. `stored/` has their servers' databases and answers, by commit."""

import json
import shutil
import sqlite3
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from fastapi.testclient import TestClient
from sqlmodel import SQLModel

from evolvenav_backend.app import create_app
from evolvenav_backend.db.database import open_database
from evolvenav_backend.engine.scheduler import Scheduler
from evolvenav_backend.live_world import LiveWorld
from evolvenav_world.files import user_root
from servers import CHECKOUT, TYPED, finish, step, story


def restore(folder, url, revision, scratch):
    """Copies the rows of a SQLite dump into a database of that revision, of either kind."""
    with closing(sqlite3.connect(scratch / "dump.db")) as connection:
        connection.executescript((folder / "runs.sql").read_text(encoding="utf-8"))
    source, tables = sa.create_engine(f"sqlite:///{scratch / 'dump.db'}"), sa.MetaData()
    target = open_database(url, revision)
    with source.connect() as old, target.begin() as new:
        tables.reflect(old)
        if target.name == "postgresql":
            new.exec_driver_sql("SET LOCAL TIME ZONE 'UTC'")
        for table in tables.sorted_tables:
            if table.name != "alembic_version":
                copy = sa.Table(table.name, sa.MetaData(), autoload_with=new)
                new.execute(copy.insert(), [dict(row) for row in old.execute(table.select()).mappings()])
    source.dispose()
    target.dispose()


def holds(new, old):
    """Whether an answer has all of an earlier version's. It may have further keys."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


@pytest.mark.parametrize(("commit", "revision"), [("721012f", "1"), ("fca54ee", "2")])
def test_what_an_earlier_version_stored_opens_whole_and_goes_on(database, start_server, tmp_path, commit, revision):
    folder = CHECKOUT / "tests" / "stored" / commit
    before = json.loads((folder / "answers.json").read_text(encoding="utf-8"))
    restore(folder, database, revision, tmp_path)
    for id in before["buildings"]:
        shutil.copytree(folder / "buildings" / id, user_root() / "buildings" / id)

    client = start_server()
    runs = {name: client.get(f"/runs/{run['run_id']}").json() for name, run in before["runs"].items()}
    assert holds(runs, before["runs"])
    assert holds(client.get("/results").json(), before["results"])
    for id, building in before["buildings"].items():
        assert holds(client.get(f"/buildings/{id}").json(), building)
        assert client.get(f"/buildings/{id}/viewpoints/hall/panorama").status_code == 200
        assert step(client, run_id=runs["imported"]["run_id"])["viewpoint"] == "kitchen"
    scored, going = runs["scored"], runs["going"]
    assert (scored["step_count"], scored["success"]) == (len(scored["steps"]), scored["steps"][-1]["metrics"]["sr"] > 0)
    assert (going["ending"], going["guided"], going["building_state"]) == (None, True, "unknown")
    attempts = client.get("/episodes/demo/val_unseen/alder_0/attempts").json()
    assert len(attempts) == 1 + len(before["results"])
    assert client.get("/episodes?search=alder_0").json()["episodes"][0]["verdict"] is None  # another agent's run

    answers = finish(client, step(client, run_id=going["run_id"]))
    assert "weights not recorded" in answers[0]["warnings"][0]
    assert story(answers) == story(finish(client, step(client, **TYPED, choose="v02"))[1:])
    assert client.get(f"/runs/{going['run_id']}").json() == going


def test_cvdn_scores_of_0_1_0_are_computed_again_once_their_split_is_at_hand(database, root, world, tmp_path):
    restore(CHECKOUT / "tests" / "stored" / "fca54ee", database, "2", tmp_path)
    episode, tables = world.episode("cvdn", "val_unseen", "0"), sa.MetaData()
    path, old = list(episode.path[:-1]), {"ne": 0.0, "sr": 100.0}  # it ends in the goal room, one edge short
    place = {"dataset": "cvdn", "split": "val_unseen"}
    with (engine := open_database(database, "2")).begin() as connection:
        tables.reflect(connection)
        runs, steps, files, trajectories = (tables.tables[name] for name in ("run", "step", "results", "trajectory"))
        run, file = (connection.execute(table.select()).first()._asdict() for table in (runs, files))
        answer = connection.scalar(sa.select(steps.c.answer))
        answer |= {"action": answer["action"] | {"path": path}, "metrics": old}
        run |= place | {"building": "elm", "start": path[0], "step_count": 1, "success": True, "error_m": 0}
        for id in ("0", "unknown"):
            connection.execute(runs.insert(), run | {"id": f"run-{id}", "episode": id})
            connection.execute(steps.insert(), {"run_id": f"run-{id}", "number": 0, "answer": answer})
            connection.execute(files.insert(), file | place | {"id": f"file-{id}", "metrics": old})
            for own in {"0", id}:
                row = {"results_id": f"file-{id}", "episode": own, "path": path, "metrics": old}
                connection.execute(trajectories.insert(), row)
    engine.dispose()

    def errors_m(data, read_only=False):
        """After a start: each stored NE of episode 0, and how many runs and files still wait."""
        engine = open_database(database)
        if read_only:
            lock = "PRAGMA query_only = ON" if engine.name == "sqlite" else "SET TRANSACTION READ ONLY"
            sa.event.listen(engine, "begin", lambda connection: connection.connection.cursor().execute(lock))
        client = TestClient(create_app(LiveWorld(data), engine, Scheduler("none")))
        metrics = {file["id"]: file["metrics"] for file in client.get("/results").json()}
        metrics |= {id: client.get(f"/runs/{id}").json()["steps"][0]["metrics"] for id in ("run-0", "run-unknown")}
        with engine.connect() as connection:
            summary_m = connection.scalar(sa.select(runs.c.error_m).filter_by(id="run-0"))
            row = connection.scalar(sa.select(trajectories.c.metrics).filter_by(results_id="file-0"))
            waiting = set(connection.scalars(sa.text("SELECT id FROM outdated")))
        engine.dispose()
        assert metrics["run-unknown"] == metrics["file-unknown"] == old
        return [metrics["run-0"]["ne"], metrics["file-0"]["ne"], summary_m, row["ne"]], len(waiting)

    assert errors_m(None) == errors_m(root, read_only=True) == ([0] * 4, 4)
    short_m = world.building("elm").distance_m(path[-1], episode.path[-1:])
    assert errors_m(root) == errors_m(None) == ([short_m] * 4, 2)


def differences(url):
    engine = open_database(url)
    with engine.connect() as connection:
        found = compare_metadata(MigrationContext.configure(connection), SQLModel.metadata)
    engine.dispose()
    return found


def test_replicas_that_start_together_migrate_to_the_tables_of_the_code(database):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        assert list(pool.map(differences, [database] * 3)) == [[]] * 3
