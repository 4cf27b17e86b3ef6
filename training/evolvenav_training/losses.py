"""The three losses, from one pass over packed episodes. Each is summed over steps and averaged over episodes."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from evolvenav_model.agent import Agent
from evolvenav_model.context import Context, Reading, Row
from evolvenav_model.segments import Segment
from evolvenav_training.lessons import Lesson
from evolvenav_training.rollouts import Rollout


class Losses(NamedTuple):
    action: Tensor
    reasoning: Tensor
    reflection: Tensor


def pack(episodes: Sequence[list[Segment]]) -> list[list[Segment]]:
    """Deals episodes into rows about as long as the longest of them, so that little is padding."""
    sized = sorted(((sum(map(len, Row({}).unread(leaves))), leaves) for leaves in episodes), key=lambda pair: -pair[0])
    count = sum(size for size, _ in sized) // sized[0][0]
    rows: list[list[Segment]] = [[] for _ in range(count)]
    lengths = [0] * count
    for size, leaves in sized:
        shortest = lengths.index(min(lengths))
        rows[shortest] += leaves
        lengths[shortest] += size
    return rows


def compute_losses(
    agent: Agent, rollouts: Sequence[Rollout], reasoning: Sequence[Lesson], reflection: Sequence[Lesson]
) -> Losses:
    leaves = {prompt: [prompt.decision(step) for step in range(len(targets))] for prompt, targets in rollouts}
    decisions = [segment for segments in leaves.values() for segment in segments]
    for lesson in (*reasoning, *reflection):
        leaves[lesson.rollout.prompt].append(lesson.segment)
    rows = pack(list(leaves.values()))
    reading = Context(agent, len(rows), cached=False).read(rows)
    right = [p.walk.offered[step].index(target) for p, targets in rollouts for step, target in enumerate(targets)]
    action = cross_entropy(agent.head(reading, decisions), torch.tensor(right, device=agent.device), reduction="sum")
    totals = (action, _text_loss(agent, reading, reasoning), _text_loss(agent, reading, reflection))
    return Losses(*(total / len(rollouts) for total in totals))


def _text_loss(agent: Agent, reading: Reading, lessons: Sequence[Lesson]) -> Tensor:
    """Each lesson's mean over its tokens, summed. Vocabulary logits are computed at those tokens alone."""
    if not lessons:
        return torch.zeros((), device=agent.device)
    tokens = [(segment, offset) for _, segment, words, _ in lessons for offset in range(len(segment))[-len(words) :]]
    losses = agent.word_losses(reading.states(tokens), [word for lesson in lessons for word in lesson.words])
    return torch.stack([part.mean() for part in losses.split([len(lesson.words) for lesson in lessons])]).sum()
