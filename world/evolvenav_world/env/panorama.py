"""What can be perceived from one viewpoint. These are plain values: none of them leads back to the building."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from evolvenav_world.env.geometry import bearing, nearest_view
from evolvenav_world.env.layout import Position
from evolvenav_world.errors import NotFoundError
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.landmarks import landmarks_seen

IMAGE = "image"  # the perception that is the picture itself. The others are `WORDS` and the encoders' names


class Link(NamedTuple):
    """An edge, as it is seen from the viewpoint that it leaves."""

    viewpoint: str
    heading_rad: float
    elevation_rad: float
    distance_m: float
    view: int  # which of the 36 views shows it
    position: Position  # of the neighbour

    @classmethod
    def between(cls, origin: Position, viewpoint: str, position: Position, heading_rad: float | None = None) -> "Link":
        """`heading_rad` is where the neighbour is seen, if that is not where it lies."""
        bearing_rad, elevation_rad = bearing(origin, position)
        angles = (bearing_rad if heading_rad is None else heading_rad) % math.tau, elevation_rad
        return cls(viewpoint, *angles, math.dist(origin, position), nearest_view(*angles), position)


@dataclass(frozen=True, eq=False)
class Panorama:
    """One visit to a viewpoint."""

    viewpoint: str
    position: Position
    heading_rad: float
    links: tuple[Link, ...]
    captions: tuple[Slot, ...] = ()  # one for each 45°, from heading 0
    phrases: tuple[tuple[str, ...], ...] = ()  # the noun phrases of each of the 36 views
    features: Mapping[str, np.ndarray] = field(default_factory=dict)  # by encoder: [36 views, width], read-only
    image: bytes | None = field(default=None, repr=False)  # an equirectangular JPEG, with heading 0 at its centre
    embeddings: np.ndarray | None = field(default=None, repr=False)  # see views/embeddings.py. Read-only
    matches: Mapping[str, np.ndarray] | None = field(default=None, repr=False)  # by phrase, simulated for training

    def link(self, viewpoint: str) -> Link:
        return next(link for link in self.links if link.viewpoint == viewpoint)

    def landmarks(self, view: int) -> list[str]:
        """What one of the 36 views shows: its phrases if there are any, and otherwise what its captions mention."""
        if self.phrases:
            return list(self.phrases[view])
        if not self.captions:
            raise NotFoundError(f"viewpoint {self.viewpoint} has neither captions nor landmark phrases")
        return landmarks_seen(self.captions, view)
