"""Scores for choosing a searching agent's stop biases, and the calibration of its confidence.

    python benchmarks/calibrate.py CHECKPOINT --data DIR [--tours DIR]

From pixels, it walks the split `tuning` of the demo and of any tours. From captions, it walks R2R and REVERIE in the
scans that training holds out. Each episode is walked once: a higher bias only ends the same walk sooner.
"""

from collections.abc import Sequence
from pathlib import Path
from random import Random
from typing import Annotated, NamedTuple

import numpy as np
import typer
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit

from evolvenav_model.checkpoints.checkpoint import load_checkpoint
from evolvenav_model.config import SearchConfig
from evolvenav_model.engine.cpu_tuning import for_inference
from evolvenav_model.engine.session import Session
from evolvenav_model.engine.stepping import run_steps
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.evaluation.runner import Task, begin
from evolvenav_training.recipe import load_recipe
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.evaluation.metrics import mean_scores
from evolvenav_world.evaluation.strict import Verdict, confidence_scores, strict_scores
from evolvenav_world.world import World

BIASES = (-2.0, -1.5, -1.25, -1.0, -0.5, 0.0, 0.5, 1.0)
CLAIM_CONFIDENCES = (0.3, 0.4, 0.5, 0.6, 0.7)
BATCH_EPISODES = 32


class Ending(NamedTuple):
    """One place where a walk could end."""

    path: list[str]
    least_bias: float  # with which the agent stops here
    arrival_logit: float  # NaN where it has run out of steps


def possible_endings(agent: Navigator, tasks: Sequence[Task], max_steps: int) -> list[list[Ending]]:
    walks = [begin(agent, task, max_steps) for task in tasks]
    endings: dict[RunMap, list[Ending]] = {walk.map: [] for walk in walks}

    def choose(run_map: RunMap, step: int, probabilities: list[float]) -> Candidate:
        stop, *moves = np.log(np.maximum(probabilities, 1e-30))
        endings[run_map].append(Ending(list(run_map.path), max(moves, default=-np.inf) - stop, np.nan))
        return run_map.offered[step][int(np.argmax([stop + min(BIASES), *moves]))]

    for first in range(0, len(walks), BATCH_EPISODES):
        batch = walks[first : first + BATCH_EPISODES]
        for predictions in run_steps(Session(agent, [walk.map for walk in batch]), batch, choose):
            for each in predictions:
                own = endings[each.prompt.map]
                own[-1] = own[-1]._replace(arrival_logit=float(logit(each.confidence)))
    return [[*own, Ending(run_map.path, -np.inf, np.nan)] for run_map, own in endings.items()]


def with_bias(walked: Sequence[Sequence[Ending]], bias: float) -> list[Ending]:
    return [next(ending for ending in own if ending.least_bias <= bias) for own in walked]


def calibrated(endings: Sequence[Ending], at_goal: Sequence[bool]) -> tuple[np.ndarray, dict[str, float]]:
    """Each ending's confidence under Platt scaling, and the scaling with its scores."""
    logits, right = np.array([ending.arrival_logit for ending in endings]), np.array(at_goal)
    stopped = ~np.isnan(logits)
    signs = np.where(right[stopped], 1, -1)
    scale, shift = minimize(lambda x: -log_expit(signs * (x[0] * logits[stopped] + x[1])).sum(), (1.0, 0.0)).x
    confidences = expit(scale * logits + shift)
    return confidences, {"scale": scale, "shift": shift} | confidence_scores(confidences[stopped], right[stopped])


def show(label: str, values: dict[str, float]) -> None:
    print(label, *(f"{name} {value:.2f}" for name, value in values.items()), sep="  ")


def from_pixels(tasks: Sequence[Task], walked: Sequence[Sequence[Ending]]) -> None:
    for bias in BIASES:
        endings = with_bias(walked, bias)
        pairs = [(episode, ending.path[-1]) for (_, episode), ending in zip(tasks, endings, strict=True)]
        confidences, scores = calibrated(endings, [end in episode.goals for episode, end in pairs])
        show(f"pixel_stop_bias {bias:+.1f}", scores)
        for least in CLAIM_CONFIDENCES:
            claims = zip(pairs, confidences >= least, strict=True)
            strict = strict_scores([Verdict.of(*pair, bool(claimed)) for pair, claimed in claims])
            show(f"    claim_confidence {least}", {name: strict[name] for name in ("strict", "false_arrivals")})


def from_captions(dataset: str, tasks: Sequence[Task], walked: Sequence[Sequence[Ending]]) -> None:
    for bias in BIASES:
        endings = with_bias(walked, bias)
        rows = [get_dataset(dataset).score(*task, ending.path) for task, ending in zip(tasks, endings, strict=True)]
        means, (_, scores) = mean_scores(rows), calibrated(endings, [row["sr"] > 0 for row in rows])
        show(f"{dataset} stop_bias {bias:+.1f}", {"sr": means["sr"], "spl": means["spl"]} | scores)


def unbiased(checkpoint: str) -> Navigator:
    agent = for_inference(load_checkpoint(checkpoint))
    search = SearchConfig(fusion=agent.fusion is not None)
    agent.config = agent.config.model_copy(update={"stop_bias": 0.0, "search": search})
    return agent


def held_out_tasks(data: Path, dataset: str, count: int) -> list[Task]:
    mixture = DatasetMixture(load_recipe("lite-search-stage1", [f"data={data}"]))
    scans = {building.id for building, _ in mixture.held_out}
    tasks = [task for task in mixture.world.tasks(dataset, "train") if task[0].id in scans]
    return Random(0).sample(tasks, min(count, len(tasks)))


def main(
    checkpoint: str,
    data: Annotated[Path | None, typer.Option(help="A data root with R2R and REVERIE.")] = None,
    tours: Annotated[Path | None, typer.Option(help="A data root whose buildings have a split `tuning`.")] = None,
    episodes: Annotated[int, typer.Option(help="Of each benchmark.")] = 300,
) -> None:
    agent, tasks = unbiased(checkpoint), World().tasks("demo", "tuning")
    tasks += World(tours).tasks("demo", "tuning") if tours else []
    from_pixels(tasks, possible_endings(agent, tasks, get_dataset("demo").max_steps))
    if data:
        for dataset in ("r2r", "reverie"):
            tasks = held_out_tasks(data, dataset, episodes)
            from_captions(dataset, tasks, possible_endings(agent, tasks, get_dataset(dataset).max_steps))


if __name__ == "__main__":
    typer.run(main)
