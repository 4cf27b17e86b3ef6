"""The state of one run: where the agent has been, the map that it has seen, and where it may go next.

A walk is never told the goal or the reference path, and it reads the building only at viewpoints where it has stood.
"""

import heapq
import math
from collections import Counter
from dataclasses import dataclass
from typing import Literal, NamedTuple

from evolvenav_world.env.building import Building, Link
from evolvenav_world.env.geometry import Direction, bearing, direction_of, nearest_view, wrap
from evolvenav_world.env.layout import Position
from evolvenav_world.errors import UserError
from evolvenav_world.views.captions import Slot

MAX_INSTRUCTION_CHARS = 4000
Outcome = Literal["stopped", "out_of_steps"]


@dataclass(frozen=True, eq=False)
class Panorama:
    """One visit to a viewpoint. Perception looks up its words or its image features."""

    building: Building
    viewpoint: str
    links: tuple[Link, ...]
    heading_rad: float

    @property
    def captions(self) -> tuple[Slot, ...]:
        return self.building.captions(self.viewpoint)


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
    direction: Direction | None  # of the path's first edge
    seen_in: Panorama  # the latest panorama that showed the viewpoint…
    view: int  # …and in which of its views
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


class Walk:
    """`far_candidates` is how many unvisited viewpoints are offered beside the neighbours, the nearest first."""

    def __init__(
        self, building: Building, instruction: str, start: str, heading_rad: float, max_steps: int, far_candidates: int
    ):
        self.instruction = check_instruction(instruction)
        if not math.isfinite(heading_rad):
            raise UserError(f"the heading is {heading_rad}, and a number of radians is needed")
        self.path = [building.require(start)]
        self.heading_rad = self._start_heading_rad = math.fmod(heading_rad, math.tau)
        self.offered: list[list[Candidate]] = []  # at each step, stop first
        self.chosen: list[Candidate] = []
        self._building = building
        self._max_steps = max_steps
        self._far_candidates = far_candidates
        self._visited: dict[str, Panorama] = {}
        self._sightings: dict[str, tuple[Panorama, int]] = {}
        self._times_seen: Counter[str] = Counter()
        self._look_around()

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
        return "out_of_steps" if self.step >= self._max_steps else None

    def candidate(self, viewpoint: str) -> Candidate:
        """The choice that leads to `viewpoint`: a candidate, or a step back to a neighbour. Staying is stopping."""
        for candidate in self.candidates:
            if candidate.viewpoint == viewpoint:
                return candidate
        if self._building.require(viewpoint) not in self._building.links[self.viewpoint]:
            raise UserError(f"the move from {self.viewpoint} to {viewpoint} is no edge, and no candidate of this step")
        return self._describe(viewpoint)

    def take(self, candidate: Candidate) -> None:
        self.chosen.append(candidate)
        for link in self._building.edges_of(candidate.path):
            self.path.append(link.viewpoint)
            self.heading_rad = link.heading_rad
        if not self.outcome:
            self._look_around()

    def _look_around(self) -> None:
        links = self._building.links[self.viewpoint]
        panorama = Panorama(self._building, self.viewpoint, tuple(links.values()), self.heading_rad)
        self._visited[self.viewpoint] = panorama
        self._times_seen.update(links.keys())
        self._sightings |= {link.viewpoint: (panorama, link.view) for link in panorama.links}
        self._sightings[self.viewpoint] = (panorama, nearest_view(self.heading_rad, 0.0))
        self._routes = self._known_routes(self.viewpoint)
        self._routes |= {there: (link.distance_m, (self.viewpoint, there)) for there, link in links.items()}
        self._routes_from_start = self._known_routes(self.path[0])
        unvisited = [viewpoint for viewpoint in self._routes if viewpoint not in self._visited]
        near = [viewpoint for viewpoint in unvisited if viewpoint in links]
        far = [viewpoint for viewpoint in unvisited if viewpoint not in links][: self._far_candidates]
        self.offered.append([self._describe(viewpoint) for viewpoint in [self.viewpoint, *near, *far]])

    def _known_routes(self, origin: str) -> dict[str, tuple[float, tuple[str, ...]]]:
        """Length and path to each seen viewpoint, the nearest first. A route passes visited viewpoints only."""
        routes: dict[str, tuple[float, tuple[str, ...]]] = {}
        queue: list[tuple[float, tuple[str, ...]]] = [(0.0, (origin,))]
        while queue:
            length_m, path = heapq.heappop(queue)
            if path[-1] in routes:
                continue
            routes[path[-1]] = (length_m, path)
            for link in self._visited[path[-1]].links if path[-1] in self._visited else ():
                if link.viewpoint not in routes:
                    heapq.heappush(queue, (length_m + link.distance_m, (*path, link.viewpoint)))
        return routes

    def _describe(self, viewpoint: str) -> Candidate:
        route_m, path = self._routes[viewpoint]
        here, (seen_in, view) = self._visited[self.viewpoint], self._sightings[viewpoint]
        first = self._building.links[self.viewpoint][path[1]] if len(path) > 1 else None
        positions = self._building.positions
        return Candidate(
            path=path,
            direction=direction_of(first.heading_rad - self.heading_rad, first.elevation_rad) if first else None,
            seen_in=seen_in,
            view=view,
            here=here,
            departure_view=first.view if first else view,
            from_agent=_offset(positions[self.viewpoint], self.heading_rad, positions[viewpoint], route_m),
            from_start=_offset(
                positions[self.path[0]],
                self._start_heading_rad,
                positions[viewpoint],
                self._routes_from_start[viewpoint][0],
            ),
            step=self.step,
            times_seen=self._times_seen[viewpoint],
        )


def _offset(origin: Position, heading_rad: float, target: Position, route_m: float) -> Offset:
    if origin == target:
        return Offset(0.0, 0.0, 0.0, route_m)
    target_heading_rad, elevation_rad = bearing(origin, target)
    return Offset(wrap(target_heading_rad - heading_rad), elevation_rad, math.dist(origin, target), route_m)
