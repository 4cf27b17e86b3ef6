"""The reader's training texts, drawn from the model-written templates, with their labels."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from random import Random
from typing import NamedTuple

from evolvenav_training.data.augment import mistyped
from evolvenav_training.data.mixture import training_house
from evolvenav_training.data.searches import true_home
from evolvenav_training.reader import wordings
from evolvenav_training.reader.wordings import ASIDES, DESCRIPTIONS, FOLLOW_UPS, QUESTIONS, THEN, WORDINGS
from evolvenav_world.instructions import requests
from evolvenav_world.instructions.free import NAMED
from evolvenav_world.instructions.grammar import say, sentence
from evolvenav_world.instructions.home import Home
from evolvenav_world.instructions.names import MOODS, OTHER_NAMES, WISHES
from evolvenav_world.instructions.needs import NEEDS
from evolvenav_world.instructions.orders import ORDERS
from evolvenav_world.instructions.relations import relation
from evolvenav_world.instructions.targets import Namer
from evolvenav_world.instructions.vocabulary import (
    COLOURS,
    ERRANDS,
    LOOKS,
    OBJECTS,
    OTHER_ROOMS,
    RARE_OBJECTS,
    SMALL_TALK,
)
from evolvenav_world.views.landmarks import HOME_ROOMS, ROOMS, THINGS

HOUSES, TYPO_SHARE = 5, 0.12
DRAWS = {"find": 9000, "route": 2200, "other": 900, "further": 500, "back_to": 300, "stay": 400, "nonsense": 600}
DRAWS_PER_ORDER, DRAWS_PER_NEED_PATTERN, DRAWS_PER_WISH = 220, 4, 40
_NAMES = [*THINGS, *THINGS, *RARE_OBJECTS, *chain(*OBJECTS.values())]
_ASKING = (*requests.PLAINLY, *requests.ASKING, *ERRANDS, *WORDINGS["find"], *WORDINGS["find"], *["(the |){}"] * 30)


class LabelledText(NamedTuple):
    text: str
    intent: str
    kept: frozenset[int]  # the characters that describe the goal
    need: str = ""  # what meets it


class TextWriter:
    """Its texts have square brackets around the words that describe the goal."""

    def __init__(self, homes: Sequence[Home], rng: Random):
        self._homes, self._rng = homes, rng

    def marked(self, intent: str) -> str:
        rng, side = self._rng, intent.removeprefix("door_")
        own = WORDINGS.get(intent) or [each.replace("SIDE", side) for each in WORDINGS[intent.replace(side, "SIDE")]]
        if intent == "find":
            return self._request()
        if intent == "route" and rng.random() < 0.7:
            return self._route()
        if intent == "nonsense" and rng.random() < 0.4:
            return requests.no_instruction(rng)
        return self._say((*own, *own, *ORDERS.get(intent, ()), *FOLLOW_UPS.get(intent, ())), f"[{self._description()}]")

    def need(self, landmark: str) -> Iterator[str]:
        rng = self._rng
        yield from (say(rng, pattern) for pattern in NEEDS[landmark] * DRAWS_PER_NEED_PATTERN)
        for _ in range(DRAWS_PER_WISH * (landmark in WISHES)):
            yield say(rng, requests.WISHING, say(rng, WISHES[landmark]))
        yield from (say(rng, MOODS[landmark]) for _ in range(DRAWS_PER_WISH // 3 * (landmark in MOODS)))

    def in_conversation(self, text: str) -> str:
        rng = self._rng
        if rng.random() < 0.1:
            text = f"{self._say(ASIDES['before'])}{say(rng, '(,|.|!|, so)')} {text}"
        if rng.random() < 0.25:
            text = say(rng, rng.choice((requests.PLEASANTRIES, SMALL_TALK, THEN)), text)
        return text

    def _request(self) -> str:
        rng, form = self._rng, self._rng.random()
        if form < 0.12:
            head, other = (rng.choice((self._room, self._room, self._thing, lambda: "room"))() for _ in range(2))
            named = {"head": head, "other": other, "detail": f"{self._look()} {self._thing()}", "look": self._look()}
            text = self._say([question.format(**named) for question in QUESTIONS])
        else:
            text = self._say(FOLLOW_UPS["find"] if form < 0.2 else _ASKING, f"[{self._description()}]")
        if (form := rng.random()) < 0.18:
            return f"{text}{'' if text[-1] in '?!.' else say(rng, '(,|.|.)')} {self._say(ASIDES['after'])}"
        if form < 0.23:
            return say(rng, rng.choice((requests.LEAVING, requests.REFUSING)), self._room(), text)
        if form < 0.28:  # a need that only gives the reason
            return f"{say(rng, rng.choice(list(NEEDS.values())))}{say(rng, '(,|.|, so)')} {text}"
        return text

    def _description(self) -> str:
        rng, form = self._rng, self._rng.random()
        if form < 0.35:
            return self._room() if form < 0.12 else self._thing()
        if form < 0.6:
            names = {"thing": self._thing(), "thing2": self._thing(), "room": self._room(), "room2": self._room()}
            looks = {"look": self._look(), "part": wordings.PARTS, "material": wordings.MATERIALS, "colour": "COLOUR"}
            return self._say(rng.choice(DESCRIPTIONS).format(**names, **looks))
        namer = Namer(rng.choice(self._homes), rng)
        target = form < 0.75 and relation(namer, rng.choice(namer.home.viewpoints))
        return (target or getattr(namer, rng.choice(NAMED))()).text

    def _route(self) -> str:
        namer, rng = Namer(self._rng.choice(self._homes), self._rng), self._rng
        namer.survey_things()
        episode = namer.route(rng, rng.choice((3, 3, 4, 4, 5, 6)), rng.uniform(0.2, 0.6), turns=True)
        return episode.instruction if episode and len(episode.instruction) > 45 else self._route()

    def _room(self) -> str:
        return self._named(self._rng.choice((*HOME_ROOMS * 6, *ROOMS, *OTHER_ROOMS)))

    def _thing(self) -> str:
        return self._named(self._rng.choice(_NAMES))

    def _named(self, name: str) -> str:
        return say(self._rng, OTHER_NAMES[name]) if name in OTHER_NAMES and self._rng.random() < 0.4 else name

    def _look(self) -> str:
        return self._rng.choice(self._rng.choice((COLOURS, COLOURS, LOOKS)))

    def _say(self, patterns: str | Sequence[str], *fillers: str) -> str:
        """Also fills in the words that patterns have in capitals."""
        rng = self._rng
        fill = {
            "ROOM": self._room, "THING": self._thing, "COLOUR": lambda: rng.choice(COLOURS),
            "PEOPLE": lambda: wordings.PEOPLE, "COUNTRY": lambda: wordings.COUNTRIES, "TOPIC": lambda: wordings.TOPICS,
        }  # fmt: skip
        return say(rng, re.sub("|".join(fill), lambda word: fill[word[0]](), say(rng, patterns, *fillers)))


def _labelled(marked: str, intent: str, rng: Random, need: str = "") -> LabelledText:
    marked = " ".join((sentence(marked) if rng.random() < 0.6 else marked).lower().split())
    text, kept = "", set[int]()
    sloppy = rng.random() < TYPO_SHARE
    for number, part in enumerate(re.split(r"[\[\]]", marked)):
        part = re.sub(r"\w+", lambda word: mistyped(word[0], rng), part) if sloppy else part
        kept.update(range(len(text), len(text) + len(part) * (number % 2)))
        text += part
    return LabelledText(text, intent, frozenset(kept), need)


def labelled_texts(rng: Random) -> list[LabelledText]:
    writer = TextWriter([true_home(training_house(number)) for number in range(HOUSES)], rng)
    draws = dict.fromkeys([*ORDERS, "back_to_start"], DRAWS_PER_ORDER) | DRAWS
    marked = [(writer.marked(intent), intent, "") for intent, count in draws.items() for _ in range(count)]
    marked += [(text, "need", landmark) for landmark in NEEDS for text in writer.need(landmark)]
    return [
        _labelled(text if intent == "nonsense" else writer.in_conversation(text), intent, rng, need)
        for text, intent, need in marked
    ]
