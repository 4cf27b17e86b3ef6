"""Do the paper's recipes learn from image features?  python benchmarks/from_pixels.py WORK_FOLDER

Renders four training houses, stores them and a demo house as NaviLLM's data folder has Matterport3D, and runs both
stages on two ranks with a tiny model. A second folder has each house's features shuffled among its viewpoints. The
episodes name a room and no route, so only the images can say where to stop. The same command resumes.
"""

import json
import subprocess
import sys
from functools import cache
from pathlib import Path
from random import Random

import torch
from tokenizers import ByteLevelBPETokenizer
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from evolvenav_model.perception.precompute import load_perceiver, perceive
from evolvenav_model.prompting.prompt import WORDINGS
from evolvenav_model.prompting.template import sample_sentences
from evolvenav_world.datasets.synthetic import DEMO_HOUSES, house_writer
from evolvenav_world.env.building import Building
from evolvenav_world.files import write_text
from evolvenav_world.houses import generate_house
from evolvenav_world.houses.render import render_house
from evolvenav_world.instructions import Writer
from evolvenav_world.views.features import SIGLIP, features_file, write_features
from evolvenav_world.world import World

TRAINING_HOUSES = {"house1000": (1000, 1), "house1001": (1001, 1), "house1002": (1002, 1), "house1003": (1003, 2)}
SIZES = ["batch_episodes=8", "accumulate=1", "precision=float32", "validate_every=9999"]
STAGES = {
    1: ["iterations=700", "optimizer.learning_rate=1e-3", "agent.dtype=float32", "agent.scene_width=64"],
    2: ["iterations=60", "optimizer.learning_rate=1e-4", "lora.rank=8", "lora.alpha=16"],
}


def seen_houses(work: Path) -> dict[str, tuple[Building, Writer]]:
    houses, load = {}, cache(load_perceiver)
    for scan, shape in (TRAINING_HOUSES | {"unseen": DEMO_HOUSES["hazel"]}).items():
        house, folder = generate_house(*shape), work / "rendered" / "buildings" / scan
        if scan != "unseen":
            render_house(house, folder, scan, width=1024, samples=2)
        building = World().building("hazel") if scan == "unseen" else Building.from_folder(folder)
        perceive(building, SIGLIP, load=load)
        houses[scan] = building, house_writer(house, scan, careful=True)
    return houses


def room_requests(writer: Writer, rng: Random) -> list[dict]:
    """From each viewpoint to the nearest of each kind of room that is 3 to 9 m away."""
    building, rows = writer.building, []
    for start in building.positions:
        for room, goals in writer.by_room.items():
            if room != "hallway" and 3 < building.distance_m(start, goals) < 9:
                path, words = building.shortest_path(start, goals), ["go", "to", "the", *room.split()]
                rows.append({"scan": building.id, "path": path, "heading": rng.uniform(0, 6.28)})
                rows[-1] |= {"instructions": [" ".join(words)], "new_instructions": str([[words]])}
                rows[-1] |= {"chunk_view": [[[1, len(path)]]]}
    return rows


def write_root(root: Path, houses: dict[str, tuple[Building, Writer]], shuffled: bool) -> None:
    rng, features = Random(0), []
    for split, file, scans in (("train", "FGR2R_{}", TRAINING_HOUSES), ("val_unseen", "R2R_{}_enc", ["unseen"])):
        rows = [row for scan in scans for _ in range(4) for row in room_requests(houses[scan][1], rng)]
        numbered = [row | {"path_id": number} for number, row in enumerate(rows)]
        write_text(root / "R2R" / f"{file.format(split)}.json", json.dumps(numbered))
    for scan, (seen, writer) in houses.items():
        nodes, viewpoints = [], list(seen.positions)
        for viewpoint, (x, y, z) in seen.positions.items():
            nodes.append({"image_id": viewpoint, "pose": [1, 0, 0, x, 0, 1, 0, y, 0, 0, 1, z, 0, 0, 0, 1]})
            nodes[-1] |= {"included": True, "unobstructed": [other in seen.links[viewpoint] for other in viewpoints]}
            labels = {view: writer.building.landmarks(viewpoint, view) for view in range(36)}
            write_text(root / "t2t_landmarks" / scan / viewpoint / f"{scan}_{viewpoint}.json", json.dumps(labels))
        write_text(root / "connectivity" / f"{scan}_connectivity.json", json.dumps(nodes))
        shown = rng.sample(viewpoints, len(viewpoints)) if shuffled else viewpoints
        features += [(scan, here, seen.features(SIGLIP, other)) for here, other in zip(viewpoints, shown, strict=True)]
    write_features(features_file(root, SIGLIP), SIGLIP, features)


def write_backbone(folder: Path) -> None:
    """Two narrow layers of random weights, with a vocabulary made from the prompt's and the labels' words."""
    tokenizer = ByteLevelBPETokenizer()
    texts = [*WORDINGS["paper"], *sample_sentences(), *(f" ({number}) " for number in range(40))]
    tokenizer.train_from_iterator(texts, 900, min_frequency=1, show_progress=False, special_tokens=["<s>", "</s>"])
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", eos_token="</s>").save_pretrained(folder)
    torch.manual_seed(0)
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 2, "num_attention_heads": 2}
    LlamaForCausalLM(LlamaConfig(vocab_size=tokenizer.get_vocab_size(), **shape)).save_pretrained(folder)


def main(work: Path) -> None:
    houses = seen_houses(work)
    write_backbone(work / "backbone")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", "-m", "evolvenav"]
    for name in ("true", "shuffled"):
        write_root(root := work / name, houses, shuffled=name == "shuffled")
        start = [f"agent.backbone={work / 'backbone'}", f"agent.perception={SIGLIP}"]
        for stage, settings in STAGES.items():
            out = work / f"{name}-stage{stage}"
            arguments = [f"paper-stage{stage}", f"data={root}", f"out={out}", *SIZES, *settings, *start]
            subprocess.run([*torchrun, "train", *arguments], check=True, stdout=subprocess.DEVNULL)
            last, start = json.loads((out / "metrics.jsonl").read_text().splitlines()[-1]), [f"init={out / 'best'}"]
            scores = ", ".join(f"{key} {last[f'held_out_{key}']:.1f}" for key in ("episodes", "sr", "spl"))
            print(f"{name} features, stage {stage}: {scores}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
