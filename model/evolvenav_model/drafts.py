"""Guesses at the rest of a step's reasoning. A guess only saves time: the LLM checks every token of it."""

from collections.abc import Sequence
from contextlib import suppress

from evolvenav_model.agent import Agent
from evolvenav_model.template import GIVE_UP_SENTENCE, STOP_SENTENCE, landmarks_towards, move_sentence
from evolvenav_world.errors import NotFoundError
from evolvenav_world.walk import Candidate


class Drafter:
    def __init__(self, agent: Agent, chosen: Candidate, candidates: Sequence[Candidate]):
        self._text, self._count, self._direction = agent.text, agent.config.max_landmarks, chosen.direction
        self._seen: list[str] = []
        with suppress(NotFoundError):  # an agent that sees images may have no words to draft from
            self._seen = landmarks_towards(chosen, candidates)

    def rest(self, written: list[int]) -> list[int]:
        """What would complete the template, or nothing once the text has left it."""
        for sentence in self._sentences(self._text.decode(written)):
            words = list(self._text.encode(sentence))
            if words[: len(written)] == written:
                return words[len(written) :]
        return []

    def _sentences(self, text: str) -> list[str]:
        if self._direction is None:
            return [STOP_SENTENCE, GIVE_UP_SENTENCE]
        listed, closed, _ = text.partition("[")[2].partition("]")
        *said, begun = (name.lstrip() for name in listed.split(","))
        unsaid = [name for name in self._seen if name not in said]
        said.append(begun if closed else next((name for name in unsaid if name.startswith(begun)), begun))
        more = [] if closed else [name for name in unsaid if name != said[-1]][: max(self._count - len(said), 0)]
        return [move_sentence([*filter(None, said), *more], self._direction)]
