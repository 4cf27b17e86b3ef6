"""The text targets of a rollout: reasoning, reflection, and the auxiliary tasks."""

from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import Literal, NamedTuple

from evolvenav_model.engine.prefix_cache import PrefixCache
from evolvenav_model.engine.session import MAX_REASONING_TOKENS, decide, decode, most_likely
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.segments import Segment
from evolvenav_model.prompting.template import VERDICTS, gives_up, read_sentence
from evolvenav_training.data.labels import Labeller, wrong_move
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_training.rollouts import Rollout
from evolvenav_world.env.run_map import Candidate

TextTask = Literal["reasoning", "reflection", "summary", "question"]
CACHE_BYTES = 2**31  # for the steps whose reasoning is generated together


class TextTarget(NamedTuple):
    """The last tokens of `segment` should predict `token_ids`, one each."""

    subject: TextTask
    rollout: Rollout
    segment: Segment
    token_ids: list[int]
    self_enriched: bool = False


class ReasoningStep(NamedTuple):
    """A choice to be explained."""

    rollout: Rollout
    number: int
    candidate: Candidate
    label: str
    try_own: bool


class ReflectionPair(NamedTuple):
    outputs: list[tuple[Candidate, str]]
    right: int


def draw_steps(
    agent: Navigator, labeller: Labeller, rollout: Rollout, recipe: ReasoningConfig, rng: Random
) -> Iterator[ReasoningStep]:
    """Some of the expert's choices and, where the reasoning is shown the choice, some stops that may be mistakes."""
    for number, target in enumerate(rollout.targets):
        candidates = rollout.prompt.map.offered[number]
        chosen = [target] if rng.random() < recipe.step_share else []
        in_doubt = number in rollout.tempted or (target.is_stop and not rollout.example.episode.goals)
        if agent.config.search:  # its confidence decides the claim, and the text has only to put that in words
            in_doubt = target.is_stop
        if agent.config.cue and rng.random() < recipe.doubt_share * (1.0 if in_doubt else 0.04):
            chosen.append(candidates[0])
        for candidate in dict.fromkeys(chosen):
            if label := labeller.label(rollout.example, rollout.prompt, candidate):
                try_own = candidate is target and rng.random() < recipe.self_enriched_share
                yield ReasoningStep(rollout, number, candidate, label, try_own)


def reasoning_targets(agent: Navigator, steps: Sequence[ReasoningStep]) -> list[TextTarget]:
    tried = [step for step in steps if step.try_own]
    own_texts = (text for group in _groups(agent, tried) for text in _own_reasoning(agent, group))
    text_targets = []
    for rollout, number, candidate, label, try_own in steps:
        own = next(own_texts) if try_own else ""
        enriched = can_enrich(agent, own, label)
        token_ids = rollout.prompt.answer_ids(own if enriched else label)
        segment = rollout.prompt.reasoning(number, candidate, token_ids, rollout.example.is_right(candidate.viewpoint))
        text_targets.append(TextTarget("reasoning", rollout, segment, [*token_ids, agent.tokenizer.end], enriched))
    return text_targets


def _groups(agent: Navigator, steps: Sequence[ReasoningStep]) -> Iterator[Sequence[ReasoningStep]]:
    if steps:
        tokens = max(step.rollout.prompt.decision(step.number).next_position for step in steps) + MAX_REASONING_TOKENS
        token_bytes = 2 * agent.llm.config.num_hidden_layers * agent.llm.config.hidden_size * 2
        size = max(1, CACHE_BYTES // (tokens * token_bytes))
        yield from (steps[first : first + size] for first in range(0, len(steps), size))


def can_enrich(agent: Navigator, own: str, label: str) -> bool:
    return is_usable_label(own, label) and agent.can_write(agent.tokenizer.encode(own))


def is_usable_label(own: str, label: str) -> bool:
    """Rejects self-written labels that repeat a landmark or misreport arrival: training would reinforce both."""
    landmarks, _ = read_sentence(own)
    wrong_ending = gives_up(own) != gives_up(label)
    return 5 < len(own) < 2 * len(label) and len(set(landmarks)) == len(landmarks) and not wrong_ending


def _own_reasoning(agent: Navigator, steps: Sequence[ReasoningStep]) -> list[str]:
    """What the agent says at each step, or nothing where its action is not the expert's."""
    prefix_cache = PrefixCache(agent.read)
    decisions = decide(agent, prefix_cache, [(step.rollout.prompt, step.number) for step in steps], most_likely)
    *_, texts = decode(agent, prefix_cache, decisions)
    said = zip(steps, decisions, texts, strict=True)
    return [text if decision.chosen is step.candidate else "" for step, decision, text in said]


def reflection_targets(
    agent: Navigator, labeller: Labeller, rollout: Rollout, share: float, rng: Random
) -> Iterator[TextTarget]:
    for number, target in enumerate(rollout.targets):
        if rng.random() < share and (pair := draw_pair(labeller, rollout, target, rng)):
            yield reflection_target(agent, rollout, number, pair)


def draw_pair(labeller: Labeller, rollout: Rollout, target: Candidate, rng: Random) -> ReflectionPair | None:
    """The target's label and a wrong move's, in a random order."""
    label = partial(labeller.label, rollout.example, rollout.prompt)
    if not (right := label(target)) or not (other := wrong_move(target, rollout.prompt.names, rng)):
        return None
    if not (wrong := label(other)):
        return None
    place, outputs = rng.randrange(2), [(other, wrong)]
    outputs.insert(place, (target, right))
    return ReflectionPair(outputs, place)


def reflection_target(agent: Navigator, rollout: Rollout, number: int, pair: ReflectionPair) -> TextTarget:
    token_ids = rollout.prompt.answer_ids(VERDICTS[pair.right])
    return TextTarget("reflection", rollout, rollout.prompt.reflection(number, pair.outputs, token_ids[:-1]), token_ids)


def summary_target(agent: Navigator, rollout: Rollout) -> TextTarget:
    token_ids = rollout.prompt.answer_ids(rollout.prompt.spell(rollout.example.episode.instruction))
    return TextTarget("summary", rollout, rollout.prompt.summary(token_ids), [*token_ids, agent.tokenizer.end])


def question_target(agent: Navigator, rollout: Rollout, sub_instructions: Sequence[str], rng: Random) -> TextTarget:
    move = rng.randrange(min(len(sub_instructions), len(rollout.targets)))
    return _question_about(agent, rollout, move, sub_instructions[move])


def question_targets(
    agent: Navigator, rollout: Rollout, sub_instructions: Sequence[str], rng: Random
) -> list[TextTarget]:
    """The paper's network is asked about every move, and the others about one."""
    if not agent.config.navillm:
        return [question_target(agent, rollout, sub_instructions, rng)]
    moves = zip(rollout.targets, sub_instructions, strict=False)
    return [_question_about(agent, rollout, move.step, text) for move, text in moves if not move.is_stop]


def _question_about(agent: Navigator, rollout: Rollout, move: int, sub_instruction: str) -> TextTarget:
    token_ids = rollout.prompt.answer_ids(rollout.prompt.spell(sub_instruction))
    return TextTarget("question", rollout, rollout.prompt.question(move, token_ids), [*token_ids, agent.tokenizer.end])
