"""`evolvenav eval` and `evolvenav score`."""

import json
import logging
from contextlib import nullcontext, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from evolvenav.options import Checkpoint, Data, Json, PolicyOption
from evolvenav_model.engine.driver import Driver
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DATASETS, DatasetName, get_dataset
from evolvenav_world.env.building import Building
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.evaluation.comparison import Comparison, compare
from evolvenav_world.evaluation.leaderboard import Report, format_results, require_goals, score_results
from evolvenav_world.evaluation.metrics import Scores
from evolvenav_world.evaluation.results import ResultFile, read_results
from evolvenav_world.files import replacing
from evolvenav_world.progress import progress_bar
from evolvenav_world.world import World, check_episode

log = logging.getLogger(__name__)
DatasetOption = Annotated[str | None, Option(metavar="|".join(DATASETS), help="With --episodes, that file's format.")]
SplitOption = Annotated[str | None, Option(help="By default val_unseen, or the name of the --episodes file.")]
EpisodesOption = Annotated[Path | None, Option("--episodes", metavar="FILE", help="Episodes of your own.")]
Floor = Literal["random", "shuffled-views", "shuffled-instructions"]


def evaluate(
    dataset: DatasetOption = None,
    split: SplitOption = None,
    data: Data = None,
    episode_file: EpisodesOption = None,
    checkpoint: Checkpoint = None,
    policy: PolicyOption = None,
    limit: Annotated[int | None, Option(min=1, help="Run only the split's first episodes.")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write the paths, as the leaderboards take them.")] = None,
    explain: Annotated[int, Option(min=0, help="Episodes, evenly spaced, whose reasoning is checked.")] = 50,
    floor: Annotated[Floor | None, Option(help="Score a random agent, or this one with shuffled inputs.")] = None,
    as_json: Json = False,
) -> None:
    """Run the agent on a split, and score it."""
    world, dataset, split = _open_split(dataset, split, data, episode_file)
    episodes = [episode for episode in world.episodes(dataset, split).values() if episode.scored][:limit]
    if not limit and (left_out := len(world.episodes(dataset, split)) - len(episodes)):
        log.warning("%d of the episodes are left out, since %s does not score them", left_out, dataset)
    if not episodes:
        raise UserError(f"{dataset} {split} holds no episodes")
    if not out:
        require_goals(episodes, dataset, split)
    tasks = [(world.building(episode.building), episode) for episode in episodes]
    for task in tasks:
        check_episode(*task)
    with replacing(out) if out else nullcontext() as scratch:
        walked, reasoning = _run(tasks, dataset, checkpoint, policy, floor, 0 if floor or policy else explain)
        paths = {episode.id: path for episode, path in zip(episodes, walked, strict=True)}
        if scratch:
            scratch.write_text(format_results(world, dataset, split, paths))
    if metrics := score_results(world, dataset, split, ResultFile(paths), partial=True).metrics:
        if "strict" not in reasoning and (goalless := sum(not episode.goals for episode in episodes)):
            log.warning("%d of the episodes have no goals, and are not scored", goalless)
        _report(metrics | reasoning, as_json)
    else:
        log.warning("%s %s has no goals, so it is not scored here: submit %s to its leaderboard", dataset, split, out)
        _report({"episodes": len(paths)} | reasoning, as_json)


def _run(
    tasks: list[tuple[Building, Episode]],
    dataset: DatasetName,
    checkpoint: str | None,
    policy: str | None,
    floor: Floor | None,
    explain: int,
) -> tuple[list[list[str]], Scores]:
    from evolvenav.policies import load_driver
    from evolvenav_model.engine.policy_driver import PolicyDriver
    from evolvenav_training.evaluation.baselines import RandomPolicy, shuffle_instructions, shuffle_views
    from evolvenav_training.evaluation.runner import evenly_spaced, run_tasks
    from evolvenav_training.evaluation.verdicts import arrival_scores, is_strict

    if floor == "random" and policy:
        raise UserError("--floor random is a policy of its own, so it takes no --policy")
    agent = PolicyDriver(RandomPolicy.for_tasks(tasks)) if floor == "random" else load_driver(policy, checkpoint)
    if floor == "shuffled-views":
        tasks = shuffle_views(tasks)
    elif floor == "shuffled-instructions":
        tasks = shuffle_instructions(tasks)
    explain, max_steps = min(explain, len(tasks)), get_dataset(dataset).max_steps
    with progress_bar() as progress:
        bar = progress.add_task(dataset, total=len(tasks) + explain)
        runs = run_tasks(agent, tasks, max_steps, is_strict(tasks), lambda count: progress.advance(bar, count))
        sample = evenly_spaced(tasks, explain)
        reasoning = _text_scores(agent, sample, max_steps) if sample else {}
        progress.advance(bar, explain)
    return [run.path for run in runs], arrival_scores(get_dataset(dataset), tasks, runs) | reasoning


def _text_scores(agent: Driver, tasks: list[tuple[Building, Episode]], max_steps: int) -> Scores:
    from evolvenav_model.engine.navigator_driver import NavigatorDriver
    from evolvenav_training.evaluation.reflection import reflection_scores
    from evolvenav_training.evaluation.runner import reasoning_scores

    scores = reasoning_scores(agent, tasks, max_steps)
    if isinstance(agent, NavigatorDriver) and agent.navigator.config.reasons:
        with suppress(NotFoundError):  # an agent that sees images may have no words to write labels from
            scores |= reflection_scores(agent.navigator, tasks, max_steps)
    return scores


def score(
    file: Annotated[Path, Argument(help="A result file, from this agent or any other.")],
    other: Annotated[Path | None, Argument(help="A second one, to compare it with episode by episode.")] = None,
    dataset: DatasetOption = None,
    split: SplitOption = None,
    data: Data = None,
    episode_file: EpisodesOption = None,
    partial: Annotated[
        bool, Option("--partial", help="Score what the file has of the split, and warn of the rest.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Score a leaderboard file, or compare two. One for a test split is checked, as its leaderboard would check it."""
    world, dataset, split = _open_split(dataset, split, data, episode_file)

    def read(file: Path) -> Report:
        results = read_results(file)
        try:
            report = score_results(world, dataset, split, results, partial)
        except UserError as error:
            raise UserError(f"{file}: {error}") if other else error from None
        for warning in report.warnings:
            log.warning("%s: %s", file, warning)
        return report

    report = read(file)
    if other:
        _report_comparison(compare(report.scores, read(other).scores), file, other, as_json)
    else:
        _report(report.metrics or {"episodes": len(report.scores)}, as_json)


def _open_split(dataset: str | None, split: str | None, data: Path | None, file: Path | None) -> tuple[World, str, str]:
    if dataset is None and file is None:
        raise UserError(f"give a --dataset ({', '.join(DATASETS)}), or --episodes FILE")
    dataset, world = get_dataset((dataset or "demo").lower()).name, World(data)
    split = split or (file.stem if file else "val_unseen")
    if file:
        world.add_split(dataset, split, file)
    return world, dataset, split


def _report(scores: Scores, as_json: bool) -> None:
    if as_json:
        print(json.dumps(scores))
        return
    for name, value in scores.items():
        unit = _unit(name)
        decimals = 3 if unit else 0
        print(f"{name:<20}{value:>9.{decimals}f}{'' if name.startswith('confidence') else unit}")


def _report_comparison(comparison: Comparison, file: Path, other: Path, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(comparison)))
        return
    print(f"{file} less {other}, over {comparison.episodes} episodes, with 95% intervals")
    for name, gap in comparison.differences.items():
        print(f"{name:<16}{gap.mean:>+9.3f}{_unit(name)}  ({gap.low:+.3f} to {gap.high:+.3f})")
    for winner, ids in ((file, comparison.wins), (other, comparison.losses)):
        print(f"\nOnly {winner} succeeds in {len(ids)}", *ids, sep="\n  ")


def _unit(name: str) -> str:
    return "" if name in ("episodes", "explained_moves") else " m" if name in ("tl", "ne", "gp") else " %"
