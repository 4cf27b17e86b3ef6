"""The topological map that a run builds from the panoramas it is given, and the decisions made on it.

This is all that a model knows. It holds no building, goal or reference path.
"""

import heapq
import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from evolvenav_world.env.geometry import Direction, bearing, direction_of, nearest_view, wrap
from evolvenav_world.env.layout import Position
from evolvenav_world.env.panorama import Link, Panorama
from evolvenav_world.errors import UserError

MAX_INSTRUCTION_CHARS = 4000
Outcome = Literal["stopped", "out_of_steps"]
KnownRoute = tuple[float, tuple[str, ...]]  # its length in metres, and its viewpoints


class Offset(NamedTuple):
    """Where a viewpoint lies, from a position and heading. `route_m` runs over known edges only."""

    turn_rad: float
    elevation_rad: float
    straight_m: float
    route_m: float


@dataclass(eq=False, slots=True)
class Candidate:
    """A viewpoint to go to, or the choice to stop, whose path is the agent's own viewpoint alone."""

    path: tuple[str, ...]
    position: Position  # of the path's end, as it was known at this step
    direction: Direction | None  # of the path's first edge
    seen_in: Panorama  # the latest panorama that showed the viewpoint
    view: int  # the view of `seen_in` that showed it
    here: Panorama
    departure_view: int  # the view of `here` through which the path leaves
    from_agent: Offset
    from_start: Offset
    step: int
    times_seen: int  # as a neighbour, at the visits so far

    @property
    def viewpoint(self) -> str:
        return self.path[-1]

    @property
    def is_stop(self) -> bool:
        return len(self.path) == 1


def check_instruction(text: str) -> str:
    if not text.strip():
        raise UserError("the instruction is empty")
    if len(text) > MAX_INSTRUCTION_CHARS:
        raise UserError(f"the instruction has {len(text):,} characters, and the limit is {MAX_INSTRUCTION_CHARS:,}")
    return text.strip()


class RunMap:
    """Calls alternate: `take` a candidate, then `see` the panorama at its end, until there is an `outcome`.

    `far_candidates` is how many unvisited viewpoints are offered beside the neighbours, the nearest first.
    A follow-up has a map of its own, which knows all that the `earlier` one did, and offers those places anew.
    """

    def __init__(
        self, instruction: str, start: Panorama, max_steps: int, far_candidates: int, earlier: "RunMap | None" = None
    ):
        self.instruction = check_instruction(instruction)
        self.max_steps = max_steps
        self.path = [start.viewpoint]
        self.heading_rad = start.heading_rad
        self.earlier = earlier
        self.seen_earlier: dict[str, Panorama] = dict(earlier.visited) if earlier else {}
        self.visited: dict[str, Panorama] = dict(self.seen_earlier)  # the latest panorama of each
        self.offered: list[list[Candidate]] = []  # at each step, stop first
        self.chosen: list[Candidate] = []
        self.last_links: list[Link] = []  # the last edge of each move
        self.routes_from_start: list[KnownRoute] = []  # to where it stood at each step
        self.start = start
        self._far_candidates = far_candidates
        self._stood_at: set[str] = set()  # under this instruction
        self._positions: dict[str, Position] = dict(earlier._positions) if earlier else {}
        self._sightings: dict[str, tuple[Panorama, int]] = dict(earlier._sightings) if earlier else {}
        self._times_seen: Counter[str] = Counter()
        self.see(start)

    @property
    def viewpoint(self) -> str:
        return self.path[-1]

    @property
    def step(self) -> int:
        return len(self.chosen)

    @property
    def candidates(self) -> list[Candidate]:
        return self.offered[self.step]

    @property
    def outcome(self) -> Outcome | None:
        if self.chosen and self.chosen[-1].is_stop:
            return "stopped"
        return "out_of_steps" if self.step >= self.max_steps else None

    @property
    def needs_panorama(self) -> bool:
        return len(self.offered) == self.step and not self.outcome

    def candidate(self, viewpoint: str) -> Candidate:
        """The choice that leads to any seen viewpoint, whether or not it is offered. Staying is stopping."""
        for candidate in self.candidates:
            if candidate.viewpoint == viewpoint:
                return candidate
        if viewpoint not in self._routes:
            raise UserError(f"the move from {self.viewpoint} to {viewpoint} is no edge, and the run has not seen it")
        return self._describe(viewpoint)

    def offer(self, viewpoints: Iterable[str]) -> None:
        """Adds seen viewpoints to this step's candidates, unless they are among them or no known way leads there."""
        new = self._routes.keys() - {candidate.viewpoint for candidate in self.candidates}
        self.candidates.extend(self._describe(each) for each in dict.fromkeys(viewpoints) if each in new)

    def position(self, viewpoint: str) -> Position:
        return self._positions[viewpoint]

    def follow_up(self, instruction: str, here: Panorama, max_steps: int) -> "RunMap":
        return RunMap(instruction, here, max_steps, self._far_candidates, self)

    def take(self, candidate: Candidate) -> None:
        self.chosen.append(candidate)
        if not candidate.is_stop:
            self.path += candidate.path[1:]
            self.last_links.append(self.visited[candidate.path[-2]].link(candidate.viewpoint))
            self.heading_rad = self.last_links[-1].heading_rad

    def see(self, panorama: Panorama) -> None:
        """Adds the panorama of the viewpoint where the run stands, and offers the next step's candidates."""
        here = panorama.viewpoint
        if here != self.viewpoint:
            self._end_last_move_at(here)
        links = {link.viewpoint: link for link in panorama.links}
        self.heading_rad = panorama.heading_rad
        self.visited[here] = panorama
        self._stood_at.add(here)
        self._times_seen.update(links.keys())
        self._positions[here] = panorama.position
        self._sightings[here] = (panorama, nearest_view(self.heading_rad, 0.0))
        self._routes = self._known_routes(here)
        self._routes_from_start = self._known_routes(self.start.viewpoint)
        self._bridge_from_start(panorama)
        self.routes_from_start.append(self._routes_from_start[here])
        for there, link in links.items():
            self._positions[there] = link.position
            self._sightings[there] = (panorama, link.view)
            self._routes[there] = (link.distance_m, (here, there))
        unvisited = [viewpoint for viewpoint in self._routes if viewpoint not in self._stood_at]
        near = [viewpoint for viewpoint in unvisited if viewpoint in links]
        far = [viewpoint for viewpoint in unvisited if viewpoint not in links][: self._far_candidates]
        self.offered.append([self._describe(viewpoint) for viewpoint in [here, *near, *far]])

    def _end_last_move_at(self, viewpoint: str) -> None:
        """A robot may stop short on its way, or turn up somewhere else."""
        way = self.chosen[-1].path
        reached = way[: way.index(viewpoint) + 1] if viewpoint in way else (way[0], viewpoint)
        self.path[-len(way) :] = reached

    def _bridge_from_start(self, here: Panorama) -> None:
        """Where no known edges lead here from the start, a straight line stands in for them."""
        gap_m = math.dist(self.start.position, here.position)
        gap_m, gap = self._routes_from_start.get(here.viewpoint, (gap_m, (self.start.viewpoint, here.viewpoint)))
        for viewpoint in self._routes.keys() - self._routes_from_start.keys():
            length_m, path = self._routes[viewpoint]
            self._routes_from_start[viewpoint] = (gap_m + length_m, (*gap, *path[1:]))

    def _known_routes(self, origin: str) -> dict[str, KnownRoute]:
        """The shortest route to each seen viewpoint, the nearest first. A route passes visited viewpoints only."""
        routes: dict[str, KnownRoute] = {}
        queue: list[KnownRoute] = [(0.0, (origin,))]
        while queue:
            length_m, path = heapq.heappop(queue)
            if path[-1] in routes:
                continue
            routes[path[-1]] = (length_m, path)
            for link in self.visited[path[-1]].links if path[-1] in self.visited else ():
                if link.viewpoint not in routes:
                    heapq.heappush(queue, (length_m + link.distance_m, (*path, link.viewpoint)))
        return routes

    def _describe(self, viewpoint: str) -> Candidate:
        route_m, path = self._routes[viewpoint]
        route_from_start_m, _ = self._routes_from_start[viewpoint]
        seen_in, view = self._sightings[viewpoint]
        here = self.visited[self.viewpoint]
        first = here.link(path[1]) if len(path) > 1 else None
        return Candidate(
            path=path,
            position=self._positions[viewpoint],
            direction=direction_of(first.heading_rad - here.heading_rad, first.elevation_rad) if first else None,
            seen_in=seen_in,
            view=view,
            here=here,
            departure_view=first.view if first else view,
            from_agent=_offset(here, self._positions[viewpoint], route_m),
            from_start=_offset(self.start, self._positions[viewpoint], route_from_start_m),
            step=self.step,
            times_seen=self._times_seen[viewpoint],
        )


def _offset(origin: Panorama, target: Position, route_m: float) -> Offset:
    if origin.position == target:
        return Offset(0.0, 0.0, 0.0, route_m)
    heading_rad, elevation_rad = bearing(origin.position, target)
    turn_rad = wrap(heading_rad - origin.heading_rad)
    return Offset(turn_rad, elevation_rad, math.dist(origin.position, target), route_m)
