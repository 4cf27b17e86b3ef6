"""A folder of runs as the paper's tables, with bootstrap intervals, beside the paper's own figures."""

import json
from collections.abc import Callable, Iterator
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from evolvenav_model.checkpoints.checkpoint import load_checkpoint
from evolvenav_model.engine.cpu_tuning import for_inference
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.evaluation.runner import Task, evenly_spaced, reasoning_scores, run_episodes
from evolvenav_training.recipe import Recipe
from evolvenav_world.datasets.registry import DATASETS, DatasetName, get_dataset
from evolvenav_world.errors import NotFoundError
from evolvenav_world.evaluation.leaderboard import format_results, score_results
from evolvenav_world.evaluation.results import read_results
from evolvenav_world.files import read_json, write_text
from evolvenav_world.world import World

SPLIT = "val_unseen"
RESAMPLES = 2000
EXPLAINED_EPISODES = 200
REASONING_COLUMNS = {"agreement": "Text and move agree", "reasoning_f1": "Reasoning F1"}
ROWS = ("no reasoning", "+ reasoning", "+ self-enriched", "+ reflection", "both")
LABEL_ROWS = {
    "free_form": "free-form labels", "direction": "direction only", "landmarks": "landmarks only",
    "instruction_landmark": "the instruction's landmark",
}  # fmt: skip
PAPER: dict[tuple[str, str], dict[str, str]] = {  # quoted, for Vicuna-7B with image features
    ("r2r", "imitation"): dict(
        zip(ROWS, ("46.90 / 43.78", "49.62 / 46.26", "50.47 / 47.98", "50.51 / 47.86", "51.15 / 48.27"), strict=True)
    ),
    ("r2r", "DAgger"): {"no reasoning": "70.11 / 60.25", "+ reasoning": "71.26 / 62.05", "both": "71.17 / 63.48"}
    | dict(zip(LABEL_ROWS.values(), ("69.39 / 60.95", "67.05 / 57.32", "68.32 / 60.53", "69.77 / 60.77"), strict=True)),
    ("cvdn", "DAgger"): {"no reasoning": "5.53 / –", "both": "6.21 / –"},
}


class TableRun(NamedTuple):
    dataset: DatasetName
    regime: str
    place: int  # among the rows
    row: str
    folder: Path


def _classify(folder: Path) -> TableRun:
    recipe = read_json(folder / "recipe.json", Recipe)
    reasons = recipe.teaches_reasoning
    reflects = bool(recipe.reflection.weight and recipe.reflection.step_share)
    row = ROWS[1 + bool(recipe.reasoning.self_enriched_share) + 2 * reflects if reasons else 0]
    row = LABEL_ROWS.get(recipe.reasoning.label, row)
    dataset = next((source for source in recipe.mix.weights if source in DATASETS and recipe.uses(source)), "r2r")
    regime = "DAgger" if recipe.dagger.share else "imitation"
    return TableRun(dataset, regime, [*ROWS, *LABEL_ROWS.values()].index(row), row, folder)


def _measure(world: World, run: TableRun) -> tuple[np.ndarray, list[str]]:
    """What is measured is kept in the run's folder, so that each run is evaluated once."""
    checkpoint = run.folder / ("best" if (run.folder / "best").is_dir() else "checkpoint")
    agent = cache(lambda: for_inference(load_checkpoint(checkpoint)))
    tasks = [(world.building(e.building), e) for e in world.episodes(run.dataset, SPLIT).values() if e.scored]
    return _scores(world, run, agent, tasks), _reasoning_cells(run, agent, tasks)


def _reasoning_cells(run: TableRun, agent: Callable[[], Navigator], tasks: list[Task]) -> list[str]:
    file = run.folder / f"{run.dataset}_{SPLIT}_reasoning.json"
    if not file.exists():
        sample = [] if run.row == ROWS[0] else evenly_spaced(tasks, EXPLAINED_EPISODES)
        scores = reasoning_scores(agent(), sample, get_dataset(run.dataset).max_steps) if sample else {}
        write_text(file, json.dumps(scores))
    scores = read_json(file, dict[str, float])
    return [f"{scores[key]:.1f}" if key in scores else "" for key in REASONING_COLUMNS]


def _scores(world: World, run: TableRun, agent: Callable[[], Navigator], tasks: list[Task]) -> np.ndarray:
    """[episodes, columns]"""
    results = run.folder / f"{run.dataset}_{SPLIT}.json"
    if not results.exists():
        walked = zip(tasks, run_episodes(agent(), tasks, get_dataset(run.dataset).max_steps), strict=True)
        write_text(results, format_results(world, run.dataset, SPLIT, {e.id: path for (_, e), path in walked}))
    rows = filter(None, score_results(world, run.dataset, SPLIT, read_results(results)).scores.values())
    return np.array([[row[column] for column in get_dataset(run.dataset).metrics] for row in rows])


def interval(values: np.ndarray, sign: str = "") -> str:
    """The mean, and its 95% interval over episodes."""
    means = np.random.default_rng(0).choice(values, (RESAMPLES, len(values))).mean(1)
    return "{:{s}.1f} ({:{s}.1f} to {:{s}.1f})".format(values.mean(), *np.percentile(means, (2.5, 97.5)), s=sign)


def tables(folder: Path, world: World) -> Iterator[str]:
    """Markdown, line by line. A change is from the table's first row, episode by episode."""
    runs = sorted(_classify(file.parent.parent) for file in folder.glob("*/checkpoint/agent.json"))
    if not runs:
        raise NotFoundError(f"{folder} holds no finished run")
    for (dataset, regime), group in groupby(runs, lambda run: (run.dataset, run.regime)):
        first, second = (column.upper() for column in get_dataset(dataset).metrics)
        yield f"\n{dataset.upper()} {SPLIT}, {regime}\n"
        header = ["Row", "Run", first, second, f"Change in {first}", f"The paper's {first} / {second}"]
        header += REASONING_COLUMNS.values()
        yield f"| {' | '.join(header)} |\n{'|---' * len(header)}|"
        measured = [(run, *_measure(world, run)) for run in group]
        for run, scores, reasoning in measured:
            change = "" if scores is measured[0][1] else interval((scores - measured[0][1])[:, 0], "+")
            papers = PAPER.get((dataset, regime), {}).get(run.row, "")
            cells = [run.row, run.folder.name.replace("|", r"\|"), *map(interval, scores.T), change, papers, *reasoning]
            yield f"| {' | '.join(cells)} |"
