"""Collates rollouts and text targets into the arrays of one forward pass."""

import math
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from evolvenav_model.engine.prefix_cache import TokenBatch
from evolvenav_model.modeling.navigator import Navigator, NavigatorInputs
from evolvenav_model.prompting.segments import Segment
from evolvenav_training.data.text_targets import TextTarget, TextTask
from evolvenav_training.rollouts import Rollout


class TextBatch(NamedTuple):
    places: np.ndarray  # [tokens]: the index of the hidden state that predicts each
    token_ids: np.ndarray  # [tokens]: the targets
    weights: np.ndarray  # [tokens]: those of one text sum to 1 / episodes


class DecisionLabels(NamedTuple):
    places: np.ndarray  # [decisions, most candidates]
    right: np.ndarray  # [decisions]
    weights: np.ndarray  # [decisions]
    arrived: np.ndarray  # [decisions, most candidates]: whether a stop there would count


class TrainingBatch(NamedTuple):
    inputs: NavigatorInputs
    labels: DecisionLabels
    remaining: np.ndarray  # [decisions, most candidates]: log(1 + metres to the aim), and −1 where unknown
    texts: dict[TextTask, TextBatch]
    counts: dict[str, float]


def collate(
    agent: Navigator, rollouts: Sequence[Rollout], text_targets: Sequence[TextTarget], heaviest_steps: int | None = None
) -> TrainingBatch:
    steps = steps_of(rollouts)
    decisions = [rollout.prompt.decision(number) for rollout, number in steps]
    text_segments = [text_target.segment for text_target in text_targets]
    batch = TokenBatch([*text_segments, *decisions])  # texts first, so that each shares a chain with its decision
    places = agent.head.places(batch.starts, decisions)
    remaining = np.full(places.shape, -1.0, np.float32)
    for row, (rollout, number) in zip(remaining, steps, strict=True):
        if aim := rollout.example.aim:
            distances_m = (
                rollout.example.building.distance_m(c.viewpoint, aim) for c in rollout.prompt.map.offered[number]
            )
            row[: len(rollout.prompt.map.offered[number])] = list(map(math.log1p, distances_m))
    by_subject = {subject: [each for each in text_targets if each.subject == subject] for subject in get_args(TextTask)}
    return TrainingBatch(
        agent.gather(batch),
        decision_labels(agent, rollouts, places, heaviest_steps),
        remaining,
        {subject: _texts(some, batch.starts, len(rollouts)) for subject, some in by_subject.items()},
        {
            "dagger": sum(rollout.sampled for rollout in rollouts) / len(rollouts),
            "reasoned_steps": len(by_subject["reasoning"]),
            "self_enriched_steps": sum(text_target.self_enriched for text_target in text_targets),
            "reflected_steps": len(by_subject["reflection"]),
            "tokens": len(batch.token_ids),
        },
    )


def steps_of(rollouts: Sequence[Rollout]) -> list[tuple[Rollout, int]]:
    return [(rollout, number) for rollout in rollouts for number in range(len(rollout.targets))]


def decision_labels(
    agent: Navigator, rollouts: Sequence[Rollout], places: np.ndarray, heaviest_steps: int | None
) -> DecisionLabels:
    """A walk of more than `heaviest_steps` weighs as much as one of that many."""
    steps, arrived = steps_of(rollouts), np.zeros(places.shape, np.float32)
    for row, (rollout, number) in zip(arrived, steps if agent.arrival else (), strict=False):
        offered = rollout.prompt.map.offered[number]
        row[: len(offered)] = [rollout.example.is_right(candidate.viewpoint) for candidate in offered]
    right = [rollout.prompt.map.offered[number].index(rollout.targets[number]) for rollout, number in steps]
    weights = [min(1.0, (heaviest_steps or math.inf) / len(rollout.targets)) / len(rollouts) for rollout, _ in steps]
    return DecisionLabels(places, np.array(right), np.array(weights, np.float32), arrived)


def _texts(text_targets: Sequence[TextTarget], starts: dict[Segment, int], episodes: int) -> TextBatch:
    places = [
        starts[each.segment] + n for each in text_targets for n in range(len(each.segment))[-len(each.token_ids) :]
    ]
    token_ids = [token_id for text_target in text_targets for token_id in text_target.token_ids]
    weights = [1 / len(text_target.token_ids) / episodes for text_target in text_targets for _ in text_target.token_ids]
    return TextBatch(np.array(places, int), np.array(token_ids, int), np.array(weights, np.float32))
