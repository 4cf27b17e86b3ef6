"""No trained model is lost, or silently replaced by another."""

import json
import os
import resource
import shutil
from contextlib import contextmanager

import pytest
import torch

from evolvenav_model.checkpoints.checkpoint import read_tensors, write_tensors
from evolvenav_training.recipe import Recipe, load_recipe
from evolvenav_training.run_folder import RunFolder
from evolvenav_training.trainer import Trainer
from evolvenav_world.errors import StorageError, UserError

SMALL = ["mix={r2r: 1}", "late_mix=null", "held_out_buildings=0", "batch_episodes=1", "iterations=2", "save_every=1"]


@pytest.fixture(scope="module")
def recipe(root, tiny_backbone):
    agent = [f"agent.backbone={tiny_backbone}", "agent.layers=1", "precision=float32", "stop_bias=0"]
    return lambda out, *changes: load_recipe("lite-stage1", [f"data={root}", *SMALL, *agent, f"out={out}", *changes])


@pytest.fixture(scope="module")
def runs(recipe, tmp_path_factory):
    """A run that has ended, a copy of it after one iteration, and what that copy saved."""
    folder = tmp_path_factory.mktemp("saves")
    trainer = Trainer(recipe(folder / "whole"))
    trainer.iterate()
    shutil.copytree(folder / "whole", folder / "half")
    state = {name: weight.detach().clone() for name, weight in trainer.weights.items()}
    for name, weight in trainer.weights.items():
        state |= {f"{name}:{moment}": each.clone() for moment, each in trainer.optimizer.state[weight].items()}
    return trainer.train().parent, folder / "half", state


@pytest.fixture
def whole(runs):
    return runs[0]


@pytest.fixture
def half(runs, tmp_path):
    return shutil.copytree(runs[1], tmp_path / "run")


def assert_same_weights(*folders):
    weights = (read_tensors(folder / "checkpoint" / "weights.safetensors") for folder in folders)
    torch.testing.assert_close(*weights, atol=0, rtol=0)


@contextmanager
def files_of_at_most(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_second_stage_knows_its_init_by_content(root, whole, tmp_path):
    def second(init):
        return load_recipe("lite-stage2", [f"data={root}", *SMALL, f"init={init}", f"out={tmp_path / 'second'}"])

    first = shutil.copytree(whole / "checkpoint", tmp_path / "first")
    Trainer(second(first)).iterate()
    assert RunFolder(second(whole / "checkpoint")).saves.done == 1
    weights = read_tensors(first / "weights.safetensors")
    write_tensors(first / "weights.safetensors", weights | {"scene.role": 2 * weights["scene.role"]})
    with pytest.raises(UserError, match="began from other weights"):
        Trainer(second(first))


def test_a_run_that_has_ended_keeps_its_checkpoint_even_without_its_save(recipe, whole, tmp_path):
    run = shutil.copytree(whole, tmp_path / "run", ignore=shutil.ignore_patterns("save-*"))
    files = [run / "checkpoint" / "weights.safetensors", run / "checkpoint" / "agent.json"]
    before = [file.stat().st_ino for file in files]
    with pytest.raises(UserError, match="differs in seed"):
        Trainer(recipe(run, "seed=1"))
    assert Trainer(recipe(run)).train() == run / "checkpoint"
    assert [file.stat().st_ino for file in files] == before
    assert (run / "metrics.jsonl").read_text() == (whole / "metrics.jsonl").read_text()


def test_a_folder_is_free_until_its_first_save_and_precision_may_change(recipe, half):
    assert RunFolder(recipe(half, "precision=bfloat16")).recipe.precision == "bfloat16"
    with pytest.raises(UserError, match="differs in seed"):
        RunFolder(recipe(half, "seed=1"))
    (half / "save-1" / ".metadata").unlink()
    assert RunFolder(recipe(half, "seed=1")).recipe.seed == 1


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_run_keeps_its_precision_on_any_machine_unless_one_is_given(recipe, half, precision):
    (half / "recipe.json").write_text(recipe(half, f"precision={precision}").model_dump_json())
    unstated = Recipe.model_validate(recipe(half).model_dump(exclude={"precision", "stop_bias"}))
    assert RunFolder(unstated).recipe == recipe(half, f"precision={precision}")


def test_other_ranks_share_the_same_batches_or_are_refused(recipe, half):
    (half / "origin.json").write_text(json.dumps({"batches": 6}))  # as six ranks leave it
    assert RunFolder(recipe(half), ranks=2).recipe.accumulate == 3
    assert RunFolder(recipe(half, "accumulate=2"), ranks=3).recipe.accumulate == 2
    with pytest.raises(UserError, match="4 ranks cannot share"):
        RunFolder(recipe(half), ranks=4)


def test_a_killed_save_and_a_full_disk_leave_nothing_and_lose_nothing(recipe, whole, half):
    left = [half / "save-2" / "__0_0.distcp", half / "best" / ".tmpAb3dE9", half / f".state.safetensors.{'a' * 32}"]
    for file in left:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(b"cut")
    trainer = Trainer(recipe(half))
    assert not any(file.exists() for file in left)
    with files_of_at_most(20_000):
        with pytest.raises(StorageError, match=r"File too large.*from iteration 1"):
            trainer.train()
        with pytest.raises(StorageError, match="File too large"):
            write_tensors(half / "best" / "weights.safetensors", {"weight": torch.zeros(20_000)})
    assert ([path.name for path in half.glob("save-*")], list((half / "best").iterdir())) == (["save-1"], [])
    assert_same_weights(Trainer(recipe(half)).train().parent, whole)


def test_a_damaged_save_is_named(recipe, half):
    (half / "save-1" / "__0_0.distcp").write_bytes(b"")
    with pytest.raises(UserError, match="save-1 is damaged"):
        Trainer(recipe(half))


def test_a_checkpoint_is_as_readable_as_any_new_file(whole):
    umask = os.umask(0)
    os.umask(umask)
    assert {file.stat().st_mode & 0o777 for file in (whole / "checkpoint").iterdir()} == {0o666 & ~umask}


@pytest.mark.parametrize("sharded", [False, True])
def test_a_save_of_release_0_1_resumes_from_its_own_recipe(runs, whole, half, sharded):
    """Its shards are FSDP's parts of each tensor's rows."""
    state, counts = runs[2], {"iterations": torch.tensor(1), "ranks": torch.tensor(1 + sharded)}
    shutil.rmtree(half / "save-1")
    (half / "origin.json").unlink()
    for rank in range(2) if sharded else ():
        parts = {key: each.tensor_split(2)[rank] if each.dim() else each for key, each in state.items()}
        write_tensors(half / "shards-1" / f"{rank}.safetensors", parts)
    write_tensors(half / "state.safetensors", counts if sharded else state | counts)
    stored = json.loads((half / "recipe.json").read_text())
    del stored["agent"]["backbone_revision"], stored["agent"]["navillm"], stored["mix"]["own"], stored["episodes"]
    (half / "recipe.json").write_text(json.dumps(stored | {"out": str(half)}))

    trainer = Trainer(load_recipe(str(half / "recipe.json")))
    assert (trainer.done, trainer.recipe.accumulate) == (1, 1 + sharded)
    for name, weight in trainer.weights.items():
        assert torch.equal(weight, state[name])
        assert all(torch.equal(each, state[f"{name}:{key}"]) for key, each in trainer.optimizer.state[weight].items())
    trainer.train()
    assert not [*half.glob("state.*"), *half.glob("shards-*")]
    if not sharded:
        assert_same_weights(half, whole)
