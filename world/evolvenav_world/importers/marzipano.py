"""What the Marzipano Tool exports: `data.js`, and cubes in `tiles/<scene>/<level>/<face>/<row>/<column>.jpg`."""

import re
from functools import partial
from pathlib import Path

from PIL import Image
from pydantic import Field, PositiveInt

from evolvenav_world.errors import UserError
from evolvenav_world.importers.archive import inside
from evolvenav_world.importers.pictures import FACE_LETTERS, FACE_PIXELS, Level, size_of, tiled_cube
from evolvenav_world.importers.scripts import Camel, as_shape, parse_literal, read_description
from evolvenav_world.importers.tour import Hotspot, Picture, Scene, Tour, check_count
from evolvenav_world.views.images import read_image
from evolvenav_world.views.projections import cube_to_panorama

OPENING = re.compile(r"APP_DATA\s*=\s*(?=\{)")
PREVIEW_ORDER = "bdflru"  # of the faces in `preview.jpg`, from the top


class View(Camel):
    yaw: float = 0.0


class Link(Camel):
    yaw: float
    target: str


class Size(Camel):
    tile_size: PositiveInt
    size: PositiveInt


class Place(Camel):
    id: str
    name: str = ""
    levels: list[Size] = Field(max_length=32)
    initial_view_parameters: View = View()
    link_hotspots: tuple[Link, ...] = ()


class AppData(Camel):
    name: str = ""
    scenes: list[Place]


def read_marzipano(file: Path, top: Path) -> Tour:
    text = read_description(file)
    if not (opening := OPENING.search(text)):
        raise UserError(f"{file} is malformed: it does not set APP_DATA to an object, as Marzipano's does")
    data = as_shape(file, parse_literal(file, text, opening.end()), AppData)
    check_count(file, len(data.scenes))
    scenes: dict[str, Scene] = {}
    for place in data.scenes:
        if place.id in scenes:
            raise UserError(f"{file} is malformed: a second scene has the id {place.id!r}")
        scenes[place.id] = Scene(
            place.name,
            _picture(place, inside(top, file.parent / "tiles" / place.id), top),
            [Hotspot(link.target, link.yaw) for link in place.link_hotspots],
            first_yaw_rad=place.initial_view_parameters.yaw,
        )
    return Tour(file, data.name, scenes)


def _picture(place: Place, folder: Path, top: Path) -> Picture:
    def tile(level: int, face: str, row: int, column: int) -> Path:
        return inside(top, folder / str(level) / face / str(row) / f"{column}.jpg")

    levels = [Level(level.size, level.tile_size, partial(tile, index)) for index, level in enumerate(place.levels)]
    if picture := tiled_cube(levels):
        return picture
    preview = inside(top, folder / "preview.jpg")
    if not preview.is_file():
        raise UserError(f"{folder} has no level with all of its tiles, and no preview.jpg")
    width, height = size_of(preview)
    if height != 6 * width:
        raise UserError(f"{preview} is {width}×{height}, and should be six square faces in a column")
    return partial(_from_preview, preview)


def _from_preview(path: Path) -> Image.Image:
    column = read_image(path, FACE_PIXELS)
    side = column.width
    tops = (PREVIEW_ORDER.index(letter) * side for letter in FACE_LETTERS)
    return cube_to_panorama([column.crop((0, top, side, top + side)) for top in tops])
