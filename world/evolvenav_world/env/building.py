"""A building: its graph, and what can be seen from each viewpoint."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise
from pathlib import Path

import networkx as nx
import numpy as np

from evolvenav_world.env.layout import Layout, Start, Viewpoint
from evolvenav_world.env.panorama import Link
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import read_json
from evolvenav_world.views.captions import Captions, Slot
from evolvenav_world.views.features import encoder_width
from evolvenav_world.views.landmarks import landmarks_seen
from evolvenav_world.views.panoramas import Photos
from evolvenav_world.views.store import WORDS, ViewStore


class Building:
    def __init__(self, id: str, layout: Layout, captions: Callable[[], Captions], store: ViewStore | None = None):
        self.id = id
        self.layout = layout
        self.store = store or ViewStore(id)
        self.positions = {viewpoint.id: viewpoint.position for viewpoint in layout.viewpoints}
        self.links = {v.id: {there: self._link(v, there) for there in v.neighbors} for v in layout.viewpoints}
        self._load_captions = captions
        self._distances_m: dict[str, dict[str, float]] = {}

    @classmethod
    def from_folder(cls, folder: Path) -> "Building":
        layout = read_json(folder / "building.json", Layout)
        photos = Photos(folder / "panoramas") if (folder / "panoramas").is_dir() else None
        store = ViewStore(folder.name, folder.parent.parent, folder / "captions.json", photos)
        return cls(folder.name, layout, store.read_captions, store)

    def _link(self, here: Viewpoint, there: str) -> Link:
        return Link.between(here.position, there, self.positions[there], here.headings_rad.get(there))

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
        return self._captions[viewpoint] if self.require(viewpoint) in self._captions else self.store.tags(viewpoint)

    def features(self, encoder: str, viewpoint: str) -> np.ndarray:
        """[36 views, the encoder's width], in float32. The array is shared between callers."""
        return self.store.features(encoder, self.require(viewpoint))

    def unperceived(self, perception: str) -> list[str]:
        """The viewpoints that have no words yet, or no features of that encoder."""
        if perception == WORDS:
            lacking = [viewpoint for viewpoint in self.positions if viewpoint not in self._captions]
        else:
            encoder_width(perception)
            lacking = [viewpoint for viewpoint in self.positions if self.store.dataset(perception, viewpoint) is None]
        return [viewpoint for viewpoint in lacking if not self.store.is_cached(perception, viewpoint)]

    def landmarks(self, viewpoint: str, view: int) -> list[str]:
        """What one of the 36 views shows: by `t2t_landmarks/` if that has this building, and else by the captions."""
        if self.store.has_phrases:
            return list(self.store.phrases(self.require(viewpoint))[view])
        return landmarks_seen(self.captions(viewpoint), view)

    @property
    def has_panoramas(self) -> bool:
        return self.store.panoramas is not None

    def panorama(self, viewpoint: str) -> Path:
        """An equirectangular JPEG, with heading 0 at its centre."""
        return self.store.panoramas_of(self.require(viewpoint)).jpeg(viewpoint)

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
