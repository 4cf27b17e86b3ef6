"""A generated house as free requests are written from it: each room and thing by itself, and the ways between them."""

import math
from collections.abc import Iterable
from functools import cached_property
from random import Random
from typing import NamedTuple

import networkx as nx
import numpy as np

from evolvenav_world.env.building import Building
from evolvenav_world.env.geometry import bearing
from evolvenav_world.env.layout import Layout, Viewpoint
from evolvenav_world.houses.visibility import Visibility
from evolvenav_world.views.landmarks import landmarks_in

LEAST_SHARE = 0.002  # of a view: a smaller thing cannot be asked for
UNNAMED = ("doorway", "window", "railing")


class Goal(NamedTuple):
    accepted: tuple[str, ...]  # where a viewer would accept a stop
    best: tuple[str, ...]  # where the expert stops


class Home:
    """`building` has the true captions, and all or some of the house's viewpoints."""

    def __init__(self, building: Building, visibility: Visibility, points: dict[str, tuple[float, float]]):
        self.building, self.visibility, self._points = building, visibility, points
        self.viewpoints = list(building.positions)
        self.room_of = {viewpoint: visibility.room_of[viewpoint] for viewpoint in self.viewpoints}
        self.in_room = {
            room: tuple(v for v in self.viewpoints if self.room_of[v] == room)
            for room in sorted(set(self.room_of.values()))
        }
        self.rows = [visibility.rows[viewpoint] for viewpoint in self.viewpoints]
        self.largest_shares = visibility.thing_shares[self.rows].max((0, 1, 2))
        self.things = [
            number
            for number, thing in enumerate(visibility.things)
            if self.largest_shares[number] > LEAST_SHARE and thing.room in self.in_room and thing.word not in UNNAMED
        ]

    def label(self, room: int) -> str:
        return self.visibility.rooms[room].label

    def rooms_called(self, label: str) -> tuple[int, ...]:
        return tuple(room for room in self.in_room if self.label(room) == label)

    def room_holding(self, thing: int) -> int:
        return self.visibility.things[thing].room

    def word(self, thing: int) -> str:
        """Its name in the list of landmarks, if it is there."""
        word = self.visibility.things[thing].word
        return next(iter(landmarks_in(word)), word) if word != "dressing table" else word

    @cached_property
    def _by_word(self) -> dict[str, tuple[int, ...]]:
        words = list(map(self.word, range(len(self.visibility.things))))
        return {word: tuple(n for n, each in enumerate(words) if each == word) for word in words}

    def things_called(self, word: str) -> tuple[int, ...]:
        return self._by_word.get(word, ())

    def inside(self, rooms: Iterable[int]) -> Goal:
        viewpoints = tuple(viewpoint for room in dict.fromkeys(rooms) for viewpoint in self.in_room.get(room, ()))
        return Goal(viewpoints, viewpoints)

    def beside(self, things: Iterable[int]) -> Goal:
        accepted, best = [], []
        for thing in (self.visibility.things[number] for number in things):
            distances_m = {v: math.dist(self._points[v], thing.point) for v in self.in_room.get(thing.room, ())}
            nearest_m = min(distances_m.values(), default=0.0)
            accepted += [v for v, distance_m in distances_m.items() if distance_m < max(nearest_m + 1.0, 2.0)]
            best += [v for v, distance_m in distances_m.items() if distance_m < nearest_m + 0.6]
        return Goal(tuple(dict.fromkeys(accepted)), tuple(dict.fromkeys(best)))

    @cached_property
    def doors(self) -> nx.Graph:
        """Between the rooms that an edge joins."""
        rooms = ((self.room_of[here], self.room_of[there]) for here, there in self.building.graph.edges)
        graph = nx.Graph(pair for pair in rooms if pair[0] != pair[1])
        graph.add_nodes_from(self.in_room)
        return graph

    def share_a_wall(self, first: int, second: int) -> bool:
        one, other = self.visibility.rooms[first], self.visibility.rooms[second]
        shared = (part for side in one.box.sides() for part in side.shared(other.box.sides()))
        return first != second and one.floor_m == other.floor_m and any(part.length_m > 1 for part in shared)

    def thinned(self, rng: Random) -> "Home":
        """As many real tours are: one photo a room, and positions that are flat and only estimated."""
        kept = [rng.choice(viewpoints) for viewpoints in self.in_room.values()]
        halls = [v for v in self.viewpoints if self.label(self.room_of[v]) == "hallway" and v not in kept]
        kept += rng.sample(halls, min(len(halls), rng.randrange(3)))
        owner = {
            v: min((k for k in kept if self.room_of[k] == room), key=lambda k: self.building.distance_m(v, [k]))
            for v, room in self.room_of.items()
        }
        graph = nx.Graph((owner[a], owner[b]) for a, b in self.building.graph.edges if owner[a] != owner[b])
        scale, positions = rng.uniform(0.5, 1.3), self.building.positions

        def viewpoint(here: str) -> Viewpoint:
            x, y = np.add(self._points[here], (rng.gauss(0, 0.4), rng.gauss(0, 0.4))) * scale
            firsts = {there: self.building.shortest_path(here, [there])[1] for there in graph[here]}
            headings_rad = {there: bearing(positions[here], positions[first])[0] for there, first in firsts.items()}
            return Viewpoint(id=here, position=(x, y, 1.5), neighbors=list(firsts), headings_rad=headings_rad)

        layout = Layout(name=self.building.id, viewpoints=list(map(viewpoint, kept)))
        captions = {here: self.building.captions(here) for here in kept}
        return Home(Building(self.building.id, layout, lambda: captions), self.visibility, self._points)
