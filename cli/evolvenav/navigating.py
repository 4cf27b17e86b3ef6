"""`evolvenav navigate`."""

import json
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from evolvenav.options import Checkpoint, Data, Json, PolicyOption
from evolvenav_model.engine.driver import Step, drive
from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS, Episode
from evolvenav_world.datasets.registry import DATASETS, get_dataset
from evolvenav_world.env.run_map import check_instruction
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.evaluation.strict import score_run
from evolvenav_world.world import World, check_episode

if TYPE_CHECKING:
    from evolvenav_training.evaluation.runner import Run


def navigate(
    instruction: Annotated[str | None, Argument()] = None,
    building: Annotated[str | None, Option(metavar="ID")] = None,
    start: Annotated[str | None, Option(metavar="VIEWPOINT", help="By default, the building's own.")] = None,
    heading: Annotated[float | None, Option(help="Radians, clockwise from the map's top.")] = None,
    episode: Annotated[str | None, Option(metavar="ID", help="Run and score it, in place of an instruction.")] = None,
    dataset: Annotated[str | None, Option(metavar="|".join(DATASETS), help="The episode's, if need be.")] = None,
    split: Annotated[str | None, Option(help="The episode's, if need be.")] = None,
    data: Data = None,
    checkpoint: Checkpoint = None,
    policy: PolicyOption = None,
    as_json: Json = False,
) -> None:
    """Follow one instruction or episode, and print each step with its reasoning."""
    world, rules = World(data), None
    if episode is not None:
        if any(value is not None for value in (instruction, building, start, heading)):
            raise UserError("an --episode has its own instruction, building, start and heading: leave those out")
        dataset, split = _locate(world, episode, dataset, split)
        rules, task = get_dataset(dataset), world.episode(dataset, split, episode)
    elif instruction is None or building is None or dataset or split:
        raise UserError("give --building and an instruction, or else --episode, which may have --dataset and --split")
    else:
        start, heading = world.building(building).start(start, heading)
        task = Episode("typed", building, check_instruction(instruction), heading, (start,), ())
    check_episode(place := world.building(task.building), task)

    from evolvenav.policies import load_driver
    from evolvenav_training.evaluation.runner import Run

    driver, steps = load_driver(policy, checkpoint), []
    walk = task.begin(partial(driver.walk, place), rules.max_steps if rules else DEFAULT_MAX_STEPS)
    if rules and not as_json:
        print(f"{dataset} {split} {episode}, in {task.building}: {task.instruction}")
    for _, step in drive(driver, [walk], explain=True):
        steps.append(step)
        if not as_json:
            route, text = " -> ".join(step.path), " ".join(step.reasoning.text.split())
            print(f"{step.number:>2}  {route}  ({step.probability:.0%})  {text}".rstrip(), flush=True)
    assert walk.map.outcome
    run = Run(driver.name, walk.map.instruction, walk.map.path, steps, walk.map.outcome)
    metrics = score_run(rules, place, task, run.path, run.claims_arrival) if rules else {}
    if as_json:
        origin = {"building": task.building, "dataset": dataset, "split": split, "episode": episode}
        print(json.dumps(origin | _run_fields(run) | {"metrics": metrics or None}))
        return
    if metrics:
        print("  ".join(f"{name.upper()} {value:.2f}" for name, value in metrics.items()))
    print(_ending(run))


def _locate(world: World, id: str, dataset: str | None, split: str | None) -> tuple[str, str]:
    """The one split that holds an episode."""
    dataset = dataset and get_dataset(dataset.lower()).name
    if dataset and split:
        return dataset, split
    splits = [key for key in world.splits if dataset in (None, key[0]) and split in (None, key[1])]
    splits = [key for key in splits if (split or key in world.usual_splits) and world.is_whole(*key)]
    found = [key for key in splits if id in world.episodes(*key)]
    if not found:
        raise NotFoundError(f"no split at hand has the episode {id!r}: a benchmark's needs --data")
    if len(found) > 1:
        raise UserError(f"episode {id} is in {' and '.join(map(' '.join, found))}: choose with --dataset and --split")
    return found[0]


def _run_fields(run: "Run") -> dict[str, Any]:
    names = ("policy", "instruction", "path", "outcome", "gave_up", "confidence")
    return {name: getattr(run, name) for name in names} | {"steps": list(map(_step_fields, run.steps))}


def _step_fields(step: Step) -> dict[str, Any]:
    text, landmarks, direction, headings_rad = step.reasoning
    reasoning = {"text": text, "landmarks": landmarks, "direction": direction, "headings": headings_rad}
    return {"step": step.number, "path": step.path, "probability": step.probability, "reasoning": reasoning}


def _ending(run: "Run") -> str:
    verb = "gave up" if run.gave_up else "chose to stop" if run.outcome == "stopped" else "ran out of steps"
    chance = "" if run.confidence is None else f", with {run.confidence:.0%} confidence of being at the goal"
    return f"The agent {verb} at {run.path[-1]}{chance}."
