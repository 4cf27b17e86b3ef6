"""A generated house, and the ground truth about it that training needs."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from random import Random

import numpy as np

from evolvenav_world.env.geometry import bearing, wrap
from evolvenav_world.env.layout import Layout, Shape, Start, Viewpoint
from evolvenav_world.houses.floorplan import Plan, grow_bungalow, grow_two_storeys
from evolvenav_world.houses.furnishing import furnish
from evolvenav_world.houses.geometry import CAMERA_M, STOREY_M
from evolvenav_world.houses.openings import cut_openings
from evolvenav_world.houses.sight import Scenery, Sighting
from evolvenav_world.houses.storey import Storey, UnfitError
from evolvenav_world.houses.walk import place_viewpoints


@dataclass(frozen=True)
class House:
    seed: int
    storeys: list[Storey]  # from the ground up
    viewpoints: list[Viewpoint]

    def layout(self, name: str) -> Layout:
        plan = [shape for storey in self.storeys for shape in _shapes(storey)]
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
        return {id: scenery.storey.room_at(*point).label for id, (scenery, point) in self.places.items()}

    def sightings(self, viewpoint: str) -> list[Sighting]:
        """The things that are visible from a viewpoint, on the nearest storey, nearest first."""
        return self._sightings[viewpoint]

    def room_ahead(self, viewpoint: str, heading_rad: float) -> str:
        """The label of the room in which a level ray meets its first wall."""
        scenery, point = self.places[viewpoint]
        return scenery.room_ahead(point, heading_rad)

    @cached_property
    def places(self) -> dict[str, tuple[Scenery, np.ndarray]]:
        """For each viewpoint, its storey's scenery and its point on the floor."""
        sceneries = [Scenery(storey) for storey in self.storeys]
        return {
            viewpoint.id: (
                sceneries[round((viewpoint.position[2] - CAMERA_M) / STOREY_M)],
                np.array(viewpoint.position[:2]),
            )
            for viewpoint in self.viewpoints
        }

    @cached_property
    def _sightings(self) -> dict[str, list[Sighting]]:
        return {viewpoint: scenery.sightings(point) for viewpoint, (scenery, point) in self.places.items()}


def _shapes(storey: Storey) -> list[Shape]:
    boxes = [("room", room.label, room.box) for room in storey.rooms]
    boxes += [("wall", "", wall) for wall in storey.walls]
    boxes += [("window", "", opening.box) for opening in storey.openings if opening.kind == "window"]
    boxes += [("furniture", p.model.word, p.box) for p in storey.pieces if p.z == 0 and not p.is_rug]
    boxes += [("stairs", "", well) for well in storey.wells]
    return [
        Shape.model_validate({"kind": kind, "label": label, "floor_m": storey.floor_m, "outline": box.outline()})
        for kind, label, box in boxes
    ]


def _fit_out(plan: Plan, floor_m: float, rng: Random) -> Storey:
    openings = cut_openings(plan, floor_m == 0, rng)
    kitchen_first = sorted(plan.rooms, key=lambda room: room.label != "kitchen")  # the likeliest not to fit
    pieces = [piece for room in kitchen_first for piece in furnish(room, openings, plan.flight, rng)]
    return Storey(plan.rooms, openings, pieces, plan.flight, floor_m)


def generate_house(seed: int, storeys: int = 1) -> House:
    """The same seed always gives the same house."""
    rng = Random(f"house {seed}")
    while True:
        with suppress(UnfitError):
            plans = [grow_bungalow(rng)] if storeys == 1 else grow_two_storeys(rng)
            fitted = [_fit_out(plan, level * STOREY_M, rng) for level, plan in enumerate(plans)]
            return House(seed, fitted, place_viewpoints(fitted))
