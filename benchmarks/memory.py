"""Peak GPU memory and speed of the paper's recipes with random weights, beside the dry run's estimate.

    python benchmarks/memory.py DATA_ROOT 135m 1b 7b

Stage 1 runs as the first of 8 ranks, whose exchanges are faked: its memory is real, and its time leaves them out. The
image features are random, and an untrained agent's DAgger walks are as long as they can be.
"""

import gc
import json
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch
import torch.distributed as dist
from torch.testing._internal.distributed.fake_pg import FakeStore

from evolvenav_benchmarks.subjects import write_shape
from evolvenav_model.checkpoints.checkpoint import new_agent
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_training.data.batch_builder import BatchIndex
from evolvenav_training.data.collate import TrainingBatch
from evolvenav_training.distributed.ranks import local
from evolvenav_training.dry_run import GIB, estimate_memory
from evolvenav_training.evaluation.runner import begin
from evolvenav_training.recipe import Recipe, load_recipe
from evolvenav_training.run_folder import Metrics
from evolvenav_training.trainer import Trainer
from evolvenav_world.env.building import Building
from evolvenav_world.views.features import EVA
from evolvenav_world.world import World

ITERATIONS = 4
CARDS_GIB = {"stage1": 38.5, "stage2": 38.5, "serving": 22.0}  # of 40 and 24 GB, less what CUDA itself takes
FEATURES = np.random.default_rng(0).standard_normal((36, 1024), np.float32)


class Measured(Trainer):
    tokens = 0

    def _learn(self, slots: list[BatchIndex], batches: list[TrainingBatch]) -> Metrics:
        self.tokens = max(self.tokens, *(batch.inputs.token_ids.size for batch in batches))
        metrics = super()._learn(slots, batches)
        for weight in self.weights.values() if self.replica.sharded else ():
            local(weight.grad).normal_(0, 1e-4)  # type: ignore[arg-type]  # a faked exchange leaves garbage
        return metrics


def recipe_for(stage: str, data: str, folder: Path) -> Recipe:
    agent = {"backbone": str(folder), "pretrained": False, "dtype": "bfloat16", "perception": EVA, "navillm": {}}
    changes = [f"agent={json.dumps(agent)}", "init=null", "validation_split=null", "auxiliary.question=0"]
    return load_recipe(f"paper-{stage}", [f"data={data}", f"out={folder / stage}", *changes])


def train(recipe: Recipe) -> dict[str, float]:
    gpus = 8 if recipe.shard else 1
    if recipe.shard:
        dist.init_process_group("fake", store=FakeStore(), rank=0, world_size=gpus)
    try:
        trainer = Measured(recipe)
        seconds = median([trainer.iterate()["seconds"] for _ in range(ITERATIONS)][1:])
        trainer.folder.close()
    finally:
        if recipe.shard:
            dist.destroy_process_group()
    estimated_gib = sum(estimate_memory(recipe, trainer.agent, gpus, trainer.tokens)) / GIB
    return {"iteration_s": seconds, "most_tokens": trainer.tokens, "estimated_gib": estimated_gib}


def serve(recipe: Recipe) -> dict[str, float]:
    """Thirty steps of CVDN's longest dialog, never stopping, and the reasoning of the last."""
    assert recipe.agent
    agent, world = new_agent(recipe.agent, {}), World(recipe.data)
    episode = max(world.episodes("cvdn", "val_unseen").values(), key=lambda episode: len(episode.instruction))
    walk = begin(agent, (world.building(episode.building), episode), 30)
    session = Session(agent, [walk.map])
    list(run_steps(session, [walk], lambda run_map, *_: run_map.candidates[:2][-1]))
    session.explain()
    return {"cached_gib": session.cached_bytes / GIB}


def main(data: str, *shapes: str) -> None:
    Building.features = lambda *_: FEATURES  # type: ignore[method-assign]
    Building.unperceived = lambda *_: []  # type: ignore[method-assign]
    for shape in shapes:
        for stage, card_gib in CARDS_GIB.items():
            gc.collect()
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
            torch.cuda.set_per_process_memory_fraction(min(1.0, card_gib * GIB / torch.cuda.mem_get_info()[1]))
            with TemporaryDirectory() as folder:
                write_shape(Path(folder), shape)
                recipe = recipe_for(stage.replace("serving", "stage1"), data, Path(folder))
                figures = serve(recipe) if stage == "serving" else train(recipe)
            figures["peak_gib"] = torch.cuda.max_memory_allocated() / GIB
            print(shape, stage, json.dumps({name: round(value, 2) for name, value in figures.items()}), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
