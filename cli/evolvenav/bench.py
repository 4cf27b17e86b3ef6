"""`evolvenav bench`."""

import json
import logging
from random import Random
from typing import Annotated, Literal

from typer import Option

from evolvenav.options import Data, Json
from evolvenav.tuning import keep_freed_memory
from evolvenav_world.errors import UserError
from evolvenav_world.progress import console
from evolvenav_world.world import World

log = logging.getLogger(__name__)


def bench(
    data: Data = None,
    agent: Annotated[
        Literal["lite", "full", "7b"],
        Option(help="full is the paper's agent on 30 layers. 7b has random weights. lite has no baseline."),
    ] = "full",
    size: Annotated[int, Option(min=2, max=100, help="How many episodes are timed grows with this.")] = 8,
    as_json: Json = False,
) -> None:
    """Time steps, evaluation and training beside the paper's loop, on R2R val_unseen."""
    world = World(data)
    if not data:
        log.warning("without --data, the demo's episodes stand in for R2R's")
    episodes = list(world.episodes("r2r" if data else "demo", "val_unseen").values())
    if len(episodes) < 2:
        raise UserError("timing needs two episodes at least, since the first is a warm-up")
    tasks = [(world.building(each.building), each) for each in Random(0).sample(episodes, len(episodes))]

    from evolvenav_benchmarks.suite import bench_lite, bench_papers_agent
    from evolvenav_model.modeling.backbone import best_device

    if agent == "7b" and best_device().type != "cuda":
        raise UserError("the 7B shape needs a GPU")
    keep_freed_memory()
    with console.status("Timing…"):
        shape = agent if agent == "7b" else None
        figures = bench_lite(tasks, size) if agent == "lite" else bench_papers_agent(tasks, size, shape)
    print(json.dumps(figures) if as_json else "\n".join(f"{name:<36}{value:>9.1f}" for name, value in figures.items()))
