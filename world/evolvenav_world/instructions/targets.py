"""Goals as people name them, and what each of their phrases truly refers to."""

from dataclasses import dataclass, replace
from functools import cached_property
from random import Random
from typing import Literal, NamedTuple

from evolvenav_world.instructions.grammar import say
from evolvenav_world.instructions.home import Goal, Home
from evolvenav_world.instructions.names import OTHER_NAMES
from evolvenav_world.instructions.vocabulary import COLOURS, LOOKS, OBJECTS, OTHER_ROOMS, RARE_OBJECTS, SURFACES
from evolvenav_world.instructions.writer import Writer
from evolvenav_world.views.landmarks import HOME_ROOMS, ROOMS, THINGS

NOWHERE = Goal((), ())
WITH = "{} (with|with|with|that has|which has) (the|the|a) {}"
UNSURE = {"window", "doorway", "curtains", "pillows", "books", "oven", "lounge", "vanity", "tree", "fence", "lobby"}


@dataclass(frozen=True)
class Referent:
    """A `hint` is a word such as "hungry", which may look a little like the goal."""

    kind: Literal["room", "rare room", "thing", "look", "surface", "hint", "nothing"]
    things: tuple[int, ...] = ()
    rooms: tuple[int, ...] = ()
    rivals: tuple[int, ...] = ()  # things, or for a surface rooms, that fit but for a word
    is_goal: bool = False


class Target(NamedTuple):
    text: str  # without an article
    goal: Goal


class Namer(Writer):
    """Writes for one episode, and records what each name that it uses refers to."""

    def __init__(self, home: Home, rng: Random):
        labels = {viewpoint: home.label(room) for viewpoint, room in home.room_of.items()}
        super().__init__(home.building, labels, {})
        self.home, self.rng = home, rng
        self.mentions: dict[str, Referent] = {}

    @cached_property
    def areas(self) -> dict[str, list[str]]:
        return {viewpoint: list(self.home.in_room[room]) for viewpoint, room in self.home.room_of.items()}

    def survey_things(self) -> None:
        """Routes need this, to end by a thing."""
        words = sorted({self.home.word(thing) for thing in self.home.things} - {"light"})
        self.things = {word: self.home.beside(self.home.things_called(word)).best for word in words}

    def name(self, rng: Random, landmark: str) -> str:
        return self.mention(self._synonym(landmark), self.referent_of(landmark))

    def _synonym(self, landmark: str) -> str:
        return say(self.rng, OTHER_NAMES[landmark]) if landmark in OTHER_NAMES and self.rng.random() < 0.4 else landmark

    def decor(self, rng: Random) -> str:
        return ""  # a look that is named must be true

    def referent_of(self, landmark: str) -> Referent:
        if landmark in ROOMS:
            return Referent("room", rooms=self.home.rooms_called(landmark))
        return Referent("thing", self.home.things_called(landmark))

    def mention(self, text: str, referent: Referent) -> str:
        self.mentions[text] = referent
        return text

    def mark_goal(self) -> None:
        """The names so far are those of the goal."""
        self.mentions = {text: replace(referent, is_goal=True) for text, referent in self.mentions.items()}

    def room_name(self, room: int) -> str:
        return self.name(self.rng, self.home.label(room))

    def any_room(self) -> int:
        rooms = list(self.home.in_room)
        return self.rng.choices(rooms, [0.3 if self.home.label(room) == "hallway" else 1 for room in rooms])[0]

    def any_thing(self, room: int | None = None) -> int:
        """People name the rarer things."""
        home = self.home
        things = [thing for thing in home.things if room in (None, home.room_holding(thing))] or home.things
        return self.rng.choices(things, [len(home.things_called(home.word(each))) ** -1.3 for each in things])[0]

    def alike(self, thing: int) -> tuple[int, ...]:
        """Those of its kind in its room."""
        home = self.home
        same = home.things_called(home.word(thing))
        return tuple(each for each in same if home.room_holding(each) == home.room_holding(thing))

    def _new_word(self, label: str) -> str:
        rng = self.rng
        made_up = "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))
        lists = [
            OBJECTS.get(label, OBJECTS["hallway"]),
            OBJECTS["any"],
            RARE_OBJECTS,
            (made_up,),
            self._lacking(THINGS),
        ]
        return rng.choice(rng.choices(lists, (5, 1.5, 1.5, 0.7, 1.5))[0])

    def _lacking(self, landmarks: tuple[str, ...]) -> list[str]:
        home = self.home
        return [
            each for each in landmarks if not (home.rooms_called(each) or home.things_called(each) or each in UNSURE)
        ]

    def _look(self) -> str:
        rng = self.rng
        return rng.choices(
            [rng.choice(COLOURS), rng.choice(LOOKS), say(rng, "{} {}", *map(rng.choice, (COLOURS, LOOKS)))], (7, 2, 1)
        )[0]

    def _placed(self, text: str, things: tuple[int, ...], room: int, room_share: float) -> Target:
        """The thing itself, the room that has it, or the thing in that kind of room."""
        home, form = self.home, self.rng.random()
        if form > room_share + 0.15:
            return Target(text, home.beside(things))
        if form < room_share and self.rng.random() < 0.25:
            return Target(say(self.rng, WITH, "room", text), home.inside(map(home.room_holding, things)))
        there = [thing for thing in things if home.label(home.room_holding(thing)) == home.label(room)]
        if form < room_share:
            return Target(say(self.rng, WITH, self.room_name(room), text), home.inside(map(home.room_holding, there)))
        return Target(f"{text} in the {self.room_name(room)}", home.beside(there))

    def room(self) -> Target:
        home, rng, room = self.home, self.rng, self.any_room()
        if rng.random() < 0.12:
            name = rng.choice([*OTHER_ROOMS, *self._lacking(ROOMS) * 2])
            return Target(self.mention(name, Referent("rare room", rooms=(room,))), home.inside([room]))
        rooms, text = home.rooms_called(home.label(room)), self.room_name(room)
        if self.upstairs and rng.random() < 0.4:
            floor_m = home.visibility.rooms[room].floor_m
            word, level = ("upstairs", "(top|upper|second)") if floor_m else ("downstairs", "(ground|lower|bottom)")
            text = say(rng, (f"{{}} {word}", f"{word} {{}}", f"{{}} on the {level} floor"), text)
            rooms = tuple(each for each in rooms if home.visibility.rooms[each].floor_m == floor_m)
        return Target(text, home.inside(rooms))

    def listed(self) -> Target:
        home, thing = self.home, self.any_thing()
        word = home.word(thing)
        return self._placed(self.name(self.rng, word), home.things_called(word), home.room_holding(thing), 0.12)

    def unlisted(self) -> Target:
        """Something under another name, which no tag gives away."""
        room = self.home.room_holding(thing := self.any_thing(self.any_room()))
        text = self.mention(self._new_word(self.home.label(room)), Referent("thing", (thing,)))
        return self._placed(text, (thing,), room, 0.12)

    def looks(self) -> Target:
        home, rng = self.home, self.rng
        rooms = [self.any_room() for _ in range(2)]
        room = max(rooms, key=lambda each: len(home.rooms_called(home.label(each))))
        if rng.random() < 0.25:
            rivals = tuple(set(home.in_room) - {room})
            text = self.mention(f"{self._look()} {rng.choice(SURFACES)}", Referent("surface", (), (room,), rivals))
            return Target(
                say(rng, WITH, self.room_name(room) if rng.random() < 0.7 else "room", text), home.inside([room])
            )
        thing = max((self.any_thing(room) for _ in range(3)), key=home.largest_shares.__getitem__)
        room, things = home.room_holding(thing), self.alike(thing)
        noun = self._synonym(home.word(thing)) if rng.random() < 0.75 else self._new_word(home.label(room))
        noun = "door" if rng.random() < 0.05 else noun  # elsewhere a door is only a way, and never the goal
        text = self._by_its_look(thing, noun)
        if noun != home.word(thing) and rng.random() < 0.2:
            return Target(say(rng, WITH, self.name(rng, home.word(thing)), text), home.beside(things))
        return self._placed(text, things, room, 0.45)

    def _by_its_look(self, thing: int, noun: str) -> str:
        things = self.alike(thing)
        rivals = tuple(sorted(set(self.home.things_called(self.home.word(thing))) - set(things)))
        return self.mention(f"{self._look()} {noun}", Referent("look", things, rivals=rivals))

    def absent(self) -> Target:
        home, rng, form, room = self.home, self.rng, self.rng.random(), self.any_room()
        if form < 0.25:
            common = self._lacking(HOME_ROOMS)
            if common and rng.random() < 0.5:
                return Target(self.name(rng, rng.choice(common)), NOWHERE)
            name = rng.choice([*OTHER_ROOMS, *self._lacking(ROOMS[len(HOME_ROOMS) :]) * 2])
            return Target(self.mention(name, Referent("rare room")), NOWHERE)
        if form < 0.65:
            word = rng.choice(self._lacking(THINGS)) if rng.random() < 0.4 else self._new_word(home.label(room))
            if home.things_called(word):
                return self.absent()
            lookalikes = self.alike(self.any_thing(room)) if rng.random() < 0.45 else ()
            text = self.mention(word, Referent("thing", rivals=lookalikes))
        else:
            thing = max((self.any_thing() for _ in range(3)), key=home.largest_shares.__getitem__)
            word, room = home.word(thing), home.room_holding(thing)
            text = self.mention(f"{rng.choice(COLOURS)} {word}", Referent("look", rivals=home.things_called(word)))
        return self._placed(text, (), room, 0.15 if form < 0.65 else 0.5)
