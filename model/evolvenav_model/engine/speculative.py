"""Drafts for speculative decoding of the reasoning. A draft only saves time: the LLM verifies every token."""

from collections.abc import Iterator
from contextlib import suppress

from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.prompting.pointers import POINTERS, same_thing
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_model.prompting.template import GIVE_UP_SENTENCE, move_sentence, stop_sentence
from evolvenav_world.env.geometry import DIRECTIONS
from evolvenav_world.env.run_map import Candidate
from evolvenav_world.errors import NotFoundError
from evolvenav_world.views.landmarks import ROOMS, THINGS

NAMES = sorted(ROOMS + THINGS, key=len)


class DraftProposer:
    def __init__(self, agent: Navigator, prompt: Prompt, chosen: Candidate, arrived: bool):
        self._tokenizer, self._prompt, self._count = agent.tokenizer, prompt, agent.config.max_landmarks
        self._direction, self._stops = prompt.names.direction(chosen), (prompt.stop_sentence, GIVE_UP_SENTENCE)
        self._seen: list[str] = []
        with suppress(NotFoundError):  # an agent that sees images may have no words to draft from
            self._seen = prompt.names.landmarks(chosen)
        self._arrived = arrived if prompt.search else None
        if search := prompt.search:
            matched = search.phrases_seen(chosen) if arrived or not chosen.is_stop else range(len(search.phrases))
            others = [name for name in self._seen if not any(same_thing(name, search.names[n]) for n in matched)]
            self._seen = [POINTERS[number] for number in matched] + others
            if chosen.is_stop:
                self._seen, self._count = sorted(self._seen[: len(matched)]), len(matched)

    def rest(self, written: list[int]) -> list[int]:
        """What would complete the template, or nothing once the text has left it."""
        text = self._tokenizer.decode(written)
        for sentence in self._sentences(text):
            if (
                sentence.startswith(text)
                and (token_ids := self._prompt.answer_ids(sentence))[: len(written)] == written
            ):
                return token_ids[len(written) :]
        return []

    def _sentences(self, text: str) -> Iterator[str]:
        """The likeliest first. Without a cue, an agent may well describe another choice than the one that it made."""
        if self._direction is None:
            if self._arrived is not None:
                yield from (stop_sentence(self._arrived, names) for names in (self._landmarks(text), ()))
            yield from self._stops
        for landmarks in (self._landmarks(text), None):
            for direction in (self._direction or "front", *DIRECTIONS, None):
                yield move_sentence(landmarks, direction)
        yield from self._stops

    def _landmarks(self, text: str) -> list[str]:
        listed, closed, _ = text.partition("[")[2].partition("]")
        *said, begun = (name.lstrip() for name in listed.split(","))
        if closed:
            return [*said, begun]
        unsaid = [name for name in self._seen if name not in said]
        said.append(next((name for name in (*unsaid, *NAMES) if name.startswith(begun)), begun))
        return [*said, *[name for name in unsaid if name != said[-1]][: max(self._count - len(said), 0)]]
