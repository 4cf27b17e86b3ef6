"""Two agents' scores, paired episode by episode."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.metrics import Scores

RESAMPLES = 2000


@dataclass(frozen=True)
class Difference:
    """The first agent's mean less the second's, and its 95% bootstrap interval over episodes."""

    mean: float
    low: float
    high: float


@dataclass(frozen=True)
class Comparison:
    episodes: int  # those that both have scores for
    differences: dict[str, Difference]
    wins: list[str]  # the first succeeds, and the second fails
    losses: list[str]


def compare(first: Mapping[str, Scores | None], second: Mapping[str, Scores | None]) -> Comparison:
    """Each holds scores by episode id. The order of the episodes changes nothing."""
    pairs = {id: (ours, theirs) for id in sorted(first) if (ours := first[id]) and (theirs := second.get(id))}
    if not pairs:
        raise UserError("the two have no scored episode in common")
    ours, theirs = next(iter(pairs.values()))
    names = [name for name in ours if name in theirs]
    gaps = np.array([[ours[name] - theirs[name] for name in names] for ours, theirs in pairs.values()])
    rng, count = np.random.default_rng(0), len(gaps)
    means = [np.bincount(rng.integers(count, size=count), minlength=count) @ gaps / count for _ in range(RESAMPLES)]
    rows = np.vstack([gaps.mean(0), np.percentile(means, (2.5, 97.5), axis=0)]).T.tolist()
    return Comparison(
        episodes=count,
        differences={name: Difference(*row) for name, row in zip(names, rows, strict=True)},
        wins=[id for id, (ours, theirs) in pairs.items() if ours["sr"] > theirs["sr"]],
        losses=[id for id, (ours, theirs) in pairs.items() if ours["sr"] < theirs["sr"]],
    )
