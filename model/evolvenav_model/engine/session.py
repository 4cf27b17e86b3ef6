"""Steps a batch of runs over one KV cache. Rollouts, evaluation, the command line and the server all use `step()`."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import torch
from scipy.special import expit

from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.prefix_cache import PrefixCache
from evolvenav_model.engine.speculative import DraftProposer
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.pointers import unavailable
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_world.env.run_map import Candidate, RunMap

MAX_REASONING_TOKENS = 64
Chooser = Callable[[RunMap, int, list[float]], Candidate]  # picks a step's candidate, given the probabilities


class Prediction(NamedTuple):
    """The action head's output at one step of one run, and the candidate that was chosen from it."""

    prompt: Prompt
    step: int
    probabilities: list[float]  # of the candidates that were offered
    chosen: Candidate
    confidence: float | None = None  # that it stands at the goal. Only a searching agent has one
    arrived: bool = False  # whether that is enough to claim it


def most_likely(run_map: RunMap, step: int, probabilities: list[float]) -> Candidate:
    return run_map.offered[step][probabilities.index(max(probabilities))]


class Session:
    """Holds the prompts and the KV cache of some runs. A run may be under way: its history is then read first."""

    def __init__(self, agent: Navigator, maps: Sequence[RunMap]):
        self._agent = agent
        self._prompts = [agent.prompt(run_map) for run_map in maps]
        self._prefix_cache = PrefixCache(agent.read)
        self._decisions: list[Prediction] = []

    @classmethod
    def of_prompts(cls, agent: Navigator, prompts: Sequence[Prompt]) -> "Session":
        session = cls(agent, [])
        session._prompts = list(prompts)
        return session

    @property
    def done(self) -> bool:
        return all(prompt.map.outcome for prompt in self._prompts)

    @property
    def cached_bytes(self) -> int:
        return self._prefix_cache.cached_bytes

    def step(self, choose: Chooser = most_likely) -> list[Prediction]:
        """Decides and moves in every run that has not ended. Each map needs its next panorama before the next step."""
        self._forget_last_step()
        self._decisions = decide(self._agent, self._prefix_cache, [(p, p.map.step) for p in self._prompts], choose)
        for decision in self._decisions:
            decision.prompt.map.take(decision.chosen)
        return self._decisions

    def reason(self) -> Iterator[list[str]]:
        """The last step's reasoning as it grows: after each pass, every run's text so far."""
        return reason(self._agent, self._prefix_cache, self._decisions)

    def explain(self) -> list[str]:
        return explain(self._agent, self._prefix_cache, self._decisions)

    @staticmethod
    def joined(sessions: Sequence["Session"]) -> "Session":
        """Merges sessions and their caches, keeping the order of the runs. None of the runs may have ended."""
        for session in sessions:
            session._forget_last_step()
        if len(sessions) == 1:
            return sessions[0]
        prompts = [prompt for session in sessions for prompt in session._prompts]
        return sessions[0]._with(prompts, PrefixCache.joined([session._prefix_cache for session in sessions]))

    def split(self) -> list["Session"]:
        """After a step: one session for each run, holding only that run's part of the cache."""
        return [
            self._with([last.prompt], self._prefix_cache.only(last.prompt.trunks(last.step)))
            for last in self._decisions
        ]

    def _forget_last_step(self) -> None:
        if going := [last for last in self._decisions if not last.prompt.map.outcome]:
            self._prefix_cache = self._prefix_cache.only(
                trunk for last in going for trunk in last.prompt.trunks(last.step)
            )
            self._prompts, self._decisions = [last.prompt for last in going], []

    def _with(self, prompts: list[Prompt], prefix_cache: PrefixCache) -> "Session":
        session = Session.of_prompts(self._agent, prompts)
        session._prefix_cache = prefix_cache
        return session


@torch.no_grad()
def decide(
    agent: Navigator, prefix_cache: PrefixCache, steps: Sequence[tuple[Prompt, int]], choose: Chooser
) -> list[Prediction]:
    segments = [prompt.decision(step) for prompt, step in steps]
    reading = prefix_cache.read(segments)
    fuses = agent.fusion and any(prompt.search and prompt.search.plain for prompt, _ in steps)
    evidence = agent.evidence_of(reading.starts, segments) if fuses else None
    logits, arrival_logits = agent.score(reading.hidden, agent.head.places(reading.starts, segments), evidence)
    if agent.uses_stop_bias:
        logits[:, 0] += logits.new_tensor([_stop_bias(agent.config, prompt) for prompt, _ in steps])
    arrivals = [0.0] * len(steps) if arrival_logits is None else arrival_logits[:, 0].tolist()
    decisions = []
    for (prompt, step), row, arrival in zip(steps, logits.softmax(-1).tolist(), arrivals, strict=True):
        probabilities = row[: len(prompt.map.offered[step])]
        chosen = choose(prompt.map, step, probabilities)
        decisions.append(Prediction(prompt, step, probabilities, chosen, *_verdict(agent.config, prompt, arrival)))
    return decisions


def _stop_bias(config: AgentConfig, prompt: Prompt) -> float:
    from_pixels = prompt.search is not None and prompt.search.from_pixels
    return config.search.pixel_stop_bias if config.search and from_pixels else config.stop_bias


def _verdict(config: AgentConfig, prompt: Prompt, arrival_logit: float) -> tuple[float | None, bool]:
    """The confidence, and whether it is enough to claim an arrival."""
    if not (config.search and prompt.search):
        return None, False
    calibration = config.search.from_pixels if prompt.search.from_pixels else config.search.from_captions
    confidence = float(expit(calibration.scale * arrival_logit + calibration.shift))
    return confidence, confidence >= config.search.claim_confidence


def reason(agent: Navigator, prefix_cache: PrefixCache, decisions: Sequence[Prediction]) -> Iterator[list[str]]:
    """After each pass, every decision's reasoning so far, as it is shown."""
    if not agent.config.reasons:
        yield [""] * len(decisions)
        return
    for texts in decode(agent, prefix_cache, decisions):
        yield [decision.prompt.spell_out(text) for decision, text in zip(decisions, texts, strict=True)]


def _barred(agent: Navigator, prompt: Prompt, written: list[int], draft: list[int]) -> list[list[int]]:
    """The tokens that may not come next, after `written` and after each token of the draft."""
    if not prompt.search:
        return [[]] * (len(draft) + 1)
    texts = (agent.tokenizer.decode(written + draft[:count]) for count in range(len(draft) + 1))
    return [[agent.tokenizer.encode(name)[0] for name in unavailable(text, prompt.search.names)] for text in texts]


@torch.no_grad()
def decode(agent: Navigator, prefix_cache: PrefixCache, decisions: Sequence[Prediction]) -> Iterator[list[str]]:
    """Speculative greedy decoding, batched over the decisions. Pointers to phrases are left as they are.

    Each pass verifies a draft of the rest of the sentence. It keeps the tokens that match the LLM's own predictions,
    and one more, so the text equals that of token-by-token decoding.
    """
    proposers = [DraftProposer(agent, d.prompt, d.chosen, d.arrived) for d in decisions]
    written: list[list[int]] = [[] for _ in decisions]
    drafts = {row: proposer.rest([]) for row, proposer in enumerate(proposers)}
    tips = {row: d.prompt.reasoning(d.step, d.chosen, drafts[row], d.arrived) for row, d in enumerate(decisions)}
    while tips:
        reading = prefix_cache.read(tips.values())
        checked = [(tip, offset) for row, tip in tips.items() for offset in range(len(tip))[-1 - len(drafts[row]) :]]
        barred = [ids for row in tips for ids in _barred(agent, decisions[row].prompt, written[row], drafts[row])]
        predicted = iter(agent.next_tokens(reading.states(checked), barred))
        for row, tip in list(tips.items()):
            own = [next(predicted) for _ in range(len(drafts[row]) + 1)]
            agreed = next((n for n, token_id in enumerate(drafts[row]) if token_id != own[n]), len(drafts[row]))
            written[row] = [*written[row], *own[: agreed + 1]][:MAX_REASONING_TOKENS]
            if own[agreed] == agent.tokenizer.end or len(written[row]) == MAX_REASONING_TOKENS:
                del tips[row]
                continue
            read = prefix_cache.shorten(tip, len(tip) - len(drafts[row]) + agreed)
            drafts[row] = proposers[row].rest(written[row])
            decision = decisions[row]
            tips[row] = decision.prompt.continued(read, decision.chosen, [own[agreed], *drafts[row]], decision.arrived)
        yield [agent.tokenizer.decode(token_ids) for token_ids in written]


def explain(agent: Navigator, prefix_cache: PrefixCache, decisions: Sequence[Prediction]) -> list[str]:
    """The whole reasoning of each decision."""
    return list(reason(agent, prefix_cache, decisions))[-1]
