"""Checkpoints by name, folder and repository: pushing, pinned backbones, model cards and identity."""

import json
import shutil
from pathlib import Path
from threading import Thread
from typing import get_args

import pytest
import torch
from huggingface_hub import ModelCard, constants

from evolvenav_model.checkpoints.checkpoint import (
    load_checkpoint,
    new_agent,
    own_weights,
    read_manifest,
    read_tensors,
    save_checkpoint,
    write_tensors,
)
from evolvenav_model.checkpoints.locate import SHIPPED, checkpoint_folder, identify_checkpoint
from evolvenav_model.checkpoints.model_card import SOURCES, model_card
from evolvenav_model.config import AgentConfig
from evolvenav_training.data.examples import SourceName
from evolvenav_training.recipe import load_recipe
from evolvenav_training.trainer import Trainer
from evolvenav_world.errors import UserError
from hub import TOKEN, Hub


@pytest.fixture
def hub(tiny_backbone, monkeypatch, tmp_path):
    with Hub() as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub-cache"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", TOKEN)
        yield server
        server.shutdown()


def save_new(backbone, folder):
    settings = {"prompt": "compact", "head": "candidates", "scene_layers": 0, "frozen_embeddings": True}
    agent = new_agent(AgentConfig(backbone=backbone, **settings), {"bed": 1.0})
    save_checkpoint(agent, folder, agent.config, [{"mix": {"r2r": 1}}], "float16", own_weights(agent).items())
    return folder


@pytest.fixture(scope="module")
def saved(tiny_backbone, tmp_path_factory):
    return save_new(tiny_backbone, tmp_path_factory.mktemp("run") / "checkpoint")


def test_a_pushed_checkpoint_is_private_and_loads_navigates_and_trains_by_name(cli, hub, saved, tmp_path):
    folder = shutil.copytree(saved, tmp_path / "mine")
    (folder / "notes.txt").write_text("not for upload")
    (folder / "README.md").unlink()  # as in formats 1 and 2
    status, out, err = cli("push", folder, "lab/agent")
    assert status == 0, err
    commit, files = hub.at("lab/agent")
    assert out == f"lab/agent@{commit}\n"
    assert files == {file.name: file.read_bytes() for file in saved.iterdir()}
    assert cli("push", folder, "lab/open", "--public")[0] == 0
    assert hub.private == {"lab/agent": True, "lab/open": False}

    torch.testing.assert_close(load_checkpoint("lab/agent").state_dict(), load_checkpoint(saved).state_dict())
    assert cli("navigate", "--building", "alder", "--checkpoint", "lab/agent", "Turn left.")[0] == 0
    houses = ["mix={r2r: 0, houses: 1}", "houses=1", "iterations=1", "batch_episodes=1", f"out={tmp_path / 'run'}"]
    assert len(read_manifest(Trainer(load_recipe("lite-stage2", ["init=lab/agent", *houses])).train()).recipes) == 2

    hub.commit("lab/agent", {"weights.safetensors": b"newer"})
    assert identify_checkpoint(out.strip()).digest == identify_checkpoint(saved).digest
    assert identify_checkpoint("lab/agent").digest != identify_checkpoint(saved).digest


def test_mistakes_with_the_hub_are_one_line(cli, hub, saved, monkeypatch):
    hub.commit("lab/other", {"config.json": b"{}"})
    for name, cause in (("lab/none", "is no folder, and"), ("lab/other", "agent.json"), ("light", "no checkpoint")):
        with pytest.raises(UserError, match=cause):
            load_checkpoint(name)
    monkeypatch.setenv("HF_TOKEN", "expired")
    status, _, error = cli("push", saved, "lab/agent")
    assert (status, "hf auth login" in error, hub.private) == (2, True, {})


def test_a_checkpoint_keeps_its_backbones_commit_when_the_backbone_changes(hub, tiny_backbone, tmp_path):
    first = hub.commit("lab/base", {file.name: file.read_bytes() for file in Path(tiny_backbone).iterdir()})
    folder = save_new("lab/base", tmp_path / "checkpoint")
    assert read_manifest(folder).agent.backbone_revision == first
    weights = read_tensors(Path(tiny_backbone) / "model.safetensors")
    write_tensors(tmp_path / "doubled", {name: 2 * weight for name, weight in weights.items()})
    second = hub.commit("lab/base", {"model.safetensors": (tmp_path / "doubled").read_bytes()})
    shutil.rmtree(constants.HF_HUB_CACHE)
    embeddings = load_checkpoint(folder).llm.get_input_embeddings().weight.cpu()
    assert torch.equal(embeddings, weights["model.embed_tokens.weight"])
    assert read_manifest(save_new("lab/base", tmp_path / "later")).agent.backbone_revision == second


def test_the_shipped_agent_pins_its_backbone(shipped):
    assert read_manifest("lite").agent.backbone_revision == shipped.config.backbone_revision is not None


def test_a_local_checkpoint_wins_over_a_name(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("lite").mkdir()
    assert checkpoint_folder("lite") == SHIPPED
    for name in ("lite", "lab/agent"):
        shutil.copytree(saved, name, dirs_exist_ok=True)
        assert checkpoint_folder(name).resolve() == checkpoint_folder(f"~/{name}") == tmp_path / name
    assert checkpoint_folder() == SHIPPED


def test_identity_follows_content_and_not_location(saved, tmp_path):
    copy = shutil.copytree(saved, tmp_path / "tuned" / "best")
    manifest = json.loads((copy / "agent.json").read_text())
    (copy / "agent.json").write_text(json.dumps(manifest | {"recipes": []}))
    original = identify_checkpoint(saved).digest
    assert str(identify_checkpoint(copy)) == f"tuned/best ({original[:8]})"
    manifest["agent"]["stop_bias"] = 2
    (copy / "agent.json").write_text(json.dumps(manifest))
    assert identify_checkpoint(copy).digest != original
    assert identify_checkpoint().name == "lite"


@pytest.mark.parametrize(
    ("recipes", "matterport", "unrecorded"),
    [
        ([{"mix": {"houses": 1, "r2r": 0, "request_share": 0.5}}], False, False),
        ([{"mix": {"houses": 1}, "late_mix": {"written": 1, "after_share": 0.5}}], True, False),
        ([{"mix": {"r2r": 1}}, {"mix": {"own": 1}}], True, True),
        ([], False, True),
    ],
)
def test_the_model_card_gives_the_terms_of_every_stage(recipes, matterport, unrecorded):
    card = ModelCard(model_card(AgentConfig(backbone="lab/base"), recipes))
    assert card.data.base_model == "lab/base"
    assert (card.data.license == "other") == ("weights derive from Matterport3D" in card.text) == matterport
    assert ("terms are not recorded" in card.text) == unrecorded


def test_the_model_card_can_name_every_source_of_episodes():
    assert SOURCES.keys() == set(get_args(SourceName))
