"""Batches that train the match branch alone. No LLM runs, so building a batch costs more than learning from it."""

from collections import deque
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple

import numpy as np
import torch

from evolvenav_model.engine.session import Chooser
from evolvenav_model.modeling.evidence_encoder import EvidenceInputs
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_model.prompting.segments import Segment
from evolvenav_training.data.batch_builder import BatchIndex, draw_batch, roll_out
from evolvenav_training.data.collate import DecisionLabels, decision_labels, steps_of
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.recipe import Recipe
from evolvenav_world.env.walk import Walk

KEPT_BATCHES = 600  # of about 1 MB each


class BranchBatch(NamedTuple):
    evidence: EvidenceInputs
    labels: DecisionLabels
    counts: dict[str, float]


class BranchBatchBuilder:
    """One batch in `branch_replays` is new, and the others are recent ones. A resumed run begins with none kept."""

    def __init__(self, recipe: Recipe, mixture: DatasetMixture, actor: Navigator):
        self._recipe, self._mixture, self._actor = recipe, mixture, actor
        self._kept: deque[BranchBatch] = deque(maxlen=KEPT_BATCHES)

    def prepare(self, slots: Sequence[BatchIndex]) -> list[BranchBatch]:
        return [self._batch(*slot) for slot in slots]

    def _batch(self, iteration: int, number: int) -> BranchBatch:
        recipe, agent = self._recipe, self._actor.eval()
        assert recipe.branch_replays
        if iteration % recipe.branch_replays and self._kept:
            return Random(f"replay {recipe.seed} {number}").choice(self._kept)
        rollouts = roll_out(
            agent, draw_batch(recipe, self._mixture, iteration, number), recipe.dagger.blind, _run_branch
        )
        evidence, places = _gather(agent, [rollout.prompt.decision(step) for rollout, step in steps_of(rollouts)])
        labels = decision_labels(agent, rollouts, places, recipe.heaviest_steps)
        self._kept.append(BranchBatch(evidence, labels, {"candidates": len(evidence.places)}))
        return self._kept[-1]


def _gather(agent: Navigator, decisions: Sequence[Segment]) -> tuple[EvidenceInputs, np.ndarray]:
    starts = dict(zip(decisions, accumulate(map(len, decisions), initial=0), strict=False))
    return agent.evidence_of(starts, decisions), agent.head.places(starts, decisions)


@torch.no_grad()
def _run_branch(agent: Navigator, prompts: Sequence[Prompt], walks: Sequence[Walk], choose: Chooser) -> None:
    while going := [(prompt, walk) for prompt, walk in zip(prompts, walks, strict=True) if not walk.map.outcome]:
        logits = agent.branch_logits(*_gather(agent, [prompt.decision(walk.map.step) for prompt, walk in going]))
        for (_, walk), row in zip(going, logits.action.softmax(1).tolist(), strict=True):
            walk.take(choose(walk.map, walk.map.step, row[: len(walk.map.candidates)]))
