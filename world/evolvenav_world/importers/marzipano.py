"""What the Marzipano Tool exports: `data.js`, and cubes in `tiles/<scene>/<level>/<face>/<row>/<column>.jpg`."""

from functools import partial
from pathlib import Path
from typing import Any

from PIL import Image
from pydantic import Field, PositiveInt

from evolvenav_world.errors import UserError
from evolvenav_world.importers.constants import UNREAD, Code
from evolvenav_world.importers.pictures import FACE_LETTERS, FACE_PIXELS, Level, size_of, tiled_cube
from evolvenav_world.importers.scripts import Script
from evolvenav_world.importers.shapes import Camel, as_shape
from evolvenav_world.importers.source import Source, listing
from evolvenav_world.importers.tour import Hotspot, Picture, Scene, Tour, check_count, check_link_count
from evolvenav_world.views.images import read_image
from evolvenav_world.views.projections import cube_to_panorama

PREVIEW_ORDER = "bdflru"  # of the faces in `preview.jpg`, from the top
UNNAMED = "Project Title"  # what the tool calls a tour until it is renamed


class View(Camel):
    yaw: float = 0.0


class LinkHotspot(Camel):
    yaw: float
    target: str


class Size(Camel):
    tile_size: PositiveInt
    size: PositiveInt


class MarzipanoScene(Camel):
    id: str
    name: str = ""
    levels: list[Size] = Field(max_length=32)
    initial_view_parameters: View = View()
    link_hotspots: tuple[LinkHotspot, ...] = ()
    info_hotspots: Any = None


class AppData(Camel):
    name: str = ""
    scenes: list[MarzipanoScene]


def find_app_data(script: Script) -> dict[str, Any] | None:
    """The object whose `scenes` are a list of tiled cubes, whatever its variable is called."""
    for data in script.objects_with("scenes"):
        places = data["scenes"] if isinstance(data["scenes"], list) else []
        if any(isinstance(place, dict) and place.keys() & {"levels", "linkHotspots"} for place in places):
            return data
    return None


def read_marzipano(script: Script, source: Source) -> Tour:
    file, given = script.file, find_app_data(script) or {}
    check_count(file, len(given["scenes"]))
    places = [place for place in given["scenes"] if isinstance(place, dict)]
    link_lists = [place.get("linkHotspots") for place in places]
    check_link_count(file, sum(len(links) for links in link_lists if isinstance(links, list)))
    for code in (options.get(UNREAD) for options in (given, *places)):
        if isinstance(code, Code):
            source.warn(f"{code}: whatever it sets is left out")
    data = as_shape(file, given, AppData)
    scenes: dict[str, Scene] = {}
    for place in data.scenes:
        if place.id in scenes:
            raise UserError(f"{file} is malformed: a second scene has the id {place.id!r}")
        scenes[place.id] = Scene(
            place.name,
            _picture(place, source.find(file.parent, f"tiles/{place.id}"), source),
            [Hotspot(link.target, link.yaw) for link in place.link_hotspots],
            first_yaw_rad=place.initial_view_parameters.yaw,
        )
    if noted := [repr(place.id) for place in data.scenes if place.info_hotspots]:
        source.warn(f"{file.name}: info hotspots are left out, in {listing(noted)}")
    return Tour(file, "" if data.name == UNNAMED else data.name, scenes)


def _picture(place: MarzipanoScene, folder: Path, source: Source) -> Picture:
    def tile(level: int, face: str, row: int, column: int) -> Path:
        return source.find(folder, f"{level}/{face}/{row}/{column}.jpg")

    levels = [Level(level.size, level.tile_size, partial(tile, index)) for index, level in enumerate(place.levels)]
    if picture := tiled_cube(levels):
        return picture
    preview = source.find(folder, "preview.jpg")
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
