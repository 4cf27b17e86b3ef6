"""Reasoning labels: the sentence that the agent is trained to write about a choice."""

from functools import partial
from random import Random

import torch
from torch.nn.functional import normalize

from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.template import GIVE_UP_SENTENCE, STOP_SENTENCE, landmarks_towards, move_sentence
from evolvenav_training.data.examples import Example
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_world.env.run_map import Candidate
from evolvenav_world.evaluation.metrics import SUCCESS_RADIUS_M
from evolvenav_world.files import read_json
from evolvenav_world.views.landmarks import landmarks_in


class Labeller:
    def __init__(self, agent: Navigator, recipe: ReasoningConfig):
        self._agent, self._kind = agent, recipe.label
        self._free_form = read_json(recipe.labels_file, dict[str, str]) if recipe.labels_file else {}

    def label(self, example: Example, candidate: Candidate, candidates: list[Candidate]) -> str | None:
        """None where a file of free-form labels has none for the move."""
        building, goals = example.building, example.episode.goals
        if candidate.direction is None:
            arrived = goals and building.distance_m(candidate.viewpoint, goals) < SUCCESS_RADIUS_M
            return STOP_SENTENCE if arrived else GIVE_UP_SENTENCE
        if self._kind == "free_form":
            return self._free_form.get("_".join([building.id, *candidate.path[:2]]))
        if self._kind == "direction":
            return move_sentence(None, candidate.direction)
        in_view = partial(building.landmarks, candidate.here.viewpoint)
        landmarks = landmarks_towards(candidate, candidates, in_view)[: self._agent.config.max_landmarks]
        if self._kind == "instruction_landmark":
            landmarks = self._best_match(landmarks_in(example.episode.instruction), landmarks)
        return move_sentence(landmarks, None if self._kind == "landmarks" else candidate.direction)

    def wrong_label(self, example: Example, right: Candidate, candidates: list[Candidate], rng: Random) -> str | None:
        """The label of a move in another direction, if there is one."""
        others = [other for other in candidates if other.direction not in (right.direction, None)]
        return self.label(example, rng.choice(others), candidates) if others else None

    @torch.no_grad()
    def _best_match(self, mentioned: tuple[str, ...], seen: list[str]) -> list[str]:
        """The instruction's landmark that is nearest to one in the view, in the LLM's embedding space."""
        if not (mentioned and seen):
            return []
        table = self._agent.llm.get_input_embeddings().weight
        ours, theirs = (
            normalize(
                torch.stack([table[list(self._agent.tokenizer.encode(f" {name}"))].float().mean(0) for name in names])
            )
            for names in (mentioned, seen)
        )
        return [mentioned[int((ours @ theirs.T).amax(1).argmax())]]
