"""What commands leave on the disk and in a log, when they are stopped or cannot write."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import tours
from evolvenav_model.checkpoints.locate import identify_checkpoint
from evolvenav_world.files import scratch_folder
from evolvenav_world.progress import progress_bar
from servers import ANNOUNCEMENT, TYPED, connect, step, until, zipped

ENDLESS_TAGGING = """
import sys, time, types
def perceive(building, perception, progress, load=None):
    while True:
        progress(0, 1)
        time.sleep(0.05)
sys.modules["evolvenav_model.perception.precompute"] = types.SimpleNamespace(perceive=perceive)
from evolvenav.main import main
main()
"""
TABLE = "photo,x,y,links\nhall.jpg,0,0,kitchen\nkitchen.jpg,0,2.5,\n"


@contextmanager
def command(home, *arguments):
    """The real command, but for the tagger: an import goes on until it is stopped."""
    home.mkdir()
    environment = os.environ | {"XDG_DATA_HOME": str(home), "TMPDIR": str(home)}
    line = [sys.executable, "-c", ENDLESS_TAGGING, *map(str, arguments)]
    with subprocess.Popen(line, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def terminate_while_importing(process, home):
    until(lambda: list(home.rglob("panoramas/*.jpg")))
    process.terminate()
    assert process.wait(60) == 128 + signal.SIGTERM
    assert not [*home.rglob(".import-*"), *home.glob("evolvenav-upload-*"), *home.rglob("*.jpg")]


def steps_in_a_copy(database, scratch):
    with closing(sqlite3.connect(shutil.copy(database, scratch / "copy.db"))) as connection:
        has_table = connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'step'").fetchone()
        return has_table and connection.execute("SELECT count(*) FROM step").fetchone()[0]


def test_an_import_that_is_terminated_leaves_nothing(tmp_path):
    source = tours.photos(tmp_path / "tour", photos_csv=TABLE)
    with command(tmp_path / "home", "import", source, "--name=flat") as process:
        terminate_while_importing(process, tmp_path / "home")


def test_a_server_that_is_terminated_leaves_a_whole_database_and_no_upload(tmp_path):
    home, source = tmp_path / "home", tours.photos(tmp_path / "tour", photos_csv=TABLE)
    database = home / "evolvenav" / "runs.db"
    with (
        command(home, "serve", "--port=0", "--no-page") as process,
        ThreadPoolExecutor() as pool,
        connect(process.stdout.readline().removeprefix(ANNOUNCEMENT).strip()) as client,
    ):
        assert client.get("/health").json()["checkpoint_digest"] == identify_checkpoint().digest
        step(client, **TYPED)
        until(lambda: steps_in_a_copy(database, tmp_path) == 1)
        archive = zipped({file.name: file.read_bytes() for file in source.iterdir()})
        pool.submit(client.put, "/buildings/flat", content=archive)
        step(client, **TYPED)
        terminate_while_importing(process, home)
    assert [file.name for file in database.parent.iterdir()] == ["runs.db"]
    assert steps_in_a_copy(database, tmp_path) == 2


def test_what_a_killed_import_left_is_removed_by_the_next_and_a_running_one_is_spared(tmp_path):
    (left := tmp_path / ".import-killed" / "source").mkdir(parents=True)
    with scratch_folder(tmp_path, ".import-") as running:
        assert left.exists()  # it may be a process's that has only just begun
        for folder in (left.parent, running):
            os.utime(folder, (0, 0))
        with scratch_folder(tmp_path, ".import-") as latest:
            assert set(tmp_path.iterdir()) == {running, latest}


def test_redirected_progress_is_printed_while_the_work_goes_on(capsys, monkeypatch):
    monkeypatch.setattr("evolvenav_world.progress.FIRST_LINE_S", 0.05)
    with progress_bar() as bar:
        bar.add_task("looking", total=8, completed=3)
        until(lambda: "looking: 3/8" in capsys.readouterr().err)


def test_a_data_folder_that_cannot_be_made_is_named(cli, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "file"))
    for arguments in (["serve", "--port=0"], ["import", tours.photos(tmp_path / "t", photos_csv=TABLE), "--name=a"]):
        status, _, error = cli(*arguments)
        [line] = error.strip().splitlines()
        assert (status, str(tmp_path / "file") in line, "Not a directory" in line) == (2, True, True)
