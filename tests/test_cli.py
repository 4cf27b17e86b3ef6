import json
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from evolvenav_model.checkpoints.locate import SHIPPED
from servers import CHECKOUT

R2R = "--dataset r2r --data {root}"


def test_navigate_prints_each_step_and_the_ending(cli):
    status, out, _ = cli("navigate", "--building", "alder", "--start", "v01", "Go to the kitchen.")
    first, *_, last = out.splitlines()
    assert status == 0
    assert first.startswith(" 0  v01 -> v02")
    assert "I should go to an observation with [" in first
    assert last.startswith("The agent chose to stop at v")


@pytest.fixture(scope="module")
def bad(tmp_path_factory, root, world):
    """A folder of files that are each wrong in one way."""
    bad, episode = tmp_path_factory.mktemp("bad"), world.episode("r2r", "val_unseen", "0_0")
    (bad / "cut.json").write_text('[{"instr_id": "0_0", "traj')
    (bad / "binary.json").write_bytes(b"\xff\xfe\x00")
    (bad / "recipe.yaml").write_text("mix: [1, 2")
    links = world.building(episode.building).links
    far = next(viewpoint for viewpoint in links if viewpoint not in (episode.start, *links[episode.start]))
    paths = {"jump": [episode.start, far], "elsewhere": episode.path[1:], "one": episode.path}
    for name, path in paths.items():
        (bad / f"{name}.json").write_text(json.dumps([{"instr_id": "0_0", "trajectory": [[v, 0, 0] for v in path]}]))
    for name, file in {"graph": "connectivity/elm_connectivity.json", "captions": "captions/elm.json"}.items():
        (shutil.copytree(root, bad / name) / file).write_text('{"v01": 3}')
    (shutil.copytree(SHIPPED, bad / "weights") / "weights.safetensors").write_bytes(b"not tensors")
    manifest = shutil.copytree(SHIPPED, bad / "deeper") / "agent.json"
    manifest.write_text(manifest.read_text().replace('"layers": 6', '"layers": 7'))
    return bad


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"score {{bad}}/absent.json {R2R}", "absent.json is missing"),
        (f"score {{bad}}/cut.json {R2R}", "cut.json is malformed"),
        (f"score {{bad}}/binary.json {R2R}", "binary.json is not UTF-8"),
        (f"score {{bad}} {R2R}", "cannot be read"),
        (f"score {{bad}}/jump.json {R2R} --partial", "is no edge"),
        (f"score {{bad}}/elsewhere.json {R2R} --partial", "does not begin at the start"),
        (f"score {{bad}}/one.json {R2R}", "5 of 6 episodes have no result"),
        (f"score {{bad}}/one.json {R2R} --split test", "episodes have no result"),
        (f"eval {R2R} --split test", "r2r test has no goals"),
        (f"eval {R2R} --split val", "no split 'val'"),
        (f"eval {R2R} --out {{bad}}", "is a folder"),
        ("eval --dataset r2r", "needs a --data root"),
        ("eval --dataset rxr", "no dataset 'rxr'"),
        ("eval --dataset r2r --data {bad}/absent", "is not a folder"),
        ("eval --dataset r2r --data {bad}/graph", "elm_connectivity.json is malformed"),
        ("eval --dataset r2r --data {bad}/captions --out {bad}/one.json", "elm.json is malformed"),
        ("eval --dataset demo --checkpoint {bad}", "agent.json is missing"),
        ("eval --dataset demo --checkpoint {bad}/weights", "weights.safetensors is malformed"),
        ("eval --dataset demo --checkpoint {bad}/deeper", "does not fit agent.json"),
        ("navigate --building oak Go", "no building 'oak'"),
        ("navigate --building alder --start v99 Go", "no viewpoint 'v99'"),
        ("navigate --building alder ", "the instruction is empty"),
        ("navigate Go", "--building"),
        ("train stage9", "no recipe 'stage9'"),
        ("train {bad}/recipe.yaml", "recipe.yaml is malformed"),
        ("train lite-stage1", "needs data=DIR"),
        ("train lite-stage1 data={root} iterations=-1", "iterations"),
        ("train lite-stage1 data={root} optimiser.clip_norm=1", "optimiser"),
        ("train lite-stage1 data={root} out={bad}", "holds other files"),
        ("serve --port 0 --database nonsense", "the database cannot be opened"),
        ("serve --port 0 --database sqlite:///{bad}/cut.json", "the database cannot be opened"),
        ("ui --port 0 --api localhost:8000", "must begin with http"),
        ("houses --data {bad} --name ../up", "may hold only"),
        ("data features --data {bad}", "holds no building"),
    ],
)
def test_a_mistake_gets_one_line_and_loses_nothing(cli, root, bad, command, cause):
    def contents():
        return {path: path.read_bytes() for path in bad.iterdir() if path.is_file()}

    before = contents()
    status, out, err = cli(*(word.format(root=root, bad=bad) for word in command.split(" ")))
    assert (status, out) == (2, "")
    [line] = err.strip().splitlines()
    assert line.startswith("error: ")
    assert cause in line
    assert contents() == before


def test_a_busy_port_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        status, _, err = cli("serve", "--port", port := busy.getsockname()[1])
    assert status == 2
    assert f"cannot listen on 127.0.0.1 port {port}" in err


def test_imports_run_one_way():
    subprocess.run([Path(sys.executable).with_name("lint-imports"), "--no-cache"], cwd=CHECKOUT, check=True)
