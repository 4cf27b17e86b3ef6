"""Back-translation: the agent writes instructions for paths that nobody has described, as the summary task taught."""

from collections.abc import Sequence
from random import Random

import torch

from evolvenav_model.engine.prefix_cache import PrefixCache
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_model.prompting.segments import Segment

MOST_TOKENS = 56
TEMPERATURE = 0.75


@torch.no_grad()
def speak(agent: Navigator, prompts: Sequence[Prompt], rngs: Sequence[Random]) -> list[str]:
    """One sampled instruction for each finished walk. Each has its own RNG, so the batch does not affect it."""
    prefix_cache = PrefixCache(agent.read)
    tips = {row: prompt.summary() for row, prompt in enumerate(prompts)}
    written: list[list[int]] = [[] for _ in prompts]
    for _ in range(MOST_TOKENS):
        if not tips:
            break
        reading = prefix_cache.read(tips.values())
        logits = agent.token_logits(reading.states((tip, len(tip) - 1) for tip in tips.values()), free=True)
        cumulative = (logits / TEMPERATURE).softmax(-1).cumsum(-1)
        draws = torch.tensor([[rngs[row].random()] for row in tips], device=agent.device) * cumulative[:, -1:]
        token_ids = dict(zip(tips, torch.searchsorted(cumulative, draws)[:, 0].tolist(), strict=True))
        tips = {
            row: Segment(tips[row], [token_id])
            for row, token_id in token_ids.items()
            if token_id != agent.tokenizer.end
        }
        for row in tips:
            written[row].append(token_ids[row])
    return [agent.tokenizer.decode(token_ids).strip() or "walk" for token_ids in written]
