"""Reasoning labels: the sentence that the agent is trained to write about a choice."""

from random import Random

import torch
from torch.nn.functional import normalize

from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.evidence import Search
from evolvenav_model.prompting.move_names import MoveNames
from evolvenav_model.prompting.pointers import POINTERS, same_thing
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_model.prompting.template import move_sentence, stop_sentence
from evolvenav_training.data.examples import Example
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_world.env.run_map import Candidate
from evolvenav_world.files import read_json
from evolvenav_world.views.landmarks import landmarks_in


def read_free_form(recipe: ReasoningConfig) -> dict[str, str]:
    return read_json(recipe.labels_file, dict[str, str]) if recipe.labels_file else {}


class Labeller:
    def __init__(self, agent: Navigator, recipe: ReasoningConfig):
        self._agent, self._kind = agent, recipe.label
        self._free_form = read_free_form(recipe)

    def label(self, example: Example, prompt: Prompt, candidate: Candidate) -> str | None:
        """None where a file of free-form labels has none for the move."""
        building, search = example.building, prompt.search
        if not (direction := prompt.names.direction(candidate)):
            arrived = example.is_right(candidate.viewpoint)
            names = names_at_stop(example, search, candidate, arrived) if search else ()
            return prompt.stop_sentence if arrived and not names else stop_sentence(arrived, names)
        if self._kind == "free_form":
            return self._free_form.get("_".join([building.id, *candidate.path[:2]]))
        if self._kind == "direction":
            return move_sentence(None, direction)
        landmarks = prompt.names.landmarks(
            candidate, lambda at, view: building.landmarks(at.viewpoint, view), prompt.rng
        )
        if search:
            landmarks = names_towards(example, search, candidate, landmarks)
        landmarks = landmarks[: self._agent.config.max_landmarks]
        if self._kind == "instruction_landmark":
            landmarks = self._best_match(landmarks_in(example.episode.instruction), landmarks)
        return move_sentence(landmarks, None if self._kind == "landmarks" else direction)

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


def wrong_move(right: Candidate, names: MoveNames, rng: Random) -> Candidate | None:
    """A move in another direction, if there is one."""
    ruled_out = names.direction(right), None
    others = [other for other in names.map.offered[right.step] if names.direction(other) not in ruled_out]
    return rng.choice(others) if others else None


def names_at_stop(example: Example, search: Search, stop: Candidate, arrived: bool) -> list[str]:
    """Pointers to the goal's phrases, or the landmark that meets a need."""
    if not (truth := example.truth):
        return [POINTERS[number] for number in sorted(search.phrases_seen(stop)[:2] if arrived else ())]
    named = [POINTERS[number] for number, name in enumerate(search.names) if truth.referents[name].is_goal]
    return [truth.found] if truth.found else named


def names_towards(example: Example, search: Search, move: Candidate, tags: list[str]) -> list[str]:
    """Pointers to the phrases that match that way, then the tags. Where the truth is known, only true ones."""
    numbers = search.phrases_seen(move)
    if truth := example.truth:
        here, view = move.here.viewpoint, move.departure_view
        views = [view, *(12 + (view + turn) % 12 for turn in (-1, 1))]
        true = [name for each in views for name in truth.home.building.landmarks(here, each)]
        numbers = [n for n in numbers if truth.shows(search.names[n], here, move.here.link(move.path[1]).heading_rad)]
        tags = [name for name in tags if name in true] or true[: not numbers]
    named: dict[str, str] = {}
    for key, name in [*((POINTERS[n], search.names[n]) for n in numbers[:2]), *zip(tags, tags, strict=True)]:
        if not any(same_thing(name, other) for other in named.values()):
            named[key] = name
    return list(named)
