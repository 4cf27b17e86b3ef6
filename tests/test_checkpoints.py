"""Checkpoints of every format open, and say why when they cannot."""

import json

import pytest
import torch

from evolvenav_model.checkpoints.checkpoint import load_checkpoint, read_manifest, read_tensors, write_tensors
from evolvenav_model.checkpoints.locate import SHIPPED
from evolvenav_model.engine.session import Session
from evolvenav_training.recipe import load_recipe
from evolvenav_world.errors import UserError

FORMAT_1_AGENT = {
    "layers": 1, "frozen_embeddings": True, "perception": "words", "scene_layers": 0, "scene_width": 1024,
    "view_dropout": 0.2, "prompt": "compact", "head": "candidates", "far_candidates": 3, "cue": True,
    "vocabulary": "template", "max_landmarks": 3,
}  # fmt: skip
FORMAT_1_SHAPES = {
    **{f"llm.model.layers.0.self_attn.{each}_proj.weight": (32, 32) for each in "qkvo"},
    **{f"llm.model.layers.0.mlp.{each}_proj.weight": (64, 32) for each in ("gate", "up")},
    **{f"llm.model.layers.0.{each}_layernorm.weight": (32,) for each in ("input", "post_attention")},
    "llm.model.layers.0.mlp.down_proj.weight": (32, 64), "llm.model.norm.weight": (32,),
    "scene.view": (32, 32), "scene.panorama": (32, 32), "scene.cue": (32, 32), "scene.direction": (7, 32),
    "scene.role": (4, 32), "scene.geometry.0.weight": (256, 36), "scene.geometry.0.bias": (256,),
    "scene.geometry.2.weight": (32, 256), "scene.geometry.2.bias": (32,), "head.score.0.weight": (32,),
    "head.score.0.bias": (32,), "head.score.1.weight": (256, 32), "head.score.1.bias": (256,),
    "head.score.3.weight": (1, 256), "head.score.3.bias": (1,),
}  # fmt: skip


@pytest.fixture
def format_1(tiny_backbone, shipped, tmp_path):
    manifest = {
        "format": 1,
        "agent": {"backbone": tiny_backbone, **FORMAT_1_AGENT},
        "recipes": [],
        "lexicon": {"bed": 1},
    }
    (tmp_path / "agent.json").write_text(json.dumps(manifest))
    torch.manual_seed(0)
    weights = {name: torch.randn(shape).half() for name, shape in FORMAT_1_SHAPES.items()}
    write_tensors(tmp_path / "weights.safetensors", weights | {"vocabulary": shipped.vocabulary[:40]})
    return tmp_path


def test_a_checkpoint_of_format_1_opens_whole_and_walks(format_1, world):
    agent, stored = load_checkpoint(format_1), read_tensors(format_1 / "weights.safetensors")
    assert all(
        torch.equal(agent.state_dict()[name].cpu(), each.to(agent.state_dict()[name].dtype))
        for name, each in stored.items()
    )
    building = world.building("alder")
    [decision] = Session(agent, [agent.walk(building, "Go.", *building.start(), 1).map]).step()
    assert sum(decision.probabilities) == pytest.approx(1)


def test_int8_weights_without_their_scale_are_refused(format_1):
    stored, name = read_tensors(format_1 / "weights.safetensors"), "llm.model.layers.0.mlp.up_proj.weight"
    write_tensors(format_1 / "weights.safetensors", stored | {name: stored[name].to(torch.int8)})
    with pytest.raises(UserError, match=f"{name} is missing, extra or misshapen"):
        load_checkpoint(format_1)


def test_the_shipped_agent_is_small_and_came_from_the_shipped_recipes():
    assert sum(file.stat().st_size for file in SHIPPED.iterdir()) <= 30 * 2**20
    manifest, names = read_manifest(SHIPPED), ["lite-gpu-stage1", "lite-gpu-stage2"]
    names += [f"lite-search-{part}" for part in ("warmup", "stage1", "routes", "branch", "stage2")]
    for name, stored in zip(names, manifest.recipes, strict=True):
        recipe = load_recipe(name, ["data=anywhere", f"precision={stored['precision']}"])
        given = recipe.model_dump(include={"out", "data", "init", "stop_bias"})  # biases are calibrated afterwards
        assert type(recipe).model_validate(stored | given) == recipe
