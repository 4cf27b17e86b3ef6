"""Steps walks over one KV cache. Rollouts, evaluation, the command line and the server are all built on `step()`."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch

from evolvenav_model.agent import Agent
from evolvenav_model.context import Context
from evolvenav_model.drafts import Drafter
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
        self._context = Context(agent.read)
        self._decisions: list[Decision] = []

    @property
    def done(self) -> bool:
        return all(prompt.walk.outcome for prompt in self._prompts)

    @property
    def cached_bytes(self) -> int:
        return self._context.cached_bytes

    def step(self, policy: Policy = most_likely) -> list[Decision]:
        """Decides and moves, in every walk that has not ended."""
        self._forget_last_step()
        self._decisions = decide(self._agent, self._context, [(p, p.walk.step) for p in self._prompts], policy)
        for decision in self._decisions:
            decision.prompt.walk.take(decision.chosen)
        return self._decisions

    def reason(self) -> Iterator[list[str]]:
        """The last step's reasoning as it grows: after each pass, every walk's text so far."""
        return reason(self._agent, self._context, self._decisions)

    def explain(self) -> list[str]:
        return explain(self._agent, self._context, self._decisions)

    @staticmethod
    def joined(pilots: Sequence["Pilot"]) -> "Pilot":
        """One pilot for the walks of them all, in order, with what they have cached. None of the walks has ended."""
        for pilot in pilots:
            pilot._forget_last_step()
        if len(pilots) == 1:
            return pilots[0]
        prompts = [prompt for pilot in pilots for prompt in pilot._prompts]
        return pilots[0]._with(prompts, Context.joined([pilot._context for pilot in pilots]))

    def split(self) -> list["Pilot"]:
        """After a step, a pilot for each of its walks, which caches no more than that walk needs."""
        return [
            self._with([last.prompt], self._context.only(last.prompt.trunks(last.step))) for last in self._decisions
        ]

    def _forget_last_step(self) -> None:
        if going := [last for last in self._decisions if not last.prompt.walk.outcome]:
            self._context = self._context.only(trunk for last in going for trunk in last.prompt.trunks(last.step))
            self._prompts, self._decisions = [last.prompt for last in going], []

    def _with(self, prompts: list[Prompt], context: Context) -> "Pilot":
        pilot = Pilot(self._agent, [])
        pilot._prompts, pilot._context = prompts, context
        return pilot


@torch.no_grad()
def decide(agent: Agent, context: Context, steps: Sequence[tuple[Prompt, int]], policy: Policy) -> list[Decision]:
    segments = [prompt.decision(step) for prompt, step in steps]
    reading = context.read(segments)
    logits = agent.head(reading.hidden, agent.tensor(agent.head.places(reading.starts, segments)))
    logits[:, 0] += agent.config.stop_bias
    decisions = []
    for (prompt, step), row in zip(steps, logits.softmax(-1).tolist(), strict=True):
        probabilities = row[: len(prompt.walk.offered[step])]
        decisions.append(Decision(prompt, step, probabilities, policy(prompt.walk, step, probabilities)))
    return decisions


@torch.no_grad()
def reason(agent: Agent, context: Context, decisions: Sequence[Decision]) -> Iterator[list[str]]:
    """Greedy decoding, of all the decisions in the same passes.

    Each pass reads a guess at the rest of the sentence. The LLM's own next words are kept as far as the guess agrees
    with them, and one further, so the text is what decoding token by token would give.
    """
    drafters = [Drafter(agent, d.chosen, d.prompt.walk.offered[d.step]) for d in decisions]
    written: list[list[int]] = [[] for _ in decisions]
    drafts = {row: drafter.rest([]) for row, drafter in enumerate(drafters)}
    tips = {row: d.prompt.reasoning(d.step, d.chosen, drafts[row]) for row, d in enumerate(decisions)}
    while tips:
        reading = context.read(tips.values())
        checked = [(tip, offset) for row, tip in tips.items() for offset in range(len(tip))[-1 - len(drafts[row]) :]]
        predicted = iter(agent.next_words(reading.states(checked)))
        for row, tip in list(tips.items()):
            own = [next(predicted) for _ in range(len(drafts[row]) + 1)]
            agreed = next((n for n, word in enumerate(drafts[row]) if word != own[n]), len(drafts[row]))
            written[row] = [*written[row], *own[: agreed + 1]][:MAX_REASONING_TOKENS]
            if own[agreed] == agent.text.end or len(written[row]) == MAX_REASONING_TOKENS:
                del tips[row]
                continue
            read = context.shorten(tip, len(tip) - len(drafts[row]) + agreed)
            drafts[row] = drafters[row].rest(written[row])
            tips[row] = decisions[row].prompt.continued(read, decisions[row].chosen, [own[agreed], *drafts[row]])
        yield [agent.text.decode(words) for words in written]


def explain(agent: Agent, context: Context, decisions: Sequence[Decision]) -> list[str]:
    """The whole reasoning of each decision."""
    return list(reason(agent, context, decisions))[-1]
