"""Steps walks over one KV cache. Rollouts, evaluation, the command line and the server are all built on `step()`."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch

from evolvenav_model.agent import Agent
from evolvenav_model.context import Context
from evolvenav_model.prompt import Prompt
from evolvenav_world.walk import Candidate, Walk

MAX_REASONING_TOKENS = 64
Policy = Callable[[Walk, int, list[float]], Candidate]  # chooses from a walk's candidates at a step


class Decision(NamedTuple):
    prompt: Prompt
    step: int
    probabilities: list[float]  # of the candidates that were offered
    chosen: Candidate


def most_likely(walk: Walk, step: int, probabilities: list[float]) -> Candidate:
    return walk.offered[step][probabilities.index(max(probabilities))]


class Pilot:
    """The walks may be under way: the first step reads what has gone before."""

    def __init__(self, agent: Agent, walks: Sequence[Walk]):
        self._agent = agent
        self._prompts = [agent.prompt(walk) for walk in walks]
        self._context = Context(agent, len(walks))
        self._decisions: list[Decision] = []

    @property
    def done(self) -> bool:
        return all(prompt.walk.outcome for prompt in self._prompts)

    def step(self, policy: Policy = most_likely) -> list[Decision]:
        """Decides and moves, in every walk that has not ended."""
        if self._decisions:
            going = {row: last for row, last in enumerate(self._decisions) if not last.prompt.walk.outcome}
            self._context.keep({row: last.prompt.trunk(last.step) for row, last in going.items()})
            self._prompts = [last.prompt for last in going.values()]
        self._decisions = decide(self._agent, self._context, [(p, p.walk.step) for p in self._prompts], policy)
        for decision in self._decisions:
            decision.prompt.walk.take(decision.chosen)
        return self._decisions

    def reason(self) -> Iterator[list[str]]:
        """The last step's reasoning as it grows: after each token, every walk's text so far."""
        return reason(self._agent, self._context, self._decisions)


@torch.no_grad()
def decide(agent: Agent, context: Context, steps: Sequence[tuple[Prompt, int]], policy: Policy) -> list[Decision]:
    segments = [prompt.decision(step) for prompt, step in steps]
    rows = agent.head(context.read([[segment] for segment in segments]), segments).softmax(-1).tolist()
    decisions = []
    for (prompt, step), row in zip(steps, rows, strict=True):
        probabilities = row[: len(prompt.walk.offered[step])]
        decisions.append(Decision(prompt, step, probabilities, policy(prompt.walk, step, probabilities)))
    return decisions


@torch.no_grad()
def reason(agent: Agent, context: Context, decisions: Sequence[Decision]) -> Iterator[list[str]]:
    """Greedy decoding, one row of the context for each decision."""
    tips = {row: d.prompt.reasoning(d.step, d.chosen) for row, d in enumerate(decisions)}
    written: list[list[int]] = [[] for _ in decisions]
    for _ in range(MAX_REASONING_TOKENS):
        reading = context.read([[tips[row]] if row in tips else [] for row in range(len(decisions))])
        words = agent.next_words(reading.states((tip, len(tip) - 1) for tip in tips.values()))
        going = {row: word for row, word in zip(tips, words, strict=True) if word != agent.text.end}
        if not going:
            return
        for row, word in going.items():
            written[row].append(word)
        tips = {r: decisions[r].prompt.continued(tips[r], decisions[r].chosen, [word]) for r, word in going.items()}
        yield [agent.text.decode(words) for words in written]
