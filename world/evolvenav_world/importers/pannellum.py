"""A Pannellum tour: its JSON configuration, or the page or script that passes it to `pannellum.viewer`."""

import math
import posixpath
import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from pydantic import Field, PositiveInt

from evolvenav_world.errors import UserError
from evolvenav_world.importers.archive import inside
from evolvenav_world.importers.pictures import FACE_LETTERS, Level, cube, partial_photo, photo, tiled_cube
from evolvenav_world.importers.scripts import Camel, as_shape, parse_literal, read_description
from evolvenav_world.importers.tour import Hotspot, Picture, Scene, Tour, check_count

# A configuration names its scenes, and then a picture of one of these kinds.
SCENES = re.compile(r"""\bscenes["']?\s*:\s*\{""")
PICTURES = re.compile(r"""\b(?:panorama|cubeMap|multiRes)["']?\s*:""")
CALLBACK = re.compile(r"""(Func["']?\s*:\s*)[\w$.]+(?=\s*[,}])""")  # the name of a tooltip's or a click's function
CALL = re.compile(r"pannellum\s*\.\s*viewer\s*\([^,;]{1,200},\s*(?:(?=\{)|([\w$]+))")


class Spot(Camel):
    scene_id: str | None = None
    yaw: float = 0.0
    target_yaw: float | str | None = None  # or "same", or "sameAzimuth"


class MultiRes(Camel):
    base_path: str = ""
    path: str
    fallback_path: str = ""
    extension: str = ""
    tile_resolution: PositiveInt
    max_level: int = Field(ge=1, le=32)
    cube_resolution: int = Field(ge=1, le=2**32)


class Place(Camel):
    type: str = ""
    title: str = ""
    base_path: str = ""
    panorama: str | None = None
    haov: float = Field(360, ge=1, le=360)
    vaov: float = Field(180, ge=1, le=180)
    v_offset: float = Field(0, ge=-90, le=90)
    cube_map: list[str] | None = Field(None, min_length=6, max_length=6)
    multi_res: MultiRes | None = None
    north_offset: float | None = None
    yaw: float = 0.0
    hot_spots: tuple[Spot, ...] = ()


class Defaults(Camel):
    title: str = ""
    first_scene: str | None = None


class Config(Camel):
    default: Defaults = Defaults()
    scenes: dict[str, Place]


def is_pannellum(text: str) -> bool:
    return bool(SCENES.search(text) and PICTURES.search(text))


def read_pannellum(file: Path, top: Path) -> Tour:
    text = CALLBACK.sub(r"\1null", read_description(file))
    config = as_shape(file, _inherited(parse_literal(file, text, _start(file, text))), Config)
    check_count(file, len(config.scenes))
    scenes = {}
    for id, place in config.scenes.items():
        scenes[id] = Scene(
            place.title,
            _picture(Files(file, top, place.base_path), id, place),
            [_hotspot(spot.scene_id, spot) for spot in place.hot_spots if spot.scene_id is not None],
            heading_hint_rad=None if place.north_offset is None else math.radians(place.north_offset),
            first_yaw_rad=math.radians(place.yaw),
        )
    return Tour(file, config.default.title, scenes, config.default.first_scene)


def _start(file: Path, text: str) -> int:
    """Where the configuration begins: in the call, where the variable that it passes is set, or at the first brace."""
    call = CALL.search(text)
    if call and not call[1]:
        return call.end()
    opening = re.search(rf"{re.escape(call[1])}\s*=\s*(?=\{{)" if call else r"(?=\{)", text)
    if not opening:
        raise UserError(f"{file} does not spell out the configuration that it passes to pannellum.viewer")
    return opening.end()


def _inherited(config: Any) -> Any:
    """Each scene takes the options that it does not set from `default`, and then from the top level."""
    scenes, default = config.get("scenes"), config.get("default", {})
    if not isinstance(scenes, dict) or not isinstance(default, dict):
        return config
    shared = config | default | {"title": ""}
    own = {id: shared | scene if isinstance(scene, dict) else scene for id, scene in scenes.items()}
    return {"default": config | default, "scenes": own}


def _hotspot(target: str, spot: Spot) -> Hotspot:
    arrival_rad = math.radians(spot.target_yaw) if isinstance(spot.target_yaw, float) else None
    return Hotspot(target, math.radians(spot.yaw), arrival_yaw_rad=arrival_rad)


class Files(NamedTuple):
    """Finds the file that a URL in the configuration means. The top of the source stands for the site's root."""

    config: Path
    top: Path
    base: str

    def __call__(self, url: str) -> Path:
        url = url if url.startswith("/") or ":" in url else posixpath.join(self.base, url)
        if re.match(r"//|[A-Za-z][A-Za-z0-9+.-]*:", url):
            raise UserError(f"{self.config} names {url[:80]!r}: only files in the tour's own folder are read")
        name = unquote(url.partition("?")[0])
        beside, from_top = self.config.parent / name, self.top / name.lstrip("/")
        return inside(self.top, beside if not name.startswith("/") and beside.exists() else from_top)


def _picture(files: Files, id: str, place: Place) -> Picture:
    if place.multi_res and place.type in ("multires", ""):
        return _multi_res(files, id, place.multi_res)
    if place.cube_map and place.type in ("cubemap", ""):
        return cube([files(url) for url in place.cube_map])
    if not place.panorama:
        raise UserError(f"{files.config} is malformed: the scene {id!r} has no panorama, cubeMap or multiRes")
    if (place.haov, place.vaov) == (360, 180):
        return photo(files(place.panorama))
    return partial_photo(files(place.panorama), place.haov, place.vaov, place.v_offset)


def _multi_res(files: Files, id: str, tiles: MultiRes) -> Picture:
    def tile(pattern: str, level: int, face: str, row: int = 0, column: int = 0) -> Path:
        values = {"l0": level - 1, "l": level, "s": face, "y": row, "x": column}
        url = tiles.base_path + re.sub(r"%(l0|[lsyx])", lambda match: str(values[match[1]]), pattern)
        return files(f"{url}.{tiles.extension}" if tiles.extension else url)

    sides = {n: tiles.cube_resolution >> (tiles.max_level - n) for n in range(1, tiles.max_level + 1)}
    levels = [Level(side, tiles.tile_resolution, partial(tile, tiles.path, n)) for n, side in sides.items() if side]
    if picture := tiled_cube(levels):
        return picture
    if not tiles.fallback_path:
        raise UserError(f"{files.config}: the scene {id!r} has no level with all of its tiles, and no fallbackPath")
    return cube([tile(tiles.fallback_path, 0, letter) for letter in FACE_LETTERS])
