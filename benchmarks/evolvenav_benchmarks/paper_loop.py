"""The baseline: the authors' loop, on plain `transformers` calls.

Each step encodes its own panorama, reads its whole prompt once, and computes vocabulary logits at every position. With
reasoning, that pass is the first of `generate`, and gives the decision too. Training has a backward pass for each step.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from evolvenav_model.engine.prefix_cache import TokenBatch
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_model.prompting.segments import Segment
from evolvenav_training.data.text_targets import TextTarget
from evolvenav_training.rollouts import Rollout


def _embed(agent: Navigator, prompt: Prompt, step: int, leaf: Segment) -> tuple[Tensor, Tensor]:
    """A whole prompt [tokens, width], and where the head reads it."""
    batch = TokenBatch([leaf])
    return agent.embed(agent.gather(batch, reuse=True)), agent.tensor(
        agent.head.places(batch.starts, [prompt.decision(step)])
    )


@torch.no_grad()
def decide(agent: Navigator, steps: Sequence[tuple[Prompt, int]]) -> list[list[float]]:
    """Probabilities for one step of each walk in a batch."""
    vectors, places = zip(*(_embed(agent, prompt, step, prompt.decision(step)) for prompt, step in steps), strict=True)
    output = agent.llm(inputs_embeds=pad_sequence(list(vectors), True), output_hidden_states=True, use_cache=False)
    return [agent.head(*row)[0].softmax(0).tolist() for row in zip(output.hidden_states[-1], places, strict=True)]


@torch.no_grad()
def decide_and_reason(agent: Navigator, prompt: Prompt, step: int, tokens: int) -> tuple[list[float], list[int]]:
    """The probabilities, and a reasoning of so many tokens."""
    vectors, places = _embed(agent, prompt, step, prompt.reasoning(step, prompt.map.chosen[step]))
    output = agent.llm.generate(
        inputs_embeds=vectors[None],
        attention_mask=torch.ones(1, len(vectors), dtype=torch.long, device=agent.device),
        min_new_tokens=tokens,
        max_new_tokens=tokens,
        do_sample=False,
        pad_token_id=agent.tokenizer.end,
        logits_to_keep=0,
        output_hidden_states=True,
        return_dict_in_generate=True,
    )
    return agent.head(output.hidden_states[0][-1][0], places)[0].softmax(0).tolist(), output.sequences[0].tolist()


def learn(agent: Navigator, rollout: Rollout, text_targets: Sequence[TextTarget], autocast: torch.autocast) -> None:
    """Adds one episode's gradients. A step's reasoning label shares a pass with its action."""
    target_after = {text_target.segment.parent: text_target for text_target in text_targets}
    for step, target in enumerate(rollout.targets):
        prompt, text_target = rollout.prompt, target_after.get(rollout.prompt.decision(step))
        with autocast:
            vectors, places = _embed(agent, prompt, step, text_target.segment if text_target else prompt.decision(step))
            output = agent.llm(inputs_embeds=vectors[None], output_hidden_states=True, use_cache=False)
            right = torch.tensor([prompt.map.offered[step].index(target)], device=agent.device)
            loss = cross_entropy(agent.head(output.hidden_states[-1][0], places), right)
            if text_target:
                token_ids = torch.tensor(text_target.token_ids, device=agent.device)
                loss = loss + cross_entropy(output.logits[0, -len(token_ids) :].float(), token_ids)
        loss.backward()
