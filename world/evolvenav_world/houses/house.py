"""A generated house, and the ground truth about it that training needs."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np

from evolvenav_world.geometry import bearing, wrap
from evolvenav_world.houses.floorplan import grow_rooms
from evolvenav_world.houses.furnishing import furnish
from evolvenav_world.houses.openings import cut_openings
from evolvenav_world.houses.sight import Scenery, Sighting
from evolvenav_world.houses.storey import Storey, UnfitError
from evolvenav_world.houses.walk import place_viewpoints
from evolvenav_world.layout import Layout, Shape, Start, Viewpoint


@dataclass(frozen=True)
class House:
    seed: int
    storey: Storey
    viewpoints: list[Viewpoint]

    def layout(self, name: str) -> Layout:
        storey = self.storey
        windows = [opening for opening in storey.openings if opening.kind == "window"]
        standing = [piece for piece in storey.pieces if piece.z == 0 and not piece.is_rug]
        plan = [Shape(kind="room", label=room.label, outline=room.box.outline()) for room in storey.rooms]
        plan += [Shape(kind="wall", outline=wall.outline()) for wall in storey.walls]
        plan += [Shape(kind="window", outline=window.box.outline()) for window in windows]
        plan += [Shape(kind="furniture", label=piece.model.word, outline=piece.box.outline()) for piece in standing]
        return Layout(name=name, viewpoints=self.viewpoints, plan=plan, start=self._best_view())

    def _best_view(self) -> Start:
        """Of the views along an edge from the living room, the one that is fullest of different things."""

        def fullness(start: Start) -> float:
            ahead = (t for t in self.sightings(start.viewpoint) if abs(wrap(t.heading_rad - start.heading_rad)) < 0.7)
            return sum({thing.word: min(thing.width_rad, 0.3) for thing in ahead}.values())

        rooms, positions = self.room_labels(), {viewpoint.id: viewpoint.position for viewpoint in self.viewpoints}
        starts = [
            Start(viewpoint=here.id, heading_rad=round(bearing(here.position, positions[there])[0], 2))
            for here in self.viewpoints
            for there in here.neighbors
            if rooms[here.id] == "living room"
        ]
        return max(starts, key=fullness)

    def room_labels(self) -> dict[str, str]:
        return {viewpoint: self.storey.room_at(*point).label for viewpoint, point in self._points.items()}

    def sightings(self, viewpoint: str) -> list[Sighting]:
        """The things that are visible from a viewpoint, nearest first."""
        return self._sightings[viewpoint]

    def room_ahead(self, viewpoint: str, heading_rad: float) -> str:
        """The label of the room in which a level ray meets its first wall."""
        return self._scenery.room_ahead(self._points[viewpoint], heading_rad)

    @cached_property
    def _points(self) -> dict[str, np.ndarray]:
        return {viewpoint.id: np.array(viewpoint.position[:2]) for viewpoint in self.viewpoints}

    @cached_property
    def _sightings(self) -> dict[str, list[Sighting]]:
        return {viewpoint: self._scenery.sightings(point) for viewpoint, point in self._points.items()}

    @cached_property
    def _scenery(self) -> Scenery:
        return Scenery(self.storey)


def generate_house(seed: int) -> House:
    """The same seed always gives the same house."""
    rng = Random(f"house {seed}")
    while True:
        with suppress(UnfitError):
            rooms, links = grow_rooms(rng)
            openings = cut_openings(rooms, links, rng)
            kitchen_first = sorted(rooms, key=lambda room: room.label != "kitchen")  # the likeliest not to fit
            pieces = [piece for room in kitchen_first for piece in furnish(room, openings, rng)]
            storey = Storey(rooms, openings, pieces)
            return House(seed, storey, place_viewpoints(storey))
