"""A batch of rollouts and lessons, packed into the arrays that one pass needs."""

import math
from collections.abc import Sequence
from typing import NamedTuple, get_args

import numpy as np

from evolvenav_model.agent import Agent, Inputs
from evolvenav_model.context import Batch
from evolvenav_model.segments import Segment
from evolvenav_training.lessons import Lesson, Subject
from evolvenav_training.rollouts import Rollout


class Texts(NamedTuple):
    places: np.ndarray  # [tokens]: the states that predict…
    words: np.ndarray  # …these words…
    weights: np.ndarray  # …each lesson's summing to 1 over the number of episodes


class Exercise(NamedTuple):
    inputs: Inputs
    places: np.ndarray  # [decisions, most candidates]
    right: np.ndarray  # [decisions]
    weights: np.ndarray  # [decisions]
    remaining: np.ndarray  # [decisions, most candidates]: log(1 + metres to the aim), and −1 where unknown
    texts: dict[Subject, Texts]
    counts: dict[str, float]


def assemble(
    agent: Agent, rollouts: Sequence[Rollout], lessons: Sequence[Lesson], heaviest_steps: int | None = None
) -> Exercise:
    """A walk of more than `heaviest_steps` weighs as much as one of that many."""
    steps = [(rollout, number) for rollout in rollouts for number in range(len(rollout.targets))]
    decisions = [rollout.prompt.decision(number) for rollout, number in steps]
    batch = Batch([*(lesson.segment for lesson in lessons), *decisions])  # a lesson and its decision make one chain
    places = agent.head.places(batch.starts, decisions)
    remaining = np.full(places.shape, -1.0, np.float32)
    for row, (rollout, number) in zip(remaining, steps, strict=True):
        if aim := rollout.assignment.aim:
            distances_m = (
                rollout.assignment.building.distance_m(c.viewpoint, aim) for c in rollout.prompt.walk.offered[number]
            )
            row[: len(rollout.prompt.walk.offered[number])] = list(map(math.log1p, distances_m))
    weights = [min(1.0, (heaviest_steps or math.inf) / len(rollout.targets)) / len(rollouts) for rollout, _ in steps]
    by_subject = {subject: [each for each in lessons if each.subject == subject] for subject in get_args(Subject)}
    return Exercise(
        agent.gather(batch),
        places,
        np.array([rollout.prompt.walk.offered[number].index(rollout.targets[number]) for rollout, number in steps]),
        np.array(weights, np.float32),
        remaining,
        {subject: _texts(some, batch.starts, len(rollouts)) for subject, some in by_subject.items()},
        {
            "dagger": sum(rollout.sampled for rollout in rollouts) / len(rollouts),
            "reasoned_steps": len(by_subject["reasoning"]),
            "self_enriched_steps": sum(lesson.self_enriched for lesson in lessons),
            "reflected_steps": len(by_subject["reflection"]),
            "tokens": len(batch.words),
        },
    )


def _texts(lessons: Sequence[Lesson], starts: dict[Segment, int], episodes: int) -> Texts:
    places = [starts[each.segment] + n for each in lessons for n in range(len(each.segment))[-len(each.words) :]]
    words = [word for lesson in lessons for word in lesson.words]
    weights = [1 / len(lesson.words) / episodes for lesson in lessons for _ in lesson.words]
    return Texts(np.array(places, int), np.array(words, int), np.array(weights, np.float32))
