"""Back-translation: the agent writes instructions for paths that nobody has described, as the summary task taught."""

from collections.abc import Sequence
from random import Random

import torch

from evolvenav_model.agent import Agent
from evolvenav_model.context import Context
from evolvenav_model.prompt import Prompt
from evolvenav_model.segments import Segment

MOST_TOKENS = 56
TEMPERATURE = 0.75


@torch.no_grad()
def speak(agent: Agent, prompts: Sequence[Prompt], rngs: Sequence[Random]) -> list[str]:
    """One sampled instruction for each finished walk. Each has its own dice, so the others do not change it."""
    context = Context(agent.read)
    tips = {row: prompt.summary() for row, prompt in enumerate(prompts)}
    written: list[list[int]] = [[] for _ in prompts]
    for _ in range(MOST_TOKENS):
        if not tips:
            break
        reading = context.read(tips.values())
        logits = agent.word_logits(reading.states((tip, len(tip) - 1) for tip in tips.values()), free=True)
        cumulative = (logits / TEMPERATURE).softmax(-1).cumsum(-1)
        dice = torch.tensor([[rngs[row].random()] for row in tips], device=agent.device) * cumulative[:, -1:]
        words = dict(zip(tips, torch.searchsorted(cumulative, dice)[:, 0].tolist(), strict=True))
        tips = {row: Segment(tips[row], [word]) for row, word in words.items() if word != agent.text.end}
        for row in tips:
            written[row].append(words[row])
    return [agent.text.decode(words).strip() or "walk" for words in written]
