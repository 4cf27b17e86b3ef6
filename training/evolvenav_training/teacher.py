"""Turns batch numbers into exercises: draws episodes, walks them, and writes their lessons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from evolvenav_model.agent import Agent
from evolvenav_training.assignments import Assignment
from evolvenav_training.exercises import Exercise, assemble
from evolvenav_training.labels import Labeller
from evolvenav_training.lessons import (
    Lesson,
    draw_steps,
    question_lesson,
    reasoning_lessons,
    reflection_lessons,
    summary_lesson,
)
from evolvenav_training.recipe import Recipe
from evolvenav_training.rollouts import Rollout, dagger, imitate
from evolvenav_training.sources import Sources
from evolvenav_training.speaker import speak
from evolvenav_training.weights import autocast

Slot = tuple[int, int]  # an iteration, and a batch's number in the whole run


@dataclass
class Draw:
    batch: int
    assignment: Assignment
    explore: bool
    rng: Random  # its own, so that it does not matter which episodes are prepared together


class Teacher:
    """`actor` is the agent whose moves, reasoning and instructions are sampled."""

    def __init__(self, recipe: Recipe, sources: Sources, actor: Agent):
        self._recipe, self._sources, self.actor = recipe, sources, actor
        self._labeller = Labeller(actor, recipe.reasoning)
        self._sub_instructions = sources.world.sub_instructions("train") if recipe.auxiliary.question else {}

    def prepare(self, slots: Sequence[Slot]) -> list[Exercise]:
        draws = [draw for slot in slots for draw in self._draw(*slot)]
        with autocast(self._recipe, self.actor.eval()):
            self._speak([draw for draw in draws if draw.assignment.source == "spoken"])
            walked = list(zip(draws, self._walk(draws), strict=True))
            recipe = self._recipe.reasoning
            steps = [s for draw, each in walked for s in draw_steps(self.actor, self._labeller, each, recipe, draw.rng)]
            lessons = reasoning_lessons(self.actor, steps)
        lessons += [lesson for draw, rollout in walked for lesson in self._other_lessons(rollout, draw.rng)]
        batch_of = {rollout: draw.batch for draw, rollout in walked}
        batches: dict[int, tuple[list[Rollout], list[Lesson]]] = defaultdict(lambda: ([], []))
        for rollout, batch in batch_of.items():
            batches[batch][0].append(rollout)
        for lesson in lessons:
            batches[batch_of[lesson.rollout]][1].append(lesson)
        return [assemble(self.actor, *batches[number], self._recipe.heaviest_steps) for _, number in slots]

    def _draw(self, iteration: int, number: int) -> list[Draw]:
        recipe, rng = self._recipe, Random(f"{self._recipe.seed} {number}")
        share = recipe.dagger.share if iteration >= recipe.dagger.after_share * recipe.iterations else 0.0
        assignments = self._sources.batch(number, iteration, rng)
        return [Draw(number, each, rng.random() < share, Random(rng.getrandbits(64))) for each in assignments]

    def _speak(self, draws: Sequence[Draw]) -> None:
        prompts = [imitate(self.actor, draw.assignment.saying("unwritten")).prompt for draw in draws]
        for draw, text in zip(draws, speak(self.actor, prompts, [draw.rng for draw in draws]), strict=True):
            draw.assignment = draw.assignment.saying(text)

    def _walk(self, draws: Sequence[Draw]) -> list[Rollout]:
        exploring = [draw for draw in draws if draw.explore]
        sampled = iter(dagger(self.actor, [draw.assignment for draw in exploring], [draw.rng for draw in exploring]))
        return [next(sampled) if draw.explore else imitate(self.actor, draw.assignment) for draw in draws]

    def _other_lessons(self, rollout: Rollout, rng: Random) -> Iterator[Lesson]:
        yield from reflection_lessons(self.actor, self._labeller, rollout, self._recipe.reflection.step_share, rng)
        if rollout.assignment.source == "r2r" and not rollout.sampled:
            if self._recipe.auxiliary.summary:
                yield summary_lesson(self.actor, rollout)
            if sub_instructions := self._sub_instructions.get(rollout.assignment.episode.id):
                yield question_lesson(self.actor, rollout, sub_instructions, rng)
