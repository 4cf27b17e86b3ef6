"""Fine-tuning in one command, and what `train` decides for its user: precision, paths, resuming and the lock."""

import json
import shutil
from pathlib import Path

import pytest
import torch

from evolvenav_model.checkpoints.checkpoint import read_manifest
from evolvenav_training.recipe import load_recipe
from evolvenav_training.run_folder import locked
from evolvenav_training.trainer import Trainer


@pytest.fixture
def tiny(root, tiny_backbone, tmp_path):
    return [f"data={root}", f"agent.backbone={tiny_backbone}", "agent.layers=2", "houses=1", "held_out_buildings=0",
            "batch_episodes=2", "iterations=2", "save_every=1", f"out={tmp_path / 'run'}"]  # fmt: skip


def on_a_cpu(monkeypatch, **capabilities):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: capabilities)


def test_one_command_teaches_the_shipped_agent_new_names_and_keeps_its_settings(cli, figures, world, tmp_path):
    building = world.building("alder")
    start, heading = building.start()
    episodes = []
    for name, end in (("seven", start), ("two", max(building.positions, key=building.distances_m(start).get))):
        path = building.shortest_path(start, [end])[:5]
        episode = {"id": name, "building": "alder", "instruction": f"Go to dock {name}.", "heading_rad": heading}
        episodes.append(episode | {"path": path, "goals": path[-1:]})
    (file := tmp_path / "episodes.json").write_text(json.dumps(episodes))
    short = ["iterations=20", "batch_episodes=2", "optimizer.warmup_iterations=0", "optimizer.learning_rate=0.0005"]
    status, out, err = cli("train", "finetune", f"episodes={file}", f"out={tmp_path / 'run'}", *short)
    assert status == 0, err
    checkpoint = Path(out.strip())
    assert read_manifest(checkpoint).agent == read_manifest("lite").agent
    assert "weights derive from Matterport3D" in (checkpoint / "README.md").read_text()
    assert str(tmp_path) not in (checkpoint / "agent.json").read_text()
    evaluate = ("eval", "--dataset", "demo", "--episodes", file, "--explain", 0, "--checkpoint")
    before, after = (figures(*evaluate, name)["sr"] for name in ("lite", checkpoint))
    assert before < after == 100


@pytest.mark.parametrize(("given", "stored"), [([], 2), (["stop_bias=0"], 0)])
def test_the_stop_bias_is_kept_unless_the_recipe_gives_one(tiny, given, stored):
    checkpoint = Trainer(load_recipe("lite-stage1", [*tiny, "agent.stop_bias=2", "iterations=1", *given])).train()
    assert read_manifest(checkpoint).agent.stop_bias == stored


def test_precision_is_bfloat16_only_with_instructions_for_it(tiny, monkeypatch):
    on_a_cpu(monkeypatch, avx512_bf16=True)
    assert load_recipe("lite-stage1", tiny).precision == "bfloat16"
    on_a_cpu(monkeypatch, avx2=True, avx512_bf16=False)
    assert load_recipe("lite-stage1", tiny).precision == "float32"
    assert load_recipe("lite-stage1", [*tiny, "precision=bfloat16"]).precision == "bfloat16"


def test_a_backbone_in_bfloat16_trains_in_float32(tiny):
    trainer = Trainer(load_recipe("lite-stage1", [*tiny, "agent.dtype=bfloat16", "precision=float32"]))
    assert trainer.iterate()["gradient_norm"] > 0


def test_training_needs_no_room_labels(cli, tiny, root, tmp_path, caplog):
    fetched = shutil.copytree(root, tmp_path / "fetched", ignore=shutil.ignore_patterns("train_room_labels.json"))
    templates = ["mix={r2r: 0, written: 1, dialogs: 1}", "late_mix=null", "batch_episodes=8"]
    assert cli("train", "lite-stage1", *tiny, f"data={fetched}", *templates)[0] == 0
    assert caplog.text.count("name no rooms") == 1


def test_a_tilde_is_the_home_folder_in_every_path(cli, root, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "mine.yaml").write_text("extends: lite-stage1\ndata: ~/mp3d\n")
    labels = ["reasoning.label=free_form", "reasoning.labels_file=~/labels"]
    recipe = load_recipe("~/mine.yaml", ["out=~/run", "agent.backbone=~/llm", "episodes=~/own", "mix.own=1", *labels])
    paths = (recipe.data, recipe.out, Path(recipe.agent.backbone), recipe.episodes, recipe.reasoning.labels_file)
    assert paths == tuple(tmp_path / name for name in ("mp3d", "run", "llm", "own", "labels"))
    (tmp_path / "mp3d").symlink_to(root)
    assert cli("eval", "--dataset", "r2r", "--floor", "random", "--data=~/mp3d")[0] == 0


def test_a_second_copy_of_a_command_is_refused_and_writes_nothing(cli, tiny):
    recipe = load_recipe("lite-stage1", tiny)
    with locked(recipe.out):
        status, _, error = cli("train", "lite-stage1", *tiny)
        assert (status, "another process is training" in error) == (2, True)
        assert [file.name for file in recipe.out.iterdir()] == [".lock"]
    assert cli("train", "lite-stage1", *tiny)[0] == 0
