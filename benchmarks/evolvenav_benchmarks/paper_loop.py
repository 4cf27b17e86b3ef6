"""The baseline: the paper's loop, on plain `transformers` calls.

Each step encodes its whole prompt and computes vocabulary logits everywhere. `generate` then reads that prompt again
and writes one token at a time. Training runs a backward pass for each step.
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from evolvenav_model.agent import Agent
from evolvenav_model.context import Batch
from evolvenav_model.prompt import Prompt
from evolvenav_model.segments import Segment
from evolvenav_training.lessons import Lesson
from evolvenav_training.rollouts import Rollout


def _embed(agent: Agent, prompt: Prompt, step: int, leaf: Segment) -> tuple[Tensor, Tensor]:
    """A whole prompt [tokens, width], and where the head reads it."""
    batch = Batch([leaf])
    return agent.embed(agent.gather(batch)), agent.tensor(agent.head.places(batch.starts, [prompt.decision(step)]))


@torch.no_grad()
def decide(agent: Agent, steps: Sequence[tuple[Prompt, int]]) -> list[list[float]]:
    """Probabilities for one step of each walk in a batch."""
    vectors, places = zip(*(_embed(agent, prompt, step, prompt.decision(step)) for prompt, step in steps), strict=True)
    output = agent.llm(inputs_embeds=pad_sequence(list(vectors), True), output_hidden_states=True, use_cache=False)
    return [agent.head(*row)[0].softmax(0).tolist() for row in zip(output.hidden_states[-1], places, strict=True)]


@torch.no_grad()
def reason(agent: Agent, prompt: Prompt, step: int, tokens: int) -> list[int]:
    vectors, _ = _embed(agent, prompt, step, prompt.reasoning(step, prompt.walk.chosen[step]))
    mask = torch.ones(1, len(vectors), dtype=torch.long, device=agent.device)
    options = {"min_new_tokens": tokens, "max_new_tokens": tokens, "do_sample": False, "pad_token_id": agent.text.end}
    return agent.llm.generate(inputs_embeds=vectors[None], attention_mask=mask, **options)[0].tolist()


def learn(agent: Agent, rollout: Rollout, lessons: Sequence[Lesson], autocast: torch.autocast) -> None:
    """Adds one episode's gradients. A step's reasoning label shares a pass with its action."""
    lesson_after = {lesson.segment.parent: lesson for lesson in lessons}
    for step, target in enumerate(rollout.targets):
        prompt, lesson = rollout.prompt, lesson_after.get(rollout.prompt.decision(step))
        with autocast:
            vectors, places = _embed(agent, prompt, step, lesson.segment if lesson else prompt.decision(step))
            output = agent.llm(inputs_embeds=vectors[None], output_hidden_states=True, use_cache=False)
            right = torch.tensor([prompt.walk.offered[step].index(target)], device=agent.device)
            loss = cross_entropy(agent.head(output.hidden_states[-1][0], places), right)
            if lesson:
                words = torch.tensor(lesson.words, device=agent.device)
                loss = loss + cross_entropy(output.logits[0, -len(words) :].float(), words)
        loss.backward()
