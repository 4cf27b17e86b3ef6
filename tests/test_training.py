"""Both stages, through the real trainer, with a tiny model."""

import json
import random
from statistics import fmean

import pytest
import torch
import yaml

from evolvenav_model.checkpoints.checkpoint import load_checkpoint, read_manifest, read_tensors
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.recipe import load_recipe
from evolvenav_training.trainer import Trainer
from evolvenav_world.errors import UserError


@pytest.fixture(scope="module")
def small(root):
    return [f"data={root}", "houses=2", "held_out_buildings=1", "batch_episodes=4", "max_steps=6", "precision=float32",
            "optimizer.learning_rate=0.01", "optimizer.warmup_iterations=2"]  # fmt: skip


@pytest.fixture(scope="module")
def first_stage(small, tiny_backbone):
    return [*small, f"agent.backbone={tiny_backbone}", "agent.layers=2", "reasoning.step_share=0.5"]


@pytest.fixture(scope="module")
def stage1(first_stage, tmp_path_factory):
    out = tmp_path_factory.mktemp("stage1")
    return Trainer(load_recipe("lite-stage1", [*first_stage, f"out={out}", "iterations=120"])).train()


def metrics(checkpoint):
    return [json.loads(line) for line in (checkpoint.parent / "metrics.jsonl").read_text().splitlines()]


def weights(checkpoint):
    return read_tensors(checkpoint / "weights.safetensors")


def test_stage_1_learns_by_imitation_and_dagger(stage1):
    rows = metrics(stage1)
    imitation = [row for row in rows if not row["dagger"]]
    assert len(rows) == 120
    assert 0.15 < fmean(row["dagger"] for row in rows) < 0.35
    for loss, share in (("action", 0.9), ("reasoning", 0.4)):
        assert fmean(row[loss] for row in imitation[-8:]) < share * fmean(row[loss] for row in imitation[:5])
    assert rows[-1]["held_out_episodes"] == 6


def test_stage_2_adapts_it_with_lora_its_own_labels_and_reflection(cli, small, stage1, tmp_path):
    stage2 = ["iterations=8", "optimizer.learning_rate=0.001", "reasoning.step_share=0.6", "reflection.step_share=0.5"]
    stage2 += ["reasoning.self_enriched_share=1"]
    status, out, err = cli("train", "lite-stage2", *small, *stage2, f"init={stage1}", f"out={tmp_path}")
    checkpoint = tmp_path / "checkpoint"
    assert (status, out) == (0, f"{checkpoint}\n")
    assert "8/8" in err
    rows = metrics(checkpoint)
    assert 0 < sum(row["self_enriched_steps"] for row in rows) < sum(row["reasoned_steps"] for row in rows)
    assert all(row["reflection"] > 0 for row in rows)

    before, after = weights(stage1), weights(checkpoint)
    changed = {name for name in before if name.startswith("llm.") and not torch.equal(before[name], after[name])}
    assert changed == {name for name in before if name.endswith("_proj.weight")}
    assert [recipe["lora"] is None for recipe in read_manifest(checkpoint).recipes] == [True, False]
    assert cli("navigate", "--building", "alder", "--checkpoint", checkpoint, "Turn left.")[0] == 0


def test_the_papers_prompt_and_head_go_through_both_stages(small, tiny_backbone, tmp_path):
    agent = {"agent": {"backbone": tiny_backbone, "scene_width": 32}}
    second = {"init": str(tmp_path / "1" / "checkpoint"), "lora": {"rank": 4}, "reflection": {"step_share": 1}}
    for number, recipe in enumerate((agent, second), 1):
        (file := tmp_path / f"{number}.yaml").write_text(yaml.safe_dump(recipe))
        overrides = [*small, f"out={tmp_path / str(number)}", "iterations=2", "accumulate=2", "precision=bfloat16"]
        checkpoint = Trainer(load_recipe(str(file), overrides)).train()
    assert load_checkpoint(checkpoint).config.head == "slots"
    assert all(row["action"] > 0 and row["reasoning"] > 0 and row["reflection"] > 0 for row in metrics(checkpoint))
    samples = json.loads((checkpoint.parent / "samples" / "2.json").read_text())
    assert len(samples) > 3
    for sample in samples:
        assert sample["label"].startswith("I should")
        assert (sample["fate"] == "wrong_action") == (sample["choice"] != sample["target"])


@pytest.mark.parametrize("stage", [1, 2])
def test_a_resumed_run_ends_as_one_left_alone(small, first_stage, stage1, tmp_path, stage):
    settings = [*(first_stage if stage == 1 else [*small, f"init={stage1}"]), "iterations=6", "save_every=2"]
    alone, cut = (load_recipe(f"lite-stage{stage}", [*settings, f"out={tmp_path / name}"]) for name in "ab")
    trainer = Trainer(cut)
    for _ in range(3):
        trainer.iterate()
    resumed = Trainer(cut)
    assert resumed.done == 2
    torch.testing.assert_close(weights(resumed.train()), weights(Trainer(alone).train()), atol=0, rtol=0)
    assert [row["iteration"] for row in metrics(resumed.folder.checkpoint)] == [1, 2, 3, 4, 5, 6]


def test_another_recipe_cannot_overwrite_a_run(first_stage, stage1):
    with pytest.raises(UserError, match="holds a run with another recipe"):
        Trainer(load_recipe("lite-stage1", [*first_stage, f"out={stage1.parent}", "iterations=3"]))


def test_held_out_and_shipped_buildings_are_never_trained_on(first_stage):
    mixture = DatasetMixture(load_recipe("lite-stage1", first_stage))
    trained = {
        each.building.id for number in range(40) for each in mixture.batch(number, number, random.Random(number))
    }
    [held_out] = {building.id for building, _ in mixture.held_out}
    assert trained == {"ash", "birch", "cedar", "house1000", "house1001"} - {held_out}


def test_the_late_mix_takes_over_on_time(first_stage):
    mixes = ["mix.houses=0", "late_mix.r2r=0", "late_mix.written=0", "late_mix.after_share=0.5", "iterations=4"]
    mixture = DatasetMixture(load_recipe("lite-stage1", [*first_stage, *mixes, "accumulate=2"]))
    batches = [mixture.batch(number, number // 2, random.Random(0)) for number in range(8)]
    assert [sum(each.source == "houses" for each in batch) for batch in batches] == [0, 0, 0, 0, 4, 4, 4, 4]
