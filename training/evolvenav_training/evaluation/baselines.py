"""Baselines: a random policy, and episodes whose views or instructions are shuffled."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache
from random import Random
from statistics import fmean
from typing import Any, Self

from evolvenav_model.policy import STOP, Decision, Observation
from evolvenav_training.evaluation.runner import Task
from evolvenav_world.env.building import Building


class RandomPolicy:
    """Makes `moves` random moves, each to an unvisited neighbour if there is one, and then stops."""

    name = "random"
    perceives = ()

    def __init__(self, moves: int = 5, seed: int = 0):
        self.moves, self.seed = moves, seed

    @classmethod
    def for_tasks(cls, tasks: Sequence[Task]) -> Self:
        """With as many moves as the reference paths have on average."""
        return cls(round(fmean(len(episode.path) - 1 for _, episode in tasks)))

    def act(self, observation: Observation) -> Decision:
        neighbors = [link.viewpoint for link in observation.panorama.links]
        if observation.step >= self.moves or not neighbors:
            return Decision(STOP)
        options = [there for there in neighbors if there not in observation.visited] or neighbors
        rng = Random(repr((self.seed, observation.instruction, observation.path)))  # the same in any order of runs
        return Decision(rng.choice(options), probabilities=dict.fromkeys(options, 1 / len(options)))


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
    shuffled.panorama = lambda viewpoint: building.panorama(other[viewpoint])
    shuffled.store = copy(building.store)
    shuffled.store.embeddings = lambda viewpoint: building.store.embeddings(other[viewpoint])
    return shuffled
