"""What the readers of the formats make of a source."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.layout import Layout, Position
from evolvenav_world.errors import UserError
from evolvenav_world.views.captions import Captions

MAX_SCENES = 2000
MAX_LINKS = 20 * MAX_SCENES
HEADERS = "the columns photo, x and y, or from, to and yaw"
FORMATS = f"What is read: Marzipano exports, Pannellum tours, building folders, and photos with a table of {HEADERS}"

Picture = Callable[[], Image.Image]  # decodes an equirectangular image


class Hotspot(NamedTuple):
    """A link. A yaw is an angle to the right of its own picture's centre."""

    target: str
    yaw_rad: float | None = None
    distance_m: float | None = None
    arrival_yaw_rad: float | None = None  # where a visitor looks on arriving, in the target's picture


@dataclass
class Scene:
    name: str
    picture: Picture
    hotspots: list[Hotspot] = field(default_factory=list)
    position: Position | None = None
    heading_rad: float | None = None  # of the picture's centre, if it was measured
    heading_hint_rad: float | None = None  # the same, by a compass that may not have been set
    first_yaw_rad: float = 0.0


@dataclass
class Tour:
    file: Path
    name: str
    scenes: dict[str, Scene]  # by the tour's own ids
    start: str | None = None


class Draft(NamedTuple):
    """A building that is ready to be written. Its pictures have heading 0 at the centre."""

    layout: Layout
    pictures: dict[str, Picture]
    captions: Captions | None = None
    embeddings: dict[str, np.ndarray] | None = None
    episode_files: dict[str, list[Episode]] | None = None


def check_count(file: Path, scenes: int) -> None:
    if not scenes:
        raise UserError(f"{file} has no scenes")
    if scenes > MAX_SCENES:
        raise UserError(f"{file} has more than {MAX_SCENES:,} scenes, which is the limit")


def check_link_count(file: Path, links: int) -> None:
    if links > MAX_LINKS:
        raise UserError(f"{file} has more than {MAX_LINKS:,} links, which is the limit")
