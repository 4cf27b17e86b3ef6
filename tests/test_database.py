"""The schema, and runs that earlier versions stored."""

from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from multiprocessing import get_context

import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlmodel import SQLModel

from evolvenav_backend.db.database import open_database
from servers import TYPED, finish, step, story

BEGUN = datetime(2026, 12, 1, 8, 30, tzinfo=UTC)


def first_schema_answer(run_id, number, path, outcome=None, overridden=False, metrics=None):
    action = {"type": "stop" if len(path) == 1 else "move", "viewpoint": path[-1], "path": path, "heading": 1.0}
    return {
        "run_id": run_id,
        "step": number,
        "viewpoint": path[0],
        "done": outcome is not None,
        "outcome": outcome,
        "action": action,
        "overridden": overridden,
        "candidates": [{"viewpoint": "v02", "direction": "left", "probability": 0.75}],
        "stop_probability": 0.25,
        "reasoning": {"text": "Words.", "landmarks": [], "direction": None},
        "metrics": metrics,
    }


def test_runs_of_the_first_schema_open_whole_and_go_on(database, start_server):
    scored = [
        first_schema_answer("scored", 0, ["v01", "v02"]),
        first_schema_answer("scored", 1, ["v02"], "stopped", metrics={"sr": 100.0, "ne": 1.5}),
    ]
    going = [first_schema_answer("going", 0, ["v01", "v02"], overridden=True)]
    origin = {"building": "alder", "instruction": TYPED["instruction"], "start": "v01", "heading_rad": 4.7}
    origin |= {"max_steps": 30, "created_at": BEGUN}
    engine, tables = open_database(database, revision="1"), sa.MetaData()
    with engine.begin() as connection:
        tables.reflect(connection)
        episode = {"dataset": "demo", "split": "val_unseen", "episode": "alder_0"}
        for run in (origin | episode | {"id": "scored"}, origin | {"id": "going"}):
            connection.execute(tables.tables["run"].insert(), run)
        rows = [{"run_id": answer["run_id"], "number": answer["step"], "answer": answer} for answer in scored + going]
        connection.execute(tables.tables["step"].insert(), rows)
    engine.dispose()

    client = start_server()
    for steps, summary in ((scored, [2, "stopped", False, True]), (going, [1, None, True, None])):
        run = client.get(f"/runs/{steps[0]['run_id']}").json()
        assert run["steps"] == [answer | {"gave_up": False} for answer in steps]
        assert [run[key] for key in ("step_count", "ending", "guided", "success")] == summary
        assert datetime.fromisoformat(run["created_at"]) == BEGUN
    [entry] = client.get("/episodes?outcome=success").json()["episodes"]
    assert entry["verdict"] == {"success": True, "error": 1.5, "run_id": "scored"}
    fresh = finish(client, step(client, **TYPED, choose="v02"))
    assert story(finish(client, step(client, run_id="going"))) == story(fresh[1:])


def differences(url):
    engine = open_database(url)
    with engine.connect() as connection:
        found = compare_metadata(MigrationContext.configure(connection), SQLModel.metadata)
    engine.dispose()
    return found


def test_replicas_that_start_together_migrate_to_the_tables_of_the_code(database):
    with ProcessPoolExecutor(3, get_context("spawn")) as pool:
        assert list(pool.map(differences, [database] * 3)) == [[]] * 3
