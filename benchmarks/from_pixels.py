"""Do the paper's recipes learn from image features?  python benchmarks/from_pixels.py WORK_FOLDER

Stores the demo's houses as NaviLLM's data folder has Matterport3D, runs both stages with a tiny model on two of them,
and evaluates in the third: as it is, and with its features shuffled among its viewpoints. An episode names a room and
no route, so only the images can say where to go. The same command resumes.
"""

import json
import math
import sys
from pathlib import Path
from random import Random

import numpy as np
import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from evolvenav_model.checkpoints.checkpoint import load_checkpoint
from evolvenav_model.engine.prefix_cache import PrefixCache
from evolvenav_model.engine.session import decide
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.template import sample_sentences
from evolvenav_training.data.examples import Example
from evolvenav_training.evaluation.runner import Task, run_episodes
from evolvenav_training.recipe import load_recipe
from evolvenav_training.rollouts import teacher_forcing
from evolvenav_training.trainer import Trainer
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.datasets.synthetic import DEMO_HOUSES
from evolvenav_world.env.building import Building
from evolvenav_world.evaluation.comparison import compare
from evolvenav_world.evaluation.metrics import Scores, mean_scores
from evolvenav_world.files import write_text
from evolvenav_world.houses import generate_house
from evolvenav_world.views.embeddings import unit_vectors
from evolvenav_world.views.features import SIGLIP, features_file, write_features
from evolvenav_world.views.phrases import phrases_file, write_phrases
from evolvenav_world.world import World

SPLITS = {"train": ("alder", "linden"), "val_unseen": ("hazel",)}
LEAST_DISTANCE_M = {"train": 0, "val_unseen": 3}
HEADINGS = 4  # episodes for each pair of start and room
MAX_STEPS = 8
FIGURES = ("sr", "spl", "action_loss")
WORDING = {"route": "{instruction}{history}{candidates}{decision}:", "reflection": "{first} {second}?"}  # few tokens
AGENT = {"navillm": WORDING, "perception": SIGLIP, "scene_layers": 1, "scene_width": 32, "far_candidates": 1}
COMMON = {"batch_episodes": 16, "accumulate": 1, "max_steps": MAX_STEPS, "precision": "float32", "auxiliary": {}}
COMMON |= {"validation_split": None, "activation_checkpointing": False, "save_every": 100}
SCHEDULE = {"warmup_iterations": 20, "decay_share": 0.5}
STAGE_1 = {"iterations": 600, "optimizer": SCHEDULE | {"learning_rate": 2e-3}, "reasoning": {"step_share": 0.1}}
# A pretrained LLM can write "Output 1.", and this one must learn to before the second stage freezes its output layer.
# Otherwise LoRA has to bend every layer to reach those tokens, and the actions suffer.
STAGE_1 |= {"reflection": {"step_share": 0.03}}
STAGE_2 = {"iterations": 45, "optimizer": SCHEDULE | {"learning_rate": 1e-4}, "lora": {"rank": 8, "alpha": 16}}
STAGE_2 |= {"reasoning": {"step_share": 0.1, "self_enriched_share": 0.5}}


def room_requests(building: Building, least_m: float, rng: Random) -> list[dict]:
    """From each viewpoint to the nearest of each kind of room that is less than 9 m away."""
    rooms, rows = generate_house(*DEMO_HOUSES[building.id]).room_labels(), []
    for room in sorted(set(rooms.values()) - {"hallway"}):
        goals = [viewpoint for viewpoint in rooms if rooms[viewpoint] == room]
        for start in building.positions:
            if least_m < building.distance_m(start, goals) < 9:
                row = {"scan": building.id, "path": building.shortest_path(start, goals), "instructions": [room]}
                rows += [row | {"heading": rng.uniform(0, math.tau)} for _ in range(HEADINGS)]
    return rows


def view_features(building: Building) -> np.ndarray:
    """[viewpoints, 36, 768], centred. Each view has the SigLIP 2 embedding of the nearest that the house ships with."""
    headings, elevations = np.tile(np.rint(np.arange(12) * 8 / 12).astype(int), 3), np.repeat([0, 1, 1], 12)
    stored = np.stack([building.store.embeddings(viewpoint) for viewpoint in building.positions])
    features = unit_vectors(stored[:, headings, elevations, 0])
    return (features - features.mean((0, 1))) * math.sqrt(features.shape[2])


def connectivity(building: Building) -> list[dict]:
    return [
        {"image_id": viewpoint, "pose": [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1], "included": True}
        | {"unobstructed": [other in building.links[viewpoint] for other in building.positions]}
        for viewpoint, (x, y, z) in building.positions.items()
    ]


def write_root(root: Path, shuffled: bool) -> None:
    world, rng, features = World(), Random(0), []
    for split, scans in SPLITS.items():
        rows = [row for scan in scans for row in room_requests(world.building(scan), LEAST_DISTANCE_M[split], rng)]
        numbered = [row | {"path_id": number} for number, row in enumerate(rows)]
        write_text(root / "R2R" / f"R2R_{split}.json", json.dumps(numbered))
    for building in map(world.building, DEMO_HOUSES):
        scan, viewpoints = building.id, list(building.positions)
        write_text(root / "connectivity" / f"{scan}_connectivity.json", json.dumps(connectivity(building)))
        for viewpoint in viewpoints:
            labels = [building.landmarks(viewpoint, view) for view in range(36)]
            write_phrases(phrases_file(root / "t2t_landmarks", scan, viewpoint), labels)
        places = rng.sample(viewpoints, len(viewpoints)) if shuffled else viewpoints
        features += [(scan, *pair) for pair in zip(places, view_features(building), strict=True)]
    write_features(features_file(root, SIGLIP), SIGLIP, features)


def write_backbone(folder: Path) -> None:
    """Two narrow layers of random weights, with the labels' words and the candidates' numbers for tokens."""
    tokenizer, special = ByteLevelBPETokenizer(), ["<s>", "</s>"]
    tokenizer.train_from_iterator(sample_sentences(), 900, min_frequency=1, show_progress=False, special_tokens=special)
    tokenizer.add_tokens([f"({number})" for number in range(20)])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>").save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 4}
    config = LlamaConfig(vocab_size=tokenizer.get_vocab_size(), initializer_range=0.1, **shape)
    LlamaForCausalLM(config).save_pretrained(folder)


def train(recipe: str, data: Path, out: Path, settings: dict) -> Path:
    values = COMMON | settings | {"data": str(data), "out": str(out)}
    checkpoint = Trainer(load_recipe(recipe, [f"{key}={json.dumps(value)}" for key, value in values.items()])).train()
    return checkpoint or sys.exit("Stopped. The same command goes on.")


def action_loss(agent: Navigator, tasks: list[Task]) -> float:
    """For a step of the reference paths. Unlike SR, it does not turn on near ties."""
    rollouts = [teacher_forcing(agent, Example.of(*task, MAX_STEPS)) for task in tasks]
    steps = [(rollout.prompt, target.step) for rollout in rollouts for target in rollout.targets]
    predictions = decide(agent, PrefixCache(agent.read), steps, lambda run_map, step, _: run_map.chosen[step])
    chances = [each.probabilities[each.prompt.map.offered[each.step].index(each.chosen)] for each in predictions]
    return float(-np.log(chances).mean())


def evaluate(checkpoint: Path, root: Path) -> dict[str, Scores]:
    """By pair of start and room, since the episodes of one pair are not independent."""
    agent, tasks = load_checkpoint(checkpoint), World(root).tasks("r2r", "val_unseen")
    paths = run_episodes(agent, tasks, MAX_STEPS)
    scores = [get_dataset("r2r").score(*task, path) for task, path in zip(tasks, paths, strict=True)]
    pairs = [slice(first, first + HEADINGS) for first in range(0, len(tasks), HEADINGS)]
    return {str(each): mean_scores(scores[each]) | {"action_loss": action_loss(agent, tasks[each])} for each in pairs}


def report(name: str, scores: dict[str, Scores], baseline: dict[str, Scores]) -> None:
    means, differences = mean_scores(list(scores.values())), compare(scores, baseline).differences
    cells = [f"{key} {means[key]:.2f}" for key in FIGURES]
    if scores is not baseline:
        changes = (differences[key] for key in FIGURES)
        cells = [f"{cell} ({c.low:+.2f} to {c.high:+.2f})" for cell, c in zip(cells, changes, strict=True)]
    print(f"{name}: {', '.join(cells)}", flush=True)


def main(work: Path) -> None:
    true, shuffled = work / "true", work / "shuffled"
    write_root(true, shuffled=False)
    write_root(shuffled, shuffled=True)
    write_backbone(work / "backbone")
    agent = AGENT | {"backbone": str(work / "backbone")}
    first = train("paper-stage1", true, work / "stage1", STAGE_1 | {"agent": agent})
    baseline = evaluate(first, true)
    print(f"{len(baseline)} pairs of start and room. In brackets: the 95% interval of the change from the first row.")
    report("stage 1", baseline, baseline)
    report("stage 1, shuffled features", evaluate(first, shuffled), baseline)
    second = train("paper-stage2", true, work / "stage2", STAGE_2 | {"init": str(first)})
    report("stage 2", evaluate(second, true), baseline)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
