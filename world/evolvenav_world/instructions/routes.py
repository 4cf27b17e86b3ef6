"""Directions along a path: step by step, or by its landmarks alone."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from random import Random

from evolvenav_world.env.geometry import Direction, bearing, direction_of, wrap
from evolvenav_world.instructions.grammar import say
from evolvenav_world.instructions.survey import Survey

GO = "(walk|go|head|move|walk|go|continue|carry on|keep going|proceed)"
STOP = "(stop|wait|stop|stand|stop|stay|end up|finish|halt)"
SIDEWAYS = (
    "turn {0}", "turn {0}", "turn {0}", "(take|make|hang) a {0}", "(go|head|bear|veer|swing|walk|step|move) {0}",
    "(turn|go|head|look) to (your|the) {0}", "{0}",
)  # fmt: skip
TURNS: dict[Direction, Sequence[str]] = {
    "front": (f"{GO} (straight|forward|straight ahead|ahead|straight on|forwards)", "(keep straight|straight|forward)"),
    "left": SIDEWAYS,
    "right": SIDEWAYS,
    "behind": (
        "turn around",
        "(turn|spin) (around|round|back)",
        "(do a (180|u-turn)|go back|go the other way|about face)",
    ),
    "above": (
        f"{GO} up the (stairs|steps|staircase)",
        "((climb|take) the (stairs|staircase)|(go|head) upstairs|go up)",
    ),
    "below": (f"{GO} down the (stairs|steps|staircase)", "((go|head) downstairs|take the stairs down|go down|descend)"),
}
ORDINALS = ("first", "second", "third", "fourth")


class Route:
    """`turn_share` and `detail` are how readily it mentions turns, and rooms."""

    def __init__(self, survey: Survey, path: Sequence[str], heading_rad: float, rng: Random):
        self._survey, self._path, self._rng = survey, path, rng
        self._links = survey.building.edges_of(path)
        headings_rad = [heading_rad, *(link.heading_rad for link in self._links)]
        self._turns_rad = [wrap(link.heading_rad - headings_rad[move]) for move, link in enumerate(self._links)]
        self._turns = [
            direction_of(t, link.elevation_rad) for t, link in zip(self._turns_rad, self._links, strict=True)
        ]
        self._named: set[str | None] = {None}
        self.goals = [path[-1]]  # the whole room, if the ending names no more than that
        self.vague = False  # whether the ending names no place in particular

    def clauses(self, turn_share: float, detail: float) -> list[str]:
        if len(self._links) <= 2 and turn_share and self._rng.random() < 0.6:
            return self._short()
        clauses = [clause for move in range(len(self._links)) for clause in self._move(move, turn_share, detail)]
        return [clause for clause, _ in groupby(filter(None, [*clauses, self._ending()]))]

    def _say(self, patterns: str | Sequence[str], *landmarks: str) -> str:
        return say(self._rng, patterns, *(self._survey.name(self._rng, landmark) for landmark in landmarks))

    def _short(self) -> list[str]:
        turns = [say(self._rng, TURNS[turn], turn) for turn, _ in groupby(self._turns)]
        steps = ("(one step|a step|a little|a bit|once)", "(two steps|a few steps|a couple of steps|a few metres)")
        if self._rng.random() < 0.35:
            turns.append(self._say(f"(take|go|walk|move) {steps[len(self._links) - 1]}( forward|)"))
        return [
            *turns,
            *[self._say("(stop|stop|stop there|wait|stop right there|that's it)")] * (self._rng.random() < 0.8),
        ]

    def _move(self, move: int, turn_share: float, detail: float) -> Iterator[str | None]:
        rng, turn = self._rng, self._turns[move]
        if turn in ("above", "below"):
            yield None if move and turn == self._turns[move - 1] else self._say(TURNS[turn])
        elif move and self._turns[move - 1] in ("above", "below") and rng.random() < 0.4:
            yield self._say(
                f"at the {'top' if self._turns[move - 1] == 'above' else 'bottom'}( of the stairs|) "
            ) + say(rng, TURNS[turn], turn)
        elif rng.random() < turn_share * (0.25 if turn == "front" else 1.0):
            yield say(rng, TURNS[turn], turn)
        if rng.random() < 0.25 + detail:
            yield self._doorway(move, turn_share > 0)
        if move < len(self._links) - 1 and rng.random() < (0.35 if turn_share else 0.6):
            yield self._passing(move)

    def _doorway(self, move: int, with_side: bool) -> str | None:
        rng, rooms = self._rng, self._survey.rooms
        left, entered = rooms.get(self._path[move]), rooms.get(self._path[move + 1])
        if left == entered:
            return None
        if left and left == rooms.get(self._path[0]) and left != "hallway" and (not entered or rng.random() < 0.5):
            leaving = "(exit|leave|(walk|go|head|get|step|come) out of) (the {}|the {}|the room|this room)"
            return self._say(leaving + "( (into|to) the {}||)", left, entered) if entered else self._say(leaving, left)
        if not entered:
            return None
        if entered == "hallway":
            return self._say(
                (f"{GO} (down|into|along|across|out into|through) the {{}}", "(follow|enter|cross) the {}"), entered
            )
        if left == "hallway" and with_side and abs(self._turns_rad[move]) > 0.5 and rng.random() < 0.5:
            return self._side_door(move, entered)
        if rng.random() < 0.15:
            return self._say(f"{GO} through the (door|doorway|opening|archway|arch)( into the {{}}|)", entered)
        way = "(into|into|in to|to|inside)" if entered == rooms.get(self._path[-1]) else "(through|through|into|across)"
        return self._say(
            (f"{GO} {way} the {{}}", f"{GO} {way} the {{}}", "(enter|cut through|pass through|cross) the {}"), entered
        )

    def _side_door(self, move: int, entered: str) -> str:
        """Counts the rooms that were passed on the same side."""
        survey, side = self._survey, math.copysign(1, self._turns_rad[move])
        passed = {
            survey.areas[link.viewpoint][0]
            for here, onward in zip(self._path[:move], self._links, strict=False)
            if survey.rooms.get(here) == "hallway"
            for link in survey.building.links[here].values()
            if survey.rooms.get(link.viewpoint, "hallway") != "hallway"
            and 0.6 < side * wrap(link.heading_rad - onward.heading_rad) < 2.2
        } - {survey.areas[self._path[move + 1]][0]}
        ordinal = f"({ORDINALS[min(len(passed), 3)]} |)"
        door = f"the {ordinal}(door|doorway|room|opening) (on|to) (your|the) {'right' if side > 0 else 'left'}"
        return self._say(f"(take|go through|enter|turn into|go into) {door}( into the {{}}|, the {{}}|)", entered)

    def _passing(self, move: int) -> str | None:
        rng, link = self._rng, self._links[move]
        side, turn_rad = rng.choice((("", 0.0), ("left", -math.pi / 2), ("right", math.pi / 2)))
        thing = self._survey.thing_towards(
            rng, link.viewpoint if side else self._path[move], link.heading_rad + turn_rad
        )
        if side and rng.random() < 0.25:
            thing = self._room_beside(link.viewpoint, link.heading_rad + turn_rad)
        if not thing or thing in self._named:
            return None
        self._named.add(thing)
        if not side:
            return self._say((f"{GO} (towards|toward|to|over to) the {{}}", "(aim|head|make) for the {}"), thing)
        beside = f"(on|to) (your|the) {side}"
        passing = (f"{GO} (past|past|by|around) the {{}}(| {beside}|)", f"(pass|past|you'll pass) the {{}}(| {beside})")
        return self._say((*passing, *passing, f"(keep|keeping|leave) the {{}} on your {side}"), thing)

    def _room_beside(self, viewpoint: str, heading_rad: float) -> str | None:
        """A room that opens there, and that the path stays out of."""
        survey = self._survey
        links = (
            link for link in survey.building.links[viewpoint].values() if abs(wrap(link.heading_rad - heading_rad)) < 1
        )
        rooms = {survey.rooms.get(link.viewpoint) for link in links} - {survey.rooms.get(v) for v in self._path}
        return min(filter(None, rooms), default=None)

    def _ending(self) -> str:
        rng, survey, last = self._rng, self._survey, self._links[-1]
        room, turn_rad = survey.rooms.get(last.viewpoint), rng.choice((0.0, 0.0, -1.0, 1.0))
        thing = survey.thing_by(rng, self.goals)
        if not (thing or survey.careful):
            thing = survey.thing_towards(rng, last.viewpoint, last.heading_rad + turn_rad)
        if climb := next((turn for turn in self._turns[-1:] if turn in ("above", "below")), None):
            onward = (bearing(survey.building.positions[last.viewpoint], survey.building.positions[there])[1]
                      for there in survey.building.links[last.viewpoint] if there != self._path[-2])  # fmt: skip
            end = "(top|top|head)" if climb == "above" else "(bottom|bottom|foot)"
            midway = any(direction_of(0.0, elevation_rad) == climb for elevation_rad in onward)
            self.vague = midway
            return self._say(
                f"{STOP} (halfway|on the stairs|partway)" if midway else f"{STOP} at the {end}(| of the stairs)"
            )
        new_room = room and room != "hallway" and survey.areas[last.viewpoint] != survey.areas.get(self._path[0])
        if new_room and (not thing or rng.random() < 0.35):
            assert room
            self.goals = survey.areas[last.viewpoint]
            inside = (
                f"{STOP} (in|in|inside|just inside|once you are in|when you reach) the {{}}",
                f"{GO} into the {{}}",
            )
            return self._say(inside[:1] if survey.careful else inside, room) + survey.decor(rng)
        if not thing:
            self.vague = True
            return self._say(f"{STOP} (there|at the end|when you get there)")
        near = f"{STOP} (by|next to|near|beside|in front of|at|when you (reach|see|get to)) the {{}}"
        if room and rng.random() < 0.25:
            return self._say(
                (f"{near} in the {{}}", f"{STOP} in the {{1}} (by|next to|near|at) the {{0}}"), thing, room
            )
        return self._say((near, near, near, f"{GO} (to|up to|over to) the {{}}( and stop|)"), thing)
