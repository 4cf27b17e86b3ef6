"""A run's map as NaviLLM sees it: from a pose that is one of the 36 views, with each viewpoint's every sighting."""

import math
from collections import defaultdict
from dataclasses import dataclass
from random import Random
from typing import TYPE_CHECKING, NamedTuple, Self

from evolvenav_model.prompting.move_names import InView, MoveNames
from evolvenav_world.env.geometry import VIEW_ANGLES_RAD, Direction, bearing, direction_of, nearest_view, wrap
from evolvenav_world.env.layout import Position
from evolvenav_world.env.panorama import Link, Panorama
from evolvenav_world.env.run_map import Candidate, RunMap

if TYPE_CHECKING:
    from torch import Tensor

HALF_FIELD_RAD = math.radians(40)  # of the simulator's camera, from side to side
METRES_UNIT, EDGES_UNIT = 30, 10
SHOWN_VIEWS = range(12, 24)  # the level row, which the auxiliary tasks list
STOP_GEOMETRY = (0.0, 1.0, 0.0, 1.0, 0.0, 0.0, 0.0)
Geometry = tuple[float, ...]  # four of angles, then straight metres, route metres and edges


class ViewPose(NamedTuple):
    heading_rad: float
    elevation_rad: float

    def angles(self, heading_rad: float, elevation_rad: float) -> tuple[float, ...]:
        turn_rad, rise_rad = heading_rad - self.heading_rad, elevation_rad - self.elevation_rad
        return math.sin(turn_rad), math.cos(turn_rad), math.sin(rise_rad), math.cos(rise_rad)


@dataclass(eq=False)
class PanoramaTokens:
    """What the scene encoder reads of one visit."""

    panorama: Panorama
    pose: ViewPose
    views: list[int]  # of each token
    angles: list[tuple[float, ...]]
    navigable: list[bool]
    neighbours: list[str]  # those of the first tokens
    encoded: "Tensor | None" = None  # [tokens, width], kept for the run's later steps at inference

    @classmethod
    def of_visit(cls, panorama: Panorama, pose: ViewPose) -> Self:
        """One token for each neighbour, and then one for each view that shows none."""
        links = sorted(panorama.links, key=_simulator_order)
        others = sorted(set(range(36)) - {link.view for link in links})
        bearings = [(link.heading_rad, link.elevation_rad) for link in links] + [VIEW_ANGLES_RAD[v] for v in others]
        views = [link.view for link in links] + others
        navigable = [True] * len(links) + [False] * len(others)
        angles = [pose.angles(*each) for each in bearings]
        return cls(panorama, pose, views, angles, navigable, [link.viewpoint for link in links])

    @classmethod
    def of_views(cls, panorama: Panorama, pose: ViewPose) -> Self:
        """The 36 views in order, for the auxiliary tasks."""
        angles = [pose.angles(*each) for each in VIEW_ANGLES_RAD]
        return cls(panorama, pose, list(range(36)), angles, [view in SHOWN_VIEWS for view in range(36)], [])


class SeenToken(NamedTuple):
    tokens: PanoramaTokens
    place: int  # among them


@dataclass(frozen=True, eq=False)
class Node:
    """The terms of one scene vector. A stop has `on_map` alone, and a bare view `in_sight` and `local` alone."""

    sightings: tuple[SeenToken, ...] = ()  # their tokens are averaged
    on_map: Geometry | None = None
    in_sight: SeenToken | None = None
    local: Geometry = (0.0,) * 14  # the start's geometry and its own
    far: bool = False


class NodeMap(MoveNames):
    """What it says of a step depends only on the panoramas up to that step."""

    def __init__(self, run_map: RunMap):
        super().__init__(run_map)
        self._visits: list[PanoramaTokens] = []
        self._sightings: dict[str, list[SeenToken]] = defaultdict(list)  # in the order of first sight
        self._counts: list[dict[str, int]] = []  # at each step, how many sightings each viewpoint had
        if run_map.earlier:
            earlier = NodeMap(run_map.earlier)
            earlier.visit(len(run_map.earlier.offered) - 1)
            self._sightings = earlier._sightings

    def visit(self, step: int) -> PanoramaTokens:
        while len(self._visits) <= step:
            tokens = PanoramaTokens.of_visit(self.map.offered[len(self._visits)][0].here, self._next_pose())
            for place, viewpoint in enumerate(tokens.neighbours):
                self._sightings[viewpoint].append(SeenToken(tokens, place))
            self._visits.append(tokens)
            self._counts.append({viewpoint: len(each) for viewpoint, each in self._sightings.items()})
        return self._visits[step]

    def _next_pose(self) -> ViewPose:
        """The agent faces the way that it came, and looks up or down after a steep edge."""
        step = len(self._visits)
        here, elevation_rad = self.map.offered[step][0].here, 0.0
        if step and (last := self.map.last_links[step - 1]).viewpoint == here.viewpoint:  # a robot may be elsewhere
            elevation_rad = last.elevation_rad
        return ViewPose(*VIEW_ANGLES_RAD[nearest_view(here.heading_rad, elevation_rad)])

    def in_order(self, step: int) -> list[Candidate]:
        """The step's moves, by when they were first seen."""
        self.visit(step)
        rank = {viewpoint: number for number, viewpoint in enumerate(self._sightings)}
        return sorted(self.map.offered[step][1:], key=lambda move: rank[move.viewpoint])

    def node(self, candidate: Candidate) -> Node:
        if candidate.is_stop:
            return Node(on_map=STOP_GEOMETRY)
        visit, viewpoint = self.visit(candidate.step), candidate.viewpoint
        sightings = tuple(self._sightings[viewpoint][: self._counts[candidate.step].get(viewpoint, 0)])
        geometry = _geometry(visit, candidate.position, candidate.from_agent.route_m, candidate.path)
        if viewpoint not in visit.neighbours:
            return Node(sightings, geometry, far=True)
        to_start = _geometry(visit, self.map.start.position, *self.map.routes_from_start[candidate.step])
        return Node(sightings, geometry, sightings[-1], to_start + geometry)

    def shown_views(self, step: int) -> list[Node]:
        visit = self.visit(step)
        tokens = PanoramaTokens.of_views(visit.panorama, visit.pose)
        return [Node(in_sight=SeenToken(tokens, view)) for view in SHOWN_VIEWS]

    def direction(self, candidate: Candidate) -> Direction | None:
        """Along the straight line, even to a viewpoint that is no neighbour."""
        if candidate.is_stop:
            return None
        heading_rad, elevation_rad = _bearing(candidate.here, candidate.position)
        return direction_of(heading_rad - self.visit(candidate.step).pose.heading_rad, elevation_rad)

    def landmarks(self, move: Candidate, in_view: InView = Panorama.landmarks, rng: Random | None = None) -> list[str]:
        """Those of the views in which the candidates that way were first seen: shuffled, or else alphabetical."""
        direction = self.direction(move)
        alike = [other for other in (move, *self.map.offered[move.step]) if self.direction(other) == direction]
        firsts = [first for other in alike for first in self._sightings.get(other.viewpoint, [])[:1]]
        names = sorted({name for tokens, place in firsts for name in in_view(tokens.panorama, tokens.views[place])})
        return rng.sample(names, len(names)) if rng else names


def _simulator_order(link: Link) -> tuple[int, float]:
    """The simulator turns through the bottom row, and lists what each view newly shows, from its centre outwards."""
    turns_rad = [abs(wrap(link.heading_rad - heading_rad)) for heading_rad, _ in VIEW_ANGLES_RAD[:12]]
    view = next(view for view, turn_rad in enumerate(turns_rad) if turn_rad <= HALF_FIELD_RAD)
    return view, math.hypot(turns_rad[view], link.elevation_rad - VIEW_ANGLES_RAD[view][1])


def _bearing(here: Panorama, target: Position) -> tuple[float, float]:
    """An edge's own angles count where there is one: a tour may give them apart from the positions."""
    link = next((link for link in here.links if link.position == target), None)
    return (link.heading_rad, link.elevation_rad) if link else bearing(here.position, target)


def _geometry(visit: PanoramaTokens, target: Position, route_m: float, route: tuple[str, ...]) -> Geometry:
    straight_m = math.dist(visit.panorama.position, target)
    lengths = straight_m / METRES_UNIT, route_m / METRES_UNIT, (len(route) - 1) / EDGES_UNIT
    return visit.pose.angles(*_bearing(visit.panorama, target)) + lengths
