"""Judging a run as a viewer would, and how well the agent's confidence foretells that."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from evolvenav_world.datasets.dataset import Dataset
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.evaluation.metrics import Scores

CALIBRATION_BINS = 10


class Verdict(NamedTuple):
    kind: str
    at_goal: bool
    claimed: bool  # it stopped, and did not say that it cannot find the goal
    absent: bool  # the building lacks the goal

    @classmethod
    def of(cls, episode: Episode, end: str, claimed: bool) -> "Verdict":
        """The episode's goals are every viewpoint that counts, with no radius around them."""
        return cls(episode.kind or "other", end in episode.goals, claimed, not episode.goals)

    @property
    def right(self) -> bool:
        return not self.claimed if self.absent else self.at_goal and self.claimed


def score_run(dataset: Dataset, building: Building, episode: Episode, path: Sequence[str], claimed: bool) -> Scores:
    """The dataset's metrics if the episode has goals, and `strict` if it has a kind."""
    scores = dataset.score(building, episode, path) if episode.goals else {}
    return scores | ({"strict": 100.0 * Verdict.of(episode, path[-1], claimed).right} if episode.kind else {})


def strict_scores(verdicts: Sequence[Verdict]) -> Scores:
    """In percent of the runs."""
    by_kind = defaultdict(list)
    for verdict in verdicts:
        by_kind[f"strict_{verdict.kind}"].append(verdict.right)
    shares = {
        "strict": [verdict.right for verdict in verdicts],
        "false_arrivals": [verdict.claimed and not verdict.at_goal for verdict in verdicts],
        **by_kind,
    }
    return {name: 100 * fmean(hits) for name, hits in shares.items()}


def confidence_scores(confidences: Sequence[float], at_goal: Sequence[bool]) -> Scores:
    """Over stops: the AUC for being at the goal, and the expected calibration error. None without both outcomes."""
    confidence, right = np.array(confidences), np.array(at_goal, bool)
    if right.all() or not right.any():
        return {}
    wrong = np.sort(confidence[~right])
    beaten = (wrong.searchsorted(confidence[right], "left") + wrong.searchsorted(confidence[right], "right")) / 2
    bins = np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(int)
    gaps = np.abs(np.bincount(bins, confidence - right))
    return {"confidence_auc": float(beaten.mean() / len(wrong)), "confidence_error": float(gaps.sum() / len(right))}
