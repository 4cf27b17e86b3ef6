"""Scores of what an agent says: its claims to have arrived, and its confidence in them."""

from collections.abc import Sequence

from evolvenav_training.evaluation.runner import Run, Task
from evolvenav_world.datasets.dataset import Dataset
from evolvenav_world.evaluation.metrics import Scores
from evolvenav_world.evaluation.strict import Verdict, confidence_scores, strict_scores


def is_strict(tasks: Sequence[Task]) -> bool:
    """Episodes that have a kind are judged strictly, which needs the reasoning of their stops."""
    return all(episode.kind for _, episode in tasks)


def arrival_scores(dataset: Dataset, tasks: Sequence[Task], runs: Sequence[Run]) -> Scores:
    scores: Scores = {}
    if is_strict(tasks):
        pairs = zip(tasks, runs, strict=True)
        verdicts = [Verdict.of(episode, run.path[-1], run.claims_arrival) for (_, episode), run in pairs]
        scores = {"episodes": len(tasks)} | strict_scores(verdicts)
    confidences, at_goal = [], []
    for (building, episode), run in zip(tasks, runs, strict=True):
        if run.confidence is not None and (scores or episode.goals):
            confidences.append(run.confidence)
            at_goal.append(
                run.path[-1] in episode.goals if scores else dataset.score(building, episode, run.path)["sr"] > 0
            )
    return scores | confidence_scores(confidences, at_goal)
