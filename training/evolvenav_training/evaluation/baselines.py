"""What a score is worth: that of a random agent, and those of this agent when its inputs tell it nothing."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any

from evolvenav_training.evaluation.runner import Task
from evolvenav_world.env.building import Building


def random_paths(tasks: Sequence[Task]) -> list[list[str]]:
    """As many random moves as the split's reference paths have on average, to unvisited viewpoints if it can."""
    rng, paths = Random(0), [[episode.start] for _, episode in tasks]
    for _ in range(round(sum(len(episode.path) - 1 for _, episode in tasks) / len(tasks))):
        for (building, _), path in zip(tasks, paths, strict=True):
            if links := list(building.links[path[-1]]):
                path.append(rng.choice([there for there in links if there not in path] or links))
    return paths


def shuffle_instructions(tasks: Sequence[Task]) -> list[Task]:
    texts = Random(0).sample([episode.instruction for _, episode in tasks], len(tasks))
    return [
        (building, replace(episode, instruction=text)) for (building, episode), text in zip(tasks, texts, strict=True)
    ]


def shuffle_views(tasks: Sequence[Task]) -> list[Task]:
    shuffled = cache(_with_others_views)
    return [(shuffled(building), episode) for building, episode in tasks]


def _with_others_views(building: Building) -> Building:
    """Each viewpoint shows what another of the same building does."""
    viewpoints = list(building.positions)
    other = dict(zip(viewpoints, Random(0).sample(viewpoints, len(viewpoints)), strict=True))
    shuffled: Any = copy(building)
    shuffled.captions = lambda viewpoint: building.captions(other[viewpoint])
    shuffled.features = lambda encoder, viewpoint: building.features(encoder, other[viewpoint])
    return shuffled
