"""How often the agent picks the right one of two reasonings, at the steps of reference paths."""

from collections.abc import Sequence
from random import Random
from statistics import fmean

import torch
from torch import Tensor

from evolvenav_model.engine.prefix_cache import PrefixCache
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.template import VERDICTS
from evolvenav_training.data.examples import Example
from evolvenav_training.data.labels import Labeller
from evolvenav_training.data.text_targets import TextTarget, reflection_targets
from evolvenav_training.evaluation.runner import Task
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_training.rollouts import teacher_forcing
from evolvenav_world.evaluation.metrics import Scores


@torch.no_grad()
def reflection_scores(agent: Navigator, tasks: Sequence[Task], max_steps: int) -> Scores:
    """In percent, where guessing gives 50. A step with no move in another direction is left out."""
    labeller, rng = Labeller(agent, ReasoningConfig()), Random(0)
    hits = []
    for building, episode in tasks:
        rollout = teacher_forcing(agent, Example.of(building, episode, max_steps)) if episode.goals else None
        if rollout and (targets := list(reflection_targets(agent, labeller, rollout, 1.0, rng))):
            picked = verdict_probabilities(agent, PrefixCache(agent.read), targets).argmax(1).tolist()
            answers = [agent.tokenizer.encode(VERDICTS[number]) for number in picked]
            hits += [each.token_ids[-len(ids) :] == list(ids) for ids, each in zip(answers, targets, strict=True)]
    return {"reflection": 100 * fmean(hits)} if hits else {}


def verdict_probabilities(agent: Navigator, prefix_cache: PrefixCache, targets: Sequence[TextTarget]) -> Tensor:
    """[targets, 2]: for each of the two outputs, at the token where the two answers part."""
    answers = [agent.tokenizer.encode(verdict) for verdict in VERDICTS]
    place = next(n for n, (first, second) in enumerate(zip(*answers, strict=False)) if first != second)
    digits = torch.tensor([answer[place] for answer in answers], device=agent.device)
    place -= len(answers[0])  # from the end, since an answer may open with the start token
    reading = prefix_cache.read(target.segment for target in targets)
    states = reading.states((target.segment, len(target.segment) + place) for target in targets)
    return torch.stack([-agent.token_losses(states, digit.repeat(len(states))) for digit in digits], 1).softmax(1)
