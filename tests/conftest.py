import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from evolvenav.main import main
from evolvenav_world.datasets.synthetic import house_writer
from evolvenav_world.houses import generate_house
from evolvenav_world.views.captions import write_captions
from evolvenav_world.world import World

pytest_plugins = ["servers", "browsers", "robots"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

SCANS = {"train": ("ash", "birch", "cedar"), "val_unseen": ("elm",), "test": ("elm",)}


@pytest.fixture(scope="session", autouse=True)
def user_folders(tmp_path_factory):
    """Keeps imports, runs and cached features out of the user's own folders."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("user-data")))
        patch.setenv("EVOLVENAV_CACHE", str(tmp_path_factory.mktemp("user-cache")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """The folder that holds the data root `mp3d/`, and other people's results in `oracles/`."""
    if not os.environ.get("EVOLVENAV_TEST_DATA"):
        pytest.skip("Matterport3D's terms keep its data out of the repository: set EVOLVENAV_TEST_DATA to your copy")
    return Path(os.environ["EVOLVENAV_TEST_DATA"])


def write_json(path, value):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(value))


def connectivity(building):
    return [
        {
            "image_id": viewpoint,
            "pose": [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1],
            "included": True,
            "unobstructed": [other in building.links[viewpoint] for other in building.positions],
        }
        for viewpoint, (x, y, z) in building.positions.items()
    ]


@pytest.fixture(scope="session")
def root(tmp_path_factory):
    """Generated houses, stored as Matterport3D, R2R and CVDN are."""
    root, rng = tmp_path_factory.mktemp("root"), random.Random(0)
    names = dict.fromkeys(scan for scans in SCANS.values() for scan in scans)
    writers = {scan: house_writer(generate_house(seed), scan) for seed, scan in enumerate(names, 100)}
    for scan, writer in writers.items():
        building = writer.building
        write_json(root / "connectivity" / f"{scan}_connectivity.json", connectivity(building))
        write_captions(root / "captions" / f"{scan}.json", {v: building.captions(v) for v in building.positions})
    write_json(root / "train_room_labels.json", {scan: writers[scan].rooms for scan in SCANS["train"]})
    for split, scans in SCANS.items():
        episodes = [writers[scan].route(rng, 3) for scan in scans for _ in range(6)]
        rows = [
            {"path_id": number, "scan": e.building, "heading": e.heading_rad, "instructions": [e.instruction]}
            | {"path": e.path[:1] if split == "test" else e.path}
            for number, e in enumerate(episodes)
        ]
        write_json(root / "R2R" / f"R2R_{split}.json", rows)
    dialog = [{"role": "navigator", "message": "Left or right?"}, {"role": "oracle", "message": "Left, then on."}]
    rows = [
        {"inst_idx": number, "scan": "elm", "target": "sink", "dialog_history": dialog, "planner_path": e.path}
        | {"start_pano": {"pano": e.start, "heading": e.heading_rad}, "end_panos": e.path[-2:]}
        for number, e in enumerate(episodes)
    ]
    write_json(root / "CVDN" / "val_unseen.json", rows)
    return root


@pytest.fixture(scope="session")
def world(root):
    return World(root)


@pytest.fixture(scope="session")
def shipped():
    from evolvenav_model.checkpoints.checkpoint import load_checkpoint

    return load_checkpoint()


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A Llama of two narrow layers with random weights, and the shipped agent's tokenizer."""
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    from evolvenav_model.checkpoints.checkpoint import read_manifest

    folder = tmp_path_factory.mktemp("backbone")
    tokenizer = AutoTokenizer.from_pretrained(read_manifest().agent.backbone)
    shape = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 2}
    torch.manual_seed(0)
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), initializer_range=0.2, **shape)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def agent_of(tiny_backbone, tmp_path_factory):
    """Builds a tiny agent on a kind of backbone, with random weights."""
    import torch
    from transformers import AutoConfig, AutoTokenizer

    from evolvenav_model.checkpoints.checkpoint import new_agent
    from evolvenav_model.config import AgentConfig

    tokenizer = AutoTokenizer.from_pretrained(tiny_backbone)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}

    def build(kind, **settings):
        tokenizer.save_pretrained(folder := tmp_path_factory.mktemp(kind))
        shape = AutoConfig.for_model(kind, vocab_size=len(tokenizer), initializer_range=0.2, **sizes, **settings)
        shape.save_pretrained(folder)
        torch.manual_seed(0)
        return new_agent(AgentConfig(backbone=str(folder), pretrained=False, scene_layers=0), {"room": 1.0})

    return build


@pytest.fixture(scope="session")
def released_folder(tmp_path_factory):
    """The checkpoint of release 0.1.0, which does not search."""
    command, folder = ["git", "archive", "fca54ee:model/evolvenav_model/lite"], tmp_path_factory.mktemp("released")
    archive = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, check=False)
    if archive.returncode:
        pytest.skip("that release's weights are in the git history, which this copy lacks")
    subprocess.run(["tar", "-x"], cwd=folder, input=archive.stdout, check=True)
    return folder


@pytest.fixture(scope="session")
def released(released_folder):
    from evolvenav_model.checkpoints.checkpoint import load_checkpoint

    return load_checkpoint(released_folder)


@pytest.fixture(scope="session")
def searcher(tiny_backbone):
    """A tiny searching agent. Its evidence layers would start at zero and hide any fault, so they are random too."""
    import torch

    from evolvenav_model.checkpoints.checkpoint import new_agent, read_manifest
    from evolvenav_model.config import AgentConfig

    settings = {"prompt": "compact", "head": "candidates", "cue": True, "vocabulary": "template", "scene_layers": 0}
    search = {"fusion": True, "pixel_stop_bias": 0.5, "from_pixels": {"scale": 2, "shift": 0.1}}
    settings |= {"search": search, "far_candidates": 3}
    torch.manual_seed(0)
    agent = new_agent(AgentConfig(backbone=tiny_backbone, frozen_embeddings=True, **settings), read_manifest().lexicon)
    for weight in [*agent.evidence.parameters(), *agent.fusion.parameters()]:
        if not weight.any():
            torch.nn.init.normal_(weight, std=0.3)
    return agent


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command in this process, and returns its exit status, output and errors."""
    monkeypatch.setattr("evolvenav.tuning._set_allocator", lambda settings: None)  # it would outlast the command

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["evolvenav", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture
def figures(cli):
    def run(*arguments):
        status, out, err = cli(*arguments, "--json")
        assert status == 0, err
        return json.loads(out)

    return run
