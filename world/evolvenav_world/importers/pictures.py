"""The ways in which tours store a panorama. Headers are checked at once, and pixels are decoded later."""

import math
from collections.abc import Callable, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

from PIL import Image, ImageChops

from evolvenav_world.errors import UserError
from evolvenav_world.importers.tour import Picture
from evolvenav_world.views.images import opened, read_image
from evolvenav_world.views.projections import cube_to_panorama

MAX_WIDTH = 4096  # what every browser can show as one texture
FACE_PIXELS = MAX_WIDTH // 4
FACE_LETTERS = "frblud"  # in the order that `cube_to_panorama` takes them


def size_of(path: Path) -> tuple[int, int]:
    with opened(path) as image:
        return image.size


def cube(paths: Sequence[Path]) -> Picture:
    for path in paths:
        width, height = size_of(path)
        if width != height:
            raise UserError(f"{path} is {width}×{height}, and a cube's face is square")
    return lambda: cube_to_panorama([read_image(path, FACE_PIXELS) for path in paths])


class Level(NamedTuple):
    """A cube at one size, cut into tiles."""

    side: int
    tile_side: int
    tile: Callable[[str, int, int], Path]  # by face letter, row and column

    def places(self) -> list[tuple[int, int]]:
        steps = range(math.ceil(self.side / self.tile_side))
        return list(product(steps, steps))

    def is_whole(self) -> bool:
        return all(self.tile(letter, *place).is_file() for letter in FACE_LETTERS for place in self.places())

    def face(self, letter: str) -> Image.Image:
        face = Image.new("RGB", (self.side, self.side))
        for row, column in self.places():
            left, top = column * self.tile_side, row * self.tile_side
            size = min(self.tile_side, self.side - left), min(self.tile_side, self.side - top)
            face.paste(read_image(self.tile(letter, row, column)).resize(size), (left, top))
        face.thumbnail((FACE_PIXELS, FACE_PIXELS))
        return face


def tiled_cube(levels: Sequence[Level]) -> Picture | None:
    """From the smallest whole level that is sharp enough, or else the largest whole one. None if none is whole."""
    usable = [level for level in levels if level.side <= min(8 * FACE_PIXELS, 64 * level.tile_side)]
    for level in sorted(usable, key=lambda level: (level.side < FACE_PIXELS, abs(level.side - FACE_PIXELS))):
        if level.is_whole():
            return lambda: cube_to_panorama([level.face(letter) for letter in FACE_LETTERS])
    return None


def turned(picture: Picture, heading_rad: float) -> Picture:
    """A picture whose centre faces `heading_rad`, with heading 0 at its centre instead."""

    def turn() -> Image.Image:
        image = picture()
        image = image.resize((image.width // 2 * 2, image.width // 2))
        return ImageChops.offset(image, round(heading_rad / math.tau * image.width), 0)

    return turn
