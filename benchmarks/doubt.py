"""How runs end in the demo's houses, and how confident its stops are:  python benchmarks/doubt.py [--checkpoint NAME]

The requests are a split of the demo, judged strictly. The texts that are no instruction come from the training
templates.
"""

from argparse import ArgumentParser
from collections import Counter, defaultdict
from random import Random
from statistics import fmean

from evolvenav.policies import load_driver
from evolvenav_training.evaluation.runner import run_tasks
from evolvenav_world.datasets.registry import get_dataset
from evolvenav_world.datasets.synthetic import DEMO_HOUSES, house_writer
from evolvenav_world.houses import generate_house
from evolvenav_world.world import World

ENDINGS = ("Claims arrival", "Gives up", "Out of steps")
ROWS = ("Requests, ending at the goal", "Requests, ending elsewhere", "A goal that the house lacks", "No instruction")


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--checkpoint")
    parser.add_argument("--split", default="requests")
    parser.add_argument("--every", type=int, default=1, help="run only every so many of the episodes")
    options, world, rng = parser.parse_args(), World(), Random(0)
    writers = [house_writer(generate_house(*shape), id, careful=True) for id, shape in DEMO_HOUSES.items()] * 20
    nonsense = [(world.building(writer.building.id), writer.nonsense(rng)) for writer in writers]
    tasks = [*world.tasks("demo", options.split), *nonsense][:: options.every]
    driver = load_driver(policy=None, checkpoint=options.checkpoint)
    runs = run_tasks(driver, tasks, get_dataset("demo").max_steps, explain=True)
    rows = defaultdict(list)
    for (_, episode), run in zip(tasks, runs, strict=True):
        row = (0 if run.path[-1] in episode.goals else 1) if episode.goals else 2 if episode.kind else 3
        rows[ROWS[row]].append(run)
    print(f"| Runs | {' | '.join(ENDINGS)} | Mean confidence at a stop |\n|---|---|---|---|---|")
    for name in ROWS:
        counts = Counter(ENDINGS[0 if run.claims_arrival else 1 if run.gave_up else 2] for run in rows[name])
        confidences = [run.confidence for run in rows[name] if run.confidence is not None]
        confidence = f"{fmean(confidences):.2f}" if confidences else ""
        print(f"| {name} | {' | '.join(str(counts[ending]) for ending in ENDINGS)} | {confidence} |")


if __name__ == "__main__":
    main()
