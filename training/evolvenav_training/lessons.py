"""The texts that a rollout is taught: reasoning, reflection, and the auxiliary tasks."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal, NamedTuple

from evolvenav_model.agent import Agent
from evolvenav_model.context import Context
from evolvenav_model.pilot import MAX_REASONING_TOKENS, decide, explain, most_likely
from evolvenav_model.segments import Segment
from evolvenav_model.template import GIVE_UP_SENTENCE, STOP_SENTENCE, VERDICTS, read_sentence
from evolvenav_training.labels import Labeller
from evolvenav_training.recipe import Reasoning
from evolvenav_training.rollouts import Rollout
from evolvenav_world.walk import Candidate

Subject = Literal["reasoning", "reflection", "summary", "question"]
CACHE_BYTES = 2**31  # for the steps whose reasoning is generated together


class Lesson(NamedTuple):
    """The last tokens of `segment` should predict `words`, one each."""

    subject: Subject
    rollout: Rollout
    segment: Segment
    words: list[int]
    self_enriched: bool = False


class Step(NamedTuple):
    """A choice to be explained."""

    rollout: Rollout
    number: int
    candidate: Candidate
    label: str
    try_own: bool


def draw_steps(agent: Agent, labeller: Labeller, rollout: Rollout, recipe: Reasoning, rng: Random) -> Iterator[Step]:
    """Some of the expert's choices and, where the reasoning is shown the choice, some stops that may be mistakes."""
    for number, target in enumerate(rollout.targets):
        candidates = rollout.prompt.walk.offered[number]
        chosen = [target] if rng.random() < recipe.step_share else []
        in_doubt = number in rollout.tempted or (target.is_stop and not rollout.assignment.episode.goals)
        if agent.config.cue and rng.random() < recipe.doubt_share * (1.0 if in_doubt else 0.04):
            chosen.append(candidates[0])
        for candidate in dict.fromkeys(chosen):
            if label := labeller.label(rollout.assignment, candidate, candidates):
                try_own = candidate is target and rng.random() < recipe.self_enriched_share
                yield Step(rollout, number, candidate, label, try_own)


def reasoning_lessons(agent: Agent, steps: Sequence[Step]) -> list[Lesson]:
    tried = [step for step in steps if step.try_own]
    own_texts = (text for group in _groups(agent, tried) for text in _own_reasoning(agent, group))
    lessons = []
    for rollout, number, candidate, label, try_own in steps:
        own = next(own_texts) if try_own else ""
        enriched = fit_to_teach(own, label) and agent.can_write(agent.text.encode(own))
        words = agent.text.encode(own if enriched else label)
        segment = rollout.prompt.reasoning(number, candidate, words)
        lessons.append(Lesson("reasoning", rollout, segment, [*words, agent.text.end], enriched))
    return lessons


def _groups(agent: Agent, steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    if steps:
        tokens = max(step.rollout.prompt.decision(step.number).next_position for step in steps) + MAX_REASONING_TOKENS
        token_bytes = 2 * agent.llm.config.num_hidden_layers * agent.llm.config.hidden_size * 2
        size = max(1, CACHE_BYTES // (tokens * token_bytes))
        yield from (steps[first : first + size] for first in range(0, len(steps), size))


def fit_to_teach(own: str, label: str) -> bool:
    """Taught its own slips, a small model would name landmarks twice, and claim arrivals, all the more."""
    landmarks, _ = read_sentence(own)
    wrong_ending = {own, label} == {STOP_SENTENCE, GIVE_UP_SENTENCE}
    return 5 < len(own) < 2 * len(label) and len(set(landmarks)) == len(landmarks) and not wrong_ending


def _own_reasoning(agent: Agent, steps: Sequence[Step]) -> list[str]:
    """What the agent says at each step, or nothing where its action is not the expert's."""
    context = Context(agent.read)
    decisions = decide(agent, context, [(step.rollout.prompt, step.number) for step in steps], most_likely)
    said = zip(steps, decisions, explain(agent, context, decisions), strict=True)
    return [text if decision.chosen is step.candidate else "" for step, decision, text in said]


def reflection_lessons(
    agent: Agent, labeller: Labeller, rollout: Rollout, share: float, rng: Random
) -> Iterator[Lesson]:
    for number, target in enumerate(rollout.targets):
        if rng.random() >= share:
            continue
        choice = (rollout.assignment, target, rollout.prompt.walk.offered[number])
        if (right := labeller.label(*choice)) and (wrong := labeller.wrong_label(*choice, rng)):
            place, outputs = rng.randrange(2), [wrong]
            outputs.insert(place, right)
            words = list(agent.text.encode(VERDICTS[place]))
            yield Lesson("reflection", rollout, rollout.prompt.reflection(number, outputs, words[:-1]), words)


def summary_lesson(agent: Agent, rollout: Rollout) -> Lesson:
    words = agent.text.encode(rollout.prompt.spell(rollout.assignment.episode.instruction))
    return Lesson("summary", rollout, rollout.prompt.summary(words), [*words, agent.text.end])


def question_lesson(agent: Agent, rollout: Rollout, sub_instructions: Sequence[str], rng: Random) -> Lesson:
    move = rng.randrange(min(len(sub_instructions), len(rollout.targets)))
    words = agent.text.encode(rollout.prompt.spell(sub_instructions[move]))
    return Lesson("question", rollout, rollout.prompt.question(move, words), [*words, agent.text.end])
