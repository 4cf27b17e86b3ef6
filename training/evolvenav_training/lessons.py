"""The texts that a batch of rollouts is taught: reasoning, the agent's own or the template's, and reflection."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from evolvenav_model.agent import Agent
from evolvenav_model.context import Context
from evolvenav_model.pilot import decide, most_likely, reason
from evolvenav_model.segments import Segment
from evolvenav_model.template import VERDICTS, read_sentence
from evolvenav_training.labels import reasoning_label, wrong_label
from evolvenav_training.recipe import Reasoning
from evolvenav_training.rollouts import Rollout


class Lesson(NamedTuple):
    """The last tokens of `segment` should predict `words`, one each."""

    rollout: Rollout
    segment: Segment
    words: list[int]
    self_enriched: bool = False


class Step(NamedTuple):
    rollout: Rollout
    number: int

    def label(self, agent: Agent) -> str:
        candidates = self.rollout.prompt.walk.offered[self.number]
        return reasoning_label(self.rollout.targets[self.number], candidates, agent.config.max_landmarks)


def _draw_steps(rollouts: Sequence[Rollout], share: float, rng: random.Random) -> list[Step]:
    return [Step(rollout, i) for rollout in rollouts for i in range(len(rollout.targets)) if rng.random() < share]


def reasoning_lessons(agent: Agent, rollouts: Sequence[Rollout], recipe: Reasoning, rng: random.Random) -> list[Lesson]:
    steps = _draw_steps(rollouts, recipe.step_share, rng)
    tried = [row for row in range(len(steps)) if rng.random() < recipe.self_enriched_share]
    own_texts = dict(zip(tried, _own_reasoning(agent, [steps[row] for row in tried]), strict=True))
    lessons = []
    for row, step in enumerate(steps):
        label, own = step.label(agent), own_texts.get(row, "")
        enriched = fit_to_teach(own, label) and agent.can_write(agent.text.encode(own))
        words = agent.text.encode(own if enriched else label)
        segment = step.rollout.prompt.reasoning(step.number, step.rollout.targets[step.number], words)
        lessons.append(Lesson(step.rollout, segment, [*words, agent.text.end], enriched))
    return lessons


def fit_to_teach(own: str, label: str) -> bool:
    """A small model sometimes names a landmark twice, and would do so more if it were taught its own slips."""
    landmarks, _ = read_sentence(own)
    return 5 < len(own) < 2 * len(label) and len(set(landmarks)) == len(landmarks)


def _own_reasoning(agent: Agent, steps: Sequence[Step]) -> list[str]:
    """What the agent says at each step, or nothing where its action is not the expert's."""
    if not steps:
        return []
    context = Context(agent, len(steps))
    decisions = decide(agent, context, [(step.rollout.prompt, step.number) for step in steps], most_likely)
    *_, texts = [""] * len(steps), *reason(agent, context, decisions)
    right = [d.chosen is step.rollout.targets[step.number] for d, step in zip(decisions, steps, strict=True)]
    return [text if is_right else "" for text, is_right in zip(texts, right, strict=True)]


def reflection_lessons(agent: Agent, rollouts: Sequence[Rollout], share: float, rng: random.Random) -> list[Lesson]:
    lessons = []
    for step in _draw_steps(rollouts, share, rng):
        prompt, target = step.rollout.prompt, step.rollout.targets[step.number]
        if wrong := wrong_label(target, prompt.walk.offered[step.number], agent.config.max_landmarks, rng):
            place, outputs = rng.randrange(2), [wrong]
            outputs.insert(place, step.label(agent))
            words = list(agent.text.encode(VERDICTS[place]))
            lessons.append(Lesson(step.rollout, prompt.reflection(step.number, outputs, words[:-1]), words))
    return lessons
