"""Template instructions for sampled paths, for training and for the demo. They are written from ground truth."""

import math
import random
from collections.abc import Mapping, Sequence
from itertools import groupby

from evolvenav_world.building import Building, Link
from evolvenav_world.episodes import Episode
from evolvenav_world.geometry import Direction, direction_of, nearest_view
from evolvenav_world.landmarks import SYNONYMS, THINGS, landmarks_seen

GO = ("walk", "go", "head", "move", "walk", "go", "continue")
STOP = ("stop", "wait", "stop", "stand")
TURNS: dict[Direction, tuple[str, ...]] = {
    "front": ("go straight", "walk forward", "walk straight ahead", "go forward", "keep going straight"),
    "left": ("turn left", "turn left", "take a left", "go left", "make a left", "turn to your left"),
    "right": ("turn right", "turn right", "take a right", "go right", "make a right", "turn to your right"),
    "behind": ("turn around", "turn around", "turn back"),
    "above": ("go up the stairs", "walk up the steps", "climb the stairs", "head upstairs"),
    "below": ("go down the stairs", "walk down the steps", "head downstairs"),
}
REQUESTS = (
    "{}", "the {}", "go to the {}", "go to the {}", "find the {}", "take me to the {}", "walk to the {} and stop there",
    "where is the {}?", "please head over to the {}", "can you show me the {}?", "i need to get to the {}",
    "look for the {} and wait there", "i'm looking for the {}",
)  # fmt: skip
PLAIN_THINGS = frozenset(THINGS) - {"door", "doorway", "window"}


class Writer:
    """`rooms` gives the room of each viewpoint that has one, and `things` the viewpoints that stand by each thing."""

    def __init__(self, building: Building, rooms: Mapping[str, str], things: Mapping[str, Sequence[str]]):
        self.building, self.rooms = building, rooms
        by_room = {room: [v for v in rooms if rooms[v] == room] for room in sorted(set(rooms.values()) - {"hallway"})}
        self._targets = [targets for targets in (by_room, by_room, things) if targets]

    def route(self, rng: random.Random, moves: int, detail: float = 0.6) -> Episode | None:
        """Directions for a shortest path of `moves` moves, if the start that is drawn has one."""
        start, heading_rad = self._draw_start(rng)
        paths = [path for path in self.building.shortest_paths(start).values() if len(path) == moves + 1]
        if not paths:
            return None
        path = rng.choice(paths)
        clauses = self._clauses(rng, path, heading_rad, detail)
        return self._episode(_join(rng, clauses), heading_rad, path, path[-1:])

    def request(self, rng: random.Random, max_moves: int) -> Episode | None:
        """A room or a thing alone. Any of its kind will do."""
        if not self._targets:
            return None
        start, heading_rad = self._draw_start(rng)
        target, goals = rng.choice(list(rng.choice(self._targets).items()))
        if math.isinf(self.building.distance_m(start, goals)):
            return None
        path = self.building.shortest_path(start, goals)
        text = _sentence(rng.choice(REQUESTS).format(_word(rng, target)))
        return self._episode(text, heading_rad, path, goals) if len(path) <= max_moves + 1 else None

    def _draw_start(self, rng: random.Random) -> tuple[str, float]:
        return rng.choice(self.building.layout.viewpoints).id, round(rng.uniform(0, math.tau), 3)

    def _episode(self, text: str, heading_rad: float, path: Sequence[str], goals: Sequence[str]) -> Episode:
        return Episode("written", self.building.id, text, heading_rad, tuple(path), tuple(goals))

    def _clauses(self, rng: random.Random, path: list[str], heading_rad: float, detail: float) -> list[str]:
        links = self.building.edges_of(path)
        headings_rad = [heading_rad, *(link.heading_rad for link in links)]
        turns = [direction_of(link.heading_rad - headings_rad[i], link.elevation_rad) for i, link in enumerate(links)]
        clauses: list[str | None] = []
        named: set[str] = set()
        for move, (link, turn) in enumerate(zip(links, turns, strict=True)):
            on_stairs = turn in ("above", "below") and move and turn == turns[move - 1]
            chance = 1.0 if len(links) <= 2 else 0.2 if turn == "front" else 0.3 + detail
            if not on_stairs and rng.random() < chance:
                clauses.append(rng.choice(TURNS[turn]))
            if len(links) == 1 and rng.random() < 0.6:
                return [*filter(None, clauses), rng.choice(("stop", "stop", "stop there", "wait"))]
            if rng.random() < 0.25 + detail:
                clauses.append(self._room_clause(rng, path, move))
            if move < len(links) - 1 and rng.random() < 0.45:
                clauses.append(self._passing_clause(rng, path[move], link, named))
        clauses.append(self._stop_clause(rng, links[-1]))
        return [clause for clause, _ in groupby(filter(None, clauses))]

    def _room_clause(self, rng: random.Random, path: list[str], move: int) -> str | None:
        left, entered, last = (self.rooms.get(viewpoint) for viewpoint in (path[move], path[move + 1], path[-1]))
        if left == entered:
            return None
        if left and left == self.rooms.get(path[0]) and (not entered or rng.random() < 0.5):
            return f"{rng.choice(('exit', 'leave', 'walk out of', 'go out of'))} the {_word(rng, left)}"
        if not entered:
            return None
        ways = (
            ("down", "into", "along") if entered == "hallway" else ("into",) if entered == last else ("through", "into")
        )
        verb = "enter" if rng.random() < 0.25 else f"{rng.choice(GO)} {rng.choice(ways)}"
        return f"{verb} the {_word(rng, entered)}"

    def _passing_clause(self, rng: random.Random, here: str, link: Link, named: set[str]) -> str | None:
        side, turn_rad = rng.choice((("", 0.0), ("left", -math.pi / 2), ("right", math.pi / 2)))
        thing = self._thing(rng, link.viewpoint if side else here, link.heading_rad + turn_rad)
        if not thing or thing in named:
            return None
        named.add(thing)
        verb, word = rng.choice(GO), _word(rng, thing)
        if not side:
            return f"{verb} {rng.choice(('towards', 'toward', 'to'))} the {word}"
        passing = rng.choice((f"{verb} past the {word}", f"pass the {word}"))
        return f"{passing} on your {side}" if rng.random() < 0.4 else passing

    def _stop_clause(self, rng: random.Random, last: Link) -> str:
        room, turn_rad = self.rooms.get(last.viewpoint), rng.choice((0.0, 0.0, -1.0, 1.0))
        thing = self._thing(rng, last.viewpoint, last.heading_rad + turn_rad)
        if thing and (not room or rng.random() < 0.75):
            place = rng.choice(("by", "next to", "near", "beside") if turn_rad else ("in front of", "at", "by"))
            return f"{rng.choice(STOP)} {place} the {_word(rng, thing)}"
        return f"{rng.choice(STOP)} in the {_word(rng, room)}" if room else f"{rng.choice(STOP)} there"

    def _thing(self, rng: random.Random, viewpoint: str, heading_rad: float) -> str | None:
        seen = landmarks_seen(self.building.captions(viewpoint), nearest_view(heading_rad, 0.0))
        things = [name for name in seen if name in PLAIN_THINGS][:2]
        return rng.choices(things, (3, 1)[: len(things)])[0] if things else None


def _word(rng: random.Random, landmark: str) -> str:
    return rng.choice(SYNONYMS[landmark]) if landmark in SYNONYMS and rng.random() < 0.35 else landmark


def _sentence(text: str) -> str:
    return text[0].upper() + text[1:] + ("" if text.endswith("?") or " " not in text else ".")


def _join(rng: random.Random, clauses: Sequence[str]) -> str:
    sentences, rest = [], list(clauses)
    while rest:
        size = rng.choice((1, 2, 2, 3))
        (*first, last), rest = rest[:size], rest[size:]
        sentences.append(
            _sentence(", ".join(first) + rng.choice((" and ", " and ", ", then ")) + last if first else last)
        )
    return " ".join(sentences)
