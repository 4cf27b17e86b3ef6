"""A building: its graph, and what can be seen from each viewpoint."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import networkx as nx

from evolvenav_world.captions import Captions, Slot, read_captions
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import read_json
from evolvenav_world.geometry import bearing, nearest_view
from evolvenav_world.layout import Layout, Start


class Link(NamedTuple):
    """An edge, as it is seen from the viewpoint that it leaves."""

    viewpoint: str
    heading_rad: float
    elevation_rad: float
    distance_m: float
    view: int


class Building:
    def __init__(self, id: str, layout: Layout, captions: Callable[[], Captions], panoramas: Path | None = None):
        self.id = id
        self.layout = layout
        self.panoramas = panoramas
        self.positions = {viewpoint.id: viewpoint.position for viewpoint in layout.viewpoints}
        self.links = {v.id: {there: self._link(v.id, there) for there in v.neighbors} for v in layout.viewpoints}
        self._load_captions = captions
        self._distances_m: dict[str, dict[str, float]] = {}

    @classmethod
    def from_folder(cls, folder: Path) -> "Building":
        layout = read_json(folder / "building.json", Layout)
        panoramas = folder / "panoramas" if (folder / "panoramas").is_dir() else None
        return cls(folder.name, layout, lambda: _folder_captions(folder), panoramas)

    def _link(self, here: str, there: str) -> Link:
        angles = bearing(self.positions[here], self.positions[there])
        return Link(there, *angles, math.dist(self.positions[here], self.positions[there]), nearest_view(*angles))

    def require(self, viewpoint: str) -> str:
        if viewpoint not in self.positions:
            raise NotFoundError(f"building {self.id} has no viewpoint {viewpoint!r}")
        return viewpoint

    def start(self, viewpoint: str | None = None, heading_rad: float | None = None) -> tuple[str, float]:
        """A viewpoint and a heading. The building's own start stands in for what is not given."""
        own = self.layout.start or Start(viewpoint=self.layout.viewpoints[0].id)
        start = own if viewpoint is None else Start(viewpoint=self.require(viewpoint))
        return start.viewpoint, start.heading_rad if heading_rad is None else heading_rad

    @cached_property
    def _captions(self) -> Captions:
        return self._load_captions()

    def captions(self, viewpoint: str) -> tuple[Slot, ...]:
        if self.require(viewpoint) not in self._captions:
            raise NotFoundError(f"the captions of building {self.id} lack viewpoint {viewpoint}")
        return self._captions[viewpoint]

    def panorama(self, viewpoint: str) -> Path:
        path = self.panoramas and self.panoramas / f"{self.require(viewpoint)}.jpg"
        if not path or not path.is_file():
            raise NotFoundError(f"building {self.id} has no panorama of viewpoint {viewpoint!r}")
        return path

    @cached_property
    def graph(self) -> nx.Graph:
        edges = {
            here: {there: {"weight": link.distance_m} for there, link in links.items()}
            for here, links in self.links.items()
        }
        return nx.Graph(edges)

    def distance_m(self, origin: str, goals: Sequence[str]) -> float:
        """Along the graph to the nearest goal: infinite if none can be reached."""
        return min(self.distances_m(goal).get(origin, math.inf) for goal in goals)

    def distances_m(self, origin: str) -> dict[str, float]:
        if origin not in self._distances_m:
            self._distances_m[origin] = nx.single_source_dijkstra_path_length(self.graph, self.require(origin))
        return self._distances_m[origin]

    def shortest_paths(self, origin: str) -> dict[str, list[str]]:
        return nx.single_source_dijkstra_path(self.graph, origin)

    def shortest_path(self, origin: str, goals: Sequence[str]) -> list[str]:
        goal = min(goals, key=lambda goal: self.distance_m(origin, [goal]))
        return list(nx.dijkstra_path(self.graph, origin, goal))

    def edges_of(self, path: Sequence[str]) -> list[Link]:
        for viewpoint in path:
            self.require(viewpoint)
        for here, there in pairwise(path):
            if there not in self.links[here]:
                raise UserError(f"the move from {here} to {there} is no edge of building {self.id}")
        return [self.links[here][there] for here, there in pairwise(path)]


def _folder_captions(folder: Path) -> Captions:
    try:
        return read_captions(folder / "captions.json")
    except NotFoundError as error:
        raise NotFoundError(f"{error}: `evolvenav data features` makes it from the panoramas") from None
