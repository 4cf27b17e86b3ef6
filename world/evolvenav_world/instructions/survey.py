"""The ground truth about a building that instructions are written from."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from random import Random

import networkx as nx

from evolvenav_world.env.building import Building
from evolvenav_world.env.geometry import nearest_view
from evolvenav_world.instructions.grammar import say
from evolvenav_world.instructions.names import ADJECTIVES, DECOR, OTHER_NAMES
from evolvenav_world.views.landmarks import SYNONYMS, THINGS, landmarks_seen

PLAIN_THINGS = frozenset(THINGS) - {"door", "doorway", "window"}
COMMONPLACE = 5  # a thing that more viewpoints stand by marks no place
STOREY_M = (2.0, 4.0)  # the range of heights in a building of two storeys


class Survey:
    """`rooms` gives the room of each viewpoint that has one, and `things` the viewpoints that stand by each thing.

    A `careful` writer, for episodes that people read, keeps to usual words, and says nothing that it does not know. The
    other kind is for training, and draws its colours blind, since the agent sees none.
    """

    def __init__(
        self, building: Building, rooms: Mapping[str, str], things: Mapping[str, Sequence[str]], careful: bool = False
    ):
        self.building, self.rooms, self.things, self.careful = building, rooms, things, careful
        self.by_room = {room: [v for v in rooms if rooms[v] == room] for room in sorted(set(rooms.values()))}

    @cached_property
    def areas(self) -> dict[str, list[str]]:
        """For each viewpoint in a room, all those of that very room."""
        graphs = (self.building.graph.subgraph(viewpoints) for viewpoints in self.by_room.values())
        return {v: sorted(area) for graph in graphs for area in nx.connected_components(graph) for v in area}

    @cached_property
    def upstairs(self) -> frozenset[str]:
        """Empty unless the building has two storeys."""
        heights_m = {viewpoint: position[2] for viewpoint, position in self.building.positions.items()}
        low_m, high_m = min(heights_m.values()), max(heights_m.values())
        two = STOREY_M[0] < high_m - low_m < STOREY_M[1]
        return frozenset(v for v, height_m in heights_m.items() if two and height_m > (low_m + high_m) / 2)

    def name(self, rng: Random, landmark: str) -> str:
        """A landmark as someone might put it."""
        if self.careful:
            return SYNONYMS[landmark][0] if landmark in SYNONYMS and rng.random() < 0.35 else landmark
        word = say(rng, OTHER_NAMES[landmark]) if landmark in OTHER_NAMES and rng.random() < 0.4 else landmark
        return f"{say(rng, ADJECTIVES)} {word}" if rng.random() < 0.1 else word

    def decor(self, rng: Random) -> str:
        return f" {say(rng, DECOR)}" if not self.careful and rng.random() < 0.08 else ""

    def thing_by(self, rng: Random, viewpoints: Sequence[str]) -> str | None:
        """Something that one of the viewpoints stands by. People name the rarer things."""
        things = [thing for thing, places in self.things.items() if any(place in viewpoints for place in places)]
        things = [thing for thing in things if len(self.things[thing]) <= COMMONPLACE or not self.careful]
        return rng.choices(things, [len(self.things[thing]) ** -1.3 for thing in things])[0] if things else None

    def thing_towards(self, rng: Random, viewpoint: str, heading_rad: float) -> str | None:
        seen = landmarks_seen(self.building.captions(viewpoint), nearest_view(heading_rad, 0.0))
        things = [name for name in seen if name in PLAIN_THINGS][:2]
        return rng.choices(things, (3, 1)[: len(things)])[0] if things else None
