"""Several ranks, workers, signals and bad gradients, with real processes and a tiny model."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
import yaml
from tensorboardX.proto.event_pb2 import Event
from transformers import LlamaConfig

from evolvenav_model.checkpoints.checkpoint import load_checkpoint, read_tensors
from evolvenav_training.recipe import load_recipe
from evolvenav_training.trainer import Trainer
from evolvenav_world.errors import UserError
from evolvenav_world.views.features import SIGLIP, write_features
from evolvenav_world.world import World


@pytest.fixture(scope="module")
def seeing_root(root, tmp_path_factory):
    """The data root with random image features, and FGR2R's sub-instructions."""
    folder = shutil.copytree(root, tmp_path_factory.mktemp("seeing") / "root")
    world, rng = World(folder), np.random.default_rng(0)
    scans = [world.building(path.name.split("_")[0]) for path in sorted((folder / "connectivity").iterdir())]
    features = ((scan.id, v, rng.standard_normal((36, 768), np.float32)) for scan in scans for v in scan.positions)
    write_features(folder / "eva_features" / f"mp3d_{SIGLIP}.hdf5", SIGLIP, features)
    rows = json.loads((folder / "R2R" / "R2R_train.json").read_text())
    parts = {"new_instructions": "[[['go', 'on'], ['turn', 'and', 'stop']]]", "chunk_view": [[[1, 2], [2, 4]]]}
    (folder / "R2R" / "FGR2R_train.json").write_text(json.dumps([row | parts for row in rows]))
    return folder


@pytest.fixture(scope="module")
def paper(seeing_root, tiny_backbone):
    """What makes the paper's recipes small. Five episodes are validated on, which two ranks cannot share equally."""
    rows = json.loads((file := seeing_root / "R2R" / "R2R_val_unseen.json").read_text())
    file.write_text(json.dumps(rows[:5]))
    sizes = ["iterations=3", "accumulate=2", "max_steps=5", "save_every=1", "validate_every=2", "precision=float32"]
    agent = [f"backbone={tiny_backbone}", "dtype=float32", f"perception={SIGLIP}", "scene_width=32"]
    common = [f"data={seeing_root}", *sizes, "optimizer.learning_rate=0.001"]
    return {1: [*common, *(f"agent.{each}" for each in agent)], 2: [*common, "lora.rank=4"]}


def start(ranks, *arguments):
    launcher = ["torch.distributed.run", "--standalone", f"--nproc-per-node={ranks}", "-m"] if ranks > 1 else []
    command = [sys.executable, "-m", *launcher, "evolvenav", "train", *map(str, arguments)]
    options = {"env": os.environ | {"CUDA_VISIBLE_DEVICES": ""}, "start_new_session": True}
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)


def finish(process):
    out, _ = process.communicate(timeout=600)
    assert process.returncode == 0
    return out


def wait_for(process, folder, iterations):
    while not (folder / "metrics.jsonl").exists() or (folder / "metrics.jsonl").read_text().count("\n") < iterations:
        assert process.poll() is None
        time.sleep(0.01)


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def weights(folder):
    return read_tensors(folder / "checkpoint" / "weights.safetensors")


@pytest.fixture(scope="module")
def sharded(paper, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "sharded"
    assert finish(start(2, "paper-stage1", *paper[1], f"out={folder}")) == f"{folder / 'checkpoint'}\n"
    return folder


@pytest.mark.parametrize("stage", [1, 2])
def test_two_ranks_learn_what_one_process_does(paper, sharded, tmp_path, stage):
    settings, two = paper[stage], sharded
    if stage == 2:
        settings, two = [*settings, f"init={sharded / 'best'}"], tmp_path / "two"
        finish(start(2, "paper-stage2", *settings, f"out={two}"))
    one = (
        Trainer(load_recipe(f"paper-stage{stage}", [*settings, "accumulate=4", f"out={tmp_path / 'one'}"]))
        .train()
        .parent
    )
    for theirs, ours in zip(metrics(two), metrics(one), strict=True):
        timeless = [{name: value for name, value in row.items() if "seconds" not in name} for row in (theirs, ours)]
        assert timeless[0] == pytest.approx(timeless[1], rel=1e-3, abs=1e-4)
    assert ours["held_out_episodes"] == 5
    for name in ("action", "reasoning", "summary", "question", "dagger", *["reflection"] * (stage == 2)):
        assert any(row[name] > 0 for row in metrics(two)), name
    torch.testing.assert_close(weights(two), weights(one), atol=2e-3, rtol=0)
    if stage == 1:
        start_weights = Trainer(load_recipe("paper-stage1", [*settings, f"out={tmp_path / 'fresh'}"])).weights
        moved = torch.cat([(weights(two)[name] - w.detach()).flatten() for name, w in start_weights.items()])
        apart = torch.cat([(weights(two)[name] - weights(one)[name]).flatten() for name in start_weights])
        assert apart.float().norm() < 0.05 * moved.norm()


def test_sharded_ranks_that_are_killed_resume_on_two_ranks_or_one(paper, sharded, tmp_path):
    two, one = tmp_path / "two", tmp_path / "one"
    process = start(2, "paper-stage1", *paper[1], f"out={two}")
    wait_for(process, two, 2)
    subprocess.run(["pkill", "-KILL", "-P", str(process.pid)], check=True)
    process.communicate(timeout=60)
    assert not (two / "checkpoint").exists()
    shutil.copytree(two, one)
    finish(start(2, "paper-stage1", *paper[1], f"out={two}"))
    torch.testing.assert_close(weights(two), weights(sharded), atol=0, rtol=0)
    assert [row["iteration"] for row in metrics(two)] == [1, 2, 3]
    assert [path.name for path in two.glob("save-*")] == ["save-3"]

    alone = Trainer(load_recipe("paper-stage1", [*paper[1], f"out={one}"]))
    assert (alone.done > 0, alone.recipe.accumulate) == (True, 4)
    alone.train()
    assert metrics(one)[-1]["action"] == pytest.approx(metrics(sharded)[-1]["action"], rel=1e-3)
    torch.testing.assert_close(weights(one), weights(sharded), atol=2e-3, rtol=0)


def test_sigterm_saves_before_it_stops(paper, tmp_path):
    settings = [*paper[1], "iterations=9999", "save_every=9999", "validate_every=9999", f"out={tmp_path}"]
    process = start(1, "paper-stage1", *settings)
    wait_for(process, tmp_path, 2)
    process.terminate()
    assert process.communicate(timeout=60)[0] == ""
    assert process.returncode == 128 + signal.SIGTERM
    done = len(metrics(tmp_path))
    assert Trainer(load_recipe("paper-stage1", settings)).done == done


def test_a_loss_that_is_not_finite_stops_the_run_and_keeps_the_last_state(paper, tmp_path):
    recipe = load_recipe("paper-stage1", [*paper[1], f"out={tmp_path}"])
    trainer = Trainer(recipe)
    trainer.iterate()
    trainer.weights["scene.unvisited"].data.fill_(torch.nan)
    with pytest.raises(UserError, match="iteration 2 is not finite"):
        trainer.train()
    resumed = Trainer(recipe)
    assert resumed.done == 1
    assert all(weight.isfinite().all() for weight in resumed.weights.values())


def test_the_curves_hold_the_metrics(sharded):
    [file] = (sharded / "tensorboard").iterdir()
    data, logged = file.read_bytes(), {}
    while data:  # each record: its length, a checksum, an event, a checksum
        length = int.from_bytes(data[:8], "little")
        event, data = Event.FromString(data[12 : 12 + length]), data[16 + length :]
        logged |= {(event.step, value.tag): value.simple_value for value in event.summary.value}
    stored = {(row["iteration"], name): row[name] for row in metrics(sharded) for name in row.keys() - {"iteration"}}
    texts = {key for key in logged if key[1].startswith("samples")}
    assert texts
    assert {key: logged[key] for key in logged.keys() - texts} == pytest.approx(stored, abs=1e-4)


def test_seeing_images_needs_no_captions_but_the_right_encoder(cli, seeing_root, sharded, tmp_path):
    other = shutil.copytree(seeing_root, tmp_path / "other")
    next(other.glob("eva_features/*")).rename(other / "eva_features" / "mp3d_EVA02-CLIP-L-14-336.hdf5")
    command = ("navigate", "--building", "elm", "--checkpoint", sharded / "best", "Go on.", "--data")
    wordless = shutil.copytree(seeing_root, tmp_path / "wordless", ignore=shutil.ignore_patterns("captions"))
    assert cli(*command, wordless)[0] == 0
    assert cli("eval", "--dataset", "r2r", "--checkpoint", sharded / "best", "--data", wordless, "--limit", 1)[0] == 0
    status, _, error = cli(*command, other)
    assert (status, SIGLIP in error) == (2, True)


def test_workers_give_a_repeatable_run_that_resumes(root, tiny_backbone, tmp_path):
    small = {"data": str(root), "houses": 2, "held_out_buildings": 1, "batch_episodes": 6, "iterations": 8}
    small |= {"workers": 2, "worker_iterations": 2, "save_every": 4, "house_steps": 5, "max_steps": 5}
    (file := tmp_path / "small.yaml").write_text(yaml.safe_dump({"extends": "lite-gpu-stage1", **small}))
    settings = [f"agent.backbone={tiny_backbone}", "agent.layers=2", "late_mix.cvdn=0", "dagger.share=0.5"]
    alone, cut = (load_recipe(str(file), [*settings, f"out={tmp_path / name}"]) for name in "ab")
    trainer = Trainer(cut)
    iterate = trainer.iterate
    trainer.iterate = lambda: iterate() if trainer.done < 5 else 1 / 0
    with pytest.raises(ZeroDivisionError):
        trainer.train()
    checkpoints = [Trainer(recipe).train() for recipe in (alone, cut)]
    torch.testing.assert_close(*(weights(each.parent) for each in checkpoints), atol=0, rtol=0)
    assert weights(alone.out)["llm.model.layers.0.mlp.up_proj.weight"].dtype == torch.int8
    stored = load_checkpoint(checkpoints[0]).llm.model.layers[0].mlp.up_proj.weight.cpu()
    exact = Trainer(alone).weights["llm.model.layers.0.mlp.up_proj.weight"].detach().cpu()
    assert 0 < (stored - exact).norm() < 0.01 * exact.norm()


def test_the_dry_run_counts_the_weights_and_names_missing_data(cli, paper, root, tmp_path):
    status, out, _ = cli("train", "paper-stage1", *paper[1], f"out={tmp_path / 'run'}", "--dry-run")
    assert not (tmp_path / "run").exists()
    real = Trainer(load_recipe("paper-stage1", [*paper[1], f"out={tmp_path / 'run'}"])).agent
    assert status == 0
    assert f"parameters: {sum(weight.numel() for weight in real.parameters()):,}," in out
    assert "18 episodes in 3 buildings, and 5 to validate on" in out
    status, _, error = cli("train", "paper-stage1", *paper[1], f"data={root}", f"out={tmp_path / 'new'}", "--dry-run")
    assert (status, SIGLIP in error) == (2, True)


def test_navillms_folder_and_a_missing_gpu_are_named_before_any_weights_load(
    cli, paper, seeing_root, tmp_path, monkeypatch
):
    LlamaConfig(hidden_size=4096, num_hidden_layers=32).save_pretrained(tmp_path / "7b")  # there are none to load
    wordless = shutil.copytree(seeing_root, tmp_path / "wordless", ignore=shutil.ignore_patterns("captions"))
    places = [f"agent.backbone={tmp_path / '7b'}", f"data={wordless}", f"out={tmp_path / 'run'}"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    status, _, error = cli("train", "paper-stage1", *paper[1], *places)
    assert (status, "driver 580" in error, "/cu126" in error) == (2, True, True)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    status, _, error = cli("train", "paper-stage1", *paper[1], *places)
    assert (status, "t2t_landmarks/" in error, "expectorlin/EvolveNav" in error) == (2, True, True)


def test_a_folder_of_runs_becomes_the_papers_tables(cli, paper, seeing_root, sharded, figures):
    plain = [*paper[1], "reasoning.step_share=0", f"out={sharded.parent / 'plain'}"]
    Trainer(load_recipe("paper-stage1", plain)).train()
    status, out, _ = cli("tables", sharded.parent, "--data", seeing_root)
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in out.splitlines()[4:]]
    assert status == 0
    assert [(*row[:2], row[5]) for row in rows] == [
        ("no reasoning", "plain", "70.11 / 60.25"),
        ("+ reasoning", "sharded", "71.26 / 62.05"),
    ]
    scores = figures(
        "eval", "--dataset", "r2r", "--data", seeing_root, "--checkpoint", sharded / "best", "--explain", 0
    )
    assert [cell.split()[0] for cell in rows[1][2:4]] == [f"{scores[name]:.1f}" for name in ("sr", "spl")]
