"""Builds training batches by number: draws episodes, rolls them out, and adds their text targets."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random

from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.data.collate import TrainingBatch, collate
from evolvenav_training.data.examples import Example
from evolvenav_training.data.labels import Labeller
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.data.speaker import speak
from evolvenav_training.data.text_targets import (
    TextTarget,
    draw_steps,
    question_targets,
    reasoning_targets,
    reflection_targets,
    summary_target,
)
from evolvenav_training.recipe import Recipe
from evolvenav_training.rollouts import Rollout, Runner, dagger, run_session, teacher_forcing
from evolvenav_training.weights import autocast

BatchIndex = tuple[int, int]  # an iteration, and a batch's number in the whole run


@dataclass
class Draw:
    batch: int
    example: Example
    explore: bool
    rng: Random  # its own, so that it does not matter which episodes are prepared together


def _dagger_share(example: Example, share: float) -> float:
    """A search is mostly wrong turns, which only sampling shows. After a wrong turn, a short order means nothing."""
    if example.episode.kind in ("order", "nonsense"):
        return 0.0
    return 2 * share if example.truth and example.searches else share


def draw_batch(recipe: Recipe, mixture: DatasetMixture, iteration: int, number: int) -> list[Draw]:
    rng = Random(f"{recipe.seed} {number}")
    share = recipe.dagger.share if iteration >= recipe.dagger.after_share * recipe.iterations else 0.0
    examples = mixture.batch(number, iteration, rng)
    return [
        Draw(number, each, rng.random() < _dagger_share(each, share), Random(rng.getrandbits(64))) for each in examples
    ]


def roll_out(actor: Navigator, draws: Sequence[Draw], blind: bool, run: Runner = run_session) -> list[Rollout]:
    exploring = [draw for draw in draws if draw.explore]
    sampled = iter(dagger(actor, [draw.example for draw in exploring], [draw.rng for draw in exploring], run, blind))
    return [next(sampled) if draw.explore else teacher_forcing(actor, draw.example, draw.rng) for draw in draws]


class BatchBuilder:
    """`actor` is the agent whose moves, reasoning and instructions are sampled."""

    def __init__(self, recipe: Recipe, mixture: DatasetMixture, actor: Navigator):
        self._recipe, self._mixture, self.actor = recipe, mixture, actor
        self.labeller = Labeller(actor, recipe.reasoning)
        self._sub_instructions = mixture.world.sub_instructions("train") if recipe.auxiliary.question else {}

    def prepare(self, slots: Sequence[BatchIndex]) -> list[TrainingBatch]:
        draws = [draw for slot in slots for draw in draw_batch(self._recipe, self._mixture, *slot)]
        with autocast(self._recipe, self.actor.eval()):
            self._speak([draw for draw in draws if draw.example.source == "spoken"])
            walked = list(zip(draws, roll_out(self.actor, draws, self._recipe.dagger.blind), strict=True))
            recipe = self._recipe.reasoning
            steps = [s for draw, each in walked for s in draw_steps(self.actor, self.labeller, each, recipe, draw.rng)]
            text_targets = reasoning_targets(self.actor, steps)
        text_targets += [
            text_target for draw, rollout in walked for text_target in self._other_targets(rollout, draw.rng)
        ]
        batch_of = {rollout: draw.batch for draw, rollout in walked}
        batches: dict[int, tuple[list[Rollout], list[TextTarget]]] = defaultdict(lambda: ([], []))
        for rollout, batch in batch_of.items():
            batches[batch][0].append(rollout)
        for text_target in text_targets:
            batches[batch_of[text_target.rollout]][1].append(text_target)
        return [collate(self.actor, *batches[number], self._recipe.heaviest_steps) for _, number in slots]

    def _speak(self, draws: Sequence[Draw]) -> None:
        prompts = [teacher_forcing(self.actor, draw.example.saying("unwritten")).prompt for draw in draws]
        for draw, text in zip(draws, speak(self.actor, prompts, [draw.rng for draw in draws]), strict=True):
            draw.example = draw.example.saying(text)

    def _other_targets(self, rollout: Rollout, rng: Random) -> Iterator[TextTarget]:
        yield from reflection_targets(self.actor, self.labeller, rollout, self._recipe.reflection.step_share, rng)
        if rollout.example.source == "r2r" and not rollout.sampled:
            if self._recipe.auxiliary.summary:
                yield summary_target(self.actor, rollout)
            if sub_instructions := self._sub_instructions.get(rollout.example.episode.id):
                yield from question_targets(self.actor, rollout, sub_instructions, rng)
