"""A Pannellum tour: its JSON configuration, or the page or script that passes it to `pannellum.viewer`."""

import math
import posixpath
import re
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field, PositiveInt

from evolvenav_world.errors import UserError
from evolvenav_world.importers.constants import UNREAD, Code, as_text
from evolvenav_world.importers.photospheres import Framing, framed_photo, levelled, read_photosphere
from evolvenav_world.importers.pictures import FACE_LETTERS, Level, cube, tiled_cube
from evolvenav_world.importers.scripts import URL, Script, find_url
from evolvenav_world.importers.shapes import Camel, as_shape
from evolvenav_world.importers.source import Source, listing
from evolvenav_world.importers.tour import Hotspot, Picture, Scene, Tour, check_count, check_link_count

Options = dict[str, Any]

PICTURE_OPTIONS = {"panorama", "cubeMap", "multiRes"}
DISPENSABLE_OPTIONS = ("title", "firstScene", "yaw", "northOffset", "hotSpots")  # code in these is skipped


class Spot(Camel):
    scene_id: str | None = None
    yaw: float = 0.0
    target_yaw: Any = None  # a number, "same" or "sameAzimuth"
    click_handler_func: Any = None
    click_handler_args: Any = None


class MultiRes(Camel):
    base_path: str = ""
    path: str
    fallback_path: str = ""
    extension: str = ""
    tile_resolution: PositiveInt
    max_level: int = Field(ge=1, le=32)
    cube_resolution: int = Field(ge=1, le=2**32)


class PannellumScene(Camel):
    type: str = ""
    title: str = ""
    base_path: str = ""
    panorama: str | None = None
    haov: float | None = Field(None, ge=1, le=360)
    vaov: float | None = Field(None, ge=1, le=180)
    v_offset: float | None = Field(None, ge=-90, le=90)
    horizon_pitch: float | None = None
    horizon_roll: float | None = None
    ignore_xmp: bool = Field(False, alias="ignoreGPanoXMP")
    cube_map: list[str] | None = Field(None, min_length=6, max_length=6)
    multi_res: MultiRes | None = None
    north_offset: float | None = None
    yaw: float = 0.0
    hot_spots: list[Any] = Field([])

    def framing(self, own: Framing) -> Framing:
        """The configuration goes before what the photo says of itself."""
        given = (self.haov, self.vaov, self.v_offset, self.horizon_pitch, self.horizon_roll, self.north_offset)
        return own._replace(**{key: deg for key, deg in zip(own._fields, given, strict=True) if deg is not None})


class Defaults(Camel):
    title: str = ""
    first_scene: str | None = None


class Config(Camel):
    default: Defaults = Defaults()
    scenes: dict[str, PannellumScene]


class Spots(Camel):
    scenes: dict[str, dict[str, list[Spot]]]  # nested as in the file, so that an error names the place


def find_configs(script: Script) -> list[Options]:
    """The tours that are passed to the viewer, or else those that the file spells out."""
    viewers = [call for call in script.calls if call.name == "viewer" and len(call.arguments) > 1]
    passed = [call.arguments[1] for call in viewers]
    configs = [config for config in passed if isinstance(config, dict) and "scenes" in config]
    configs = configs or [config for config in script.objects_with("scenes") if _has_pictures(config["scenes"])]
    if spelt_out := [config for config in configs if not isinstance(config["scenes"], Code)]:
        return list({id(config): config for config in spelt_out}.values())
    unknown = [config["scenes"] for config in configs] + [config for config in passed if isinstance(config, Code)]
    if script.errors or unknown:
        raise script.errors[0] if script.errors else UserError(f"{unknown[0]}, and the tour's scenes are in it")
    if passed or script.objects_with("panorama"):
        raise UserError(f"{script.file} has no `scenes`, so it shows one panorama and is no tour")
    return []


def _has_pictures(scenes: Any) -> bool:
    places = scenes.values() if isinstance(scenes, dict) else []
    return any(isinstance(place, dict) and place.keys() & PICTURE_OPTIONS for place in places)


def read_pannellum(script: Script, source: Source) -> Tour:
    file, (options, *others) = script.file, find_configs(script)
    if others:
        source.warn(f"{file.name} has {len(others) + 1} tours: only the first is imported")
    config = as_shape(file, _inherited(script, options, source), Config)
    _add_hotspots(script, config, source)
    hotspots = _hotspots(script, config, source)
    scenes = {}
    for id, place in config.scenes.items():
        picture, framing = _picture(Files(file, source, place.base_path), id, place)
        scenes[id] = Scene(
            place.title,
            picture,
            hotspots[id],
            heading_hint_rad=None if framing.heading_deg is None else math.radians(framing.heading_deg),
            first_yaw_rad=math.radians(place.yaw),
        )
    return Tour(file, config.default.title, scenes, config.default.first_scene)


def _known(options: Any, source: Source) -> Any:
    """Without the options that are null, or that are code and can be done without."""
    if not isinstance(options, dict):
        return options
    skipped = [key for key in (*DISPENSABLE_OPTIONS, UNREAD) if isinstance(options.get(key), Code)]
    for key in skipped:
        source.warn(f"{options[key]}: {'whatever it sets' if key == UNREAD else f'the option {key}'} is left out")
    return {key: value for key, value in options.items() if value is not None and key not in skipped}


def _inherited(script: Script, options: Options, source: Source) -> Options:
    """Each scene takes the options that it does not set from `default`, and then from the top level."""
    options = _known(options, source)
    scenes, default = options.get("scenes"), _known(options.get("default", {}), source)
    if not isinstance(scenes, dict) or not isinstance(default, dict):
        return options
    scenes = scenes | _added_scenes(script)
    if code := scenes.pop(UNREAD, None):
        if not scenes:
            raise UserError(f"{code}, and the tour's scenes are in it")
        source.warn(f"{code}: any scene that it adds is left out")
    check_count(script.file, len(scenes))
    used = {field.alias for field in PannellumScene.model_fields.values()} - {"title"}
    shared = {key: value for key, value in (options | default).items() if key in used}
    places = {id: shared | _known(own, source) if isinstance(own, dict) else own for id, own in scenes.items()}
    spots = (place.get("hotSpots") for place in places.values() if isinstance(place, dict))
    check_link_count(script.file, sum(len(found) for found in spots if isinstance(found, list)))
    return {"default": options | default, "scenes": places}


def _added_scenes(script: Script) -> Options:
    added: Options = {}
    for call in script.calls:
        match call.name, call.arguments:
            case "addScene", [str(id), dict(options)]:
                added[id] = options
            case "addScene", _:
                added[UNREAD] = call.code
    return added


def _add_hotspots(script: Script, config: Config, source: Source) -> None:
    unread = [code for code in script.lost_changes if b"hotSpots" in (code.node.text or b"")]
    for call in script.calls:
        match call.name, call.arguments:
            case "addHotSpot", [dict(spot), str(id)] if id in config.scenes:
                config.scenes[id].hot_spots.append(spot)
            case "addHotSpot", _:
                unread.append(call.code)
    for code in unread:
        source.warn(f"{code}: any hotspot that it adds is left out")


def _hotspots(script: Script, config: Config, source: Source) -> dict[str, list[Hotspot]]:
    """Each scene's links. The hotspots that are none are reported."""
    readable = {
        id: {"hotSpots": [_known(spot, source) for spot in place.hot_spots if _is_readable(id, spot, source)]}
        for id, place in config.scenes.items()
    }
    links: dict[str, list[Hotspot]] = {id: [] for id in config.scenes}
    loads = [call for call in script.calls if call.name == "loadScene" and call.arguments]
    idle = []
    for id, lists in as_shape(script.file, {"scenes": readable}, Spots).scenes.items():
        for spot in lists["hotSpots"]:
            handler = spot.click_handler_func
            asked = [call.arguments[0] for call in loads if isinstance(handler, Code) and handler.holds(call.code)]
            target = spot.scene_id if spot.scene_id is not None else _handled_target(spot, asked, config)
            if target is None:
                idle.append(f"{id!r} at {spot.yaw:g}°" + " (its click handler is not run)" * (handler is not None))
                continue
            arrival_rad = math.radians(spot.target_yaw) if isinstance(spot.target_yaw, int | float) else None
            links[id].append(Hotspot(target, math.radians(spot.yaw), arrival_yaw_rad=arrival_rad))
    if idle:
        source.warn(f"{script.file.name}: hotspots that name no scene are left out, in {listing(idle)}")
    return links


def _is_readable(id: str, spot: Any, source: Source) -> bool:
    needed = (spot.get("sceneId"), spot.get("yaw")) if isinstance(spot, dict) else (spot,)
    if code := next((value for value in needed if isinstance(value, Code)), None):
        source.warn(f"{code}: a hotspot of {id!r} is left out")
    return code is None and spot is not None


def _handled_target(spot: Spot, asked: list[Any], config: Config) -> str | None:
    """Where a click handler leads whose one `loadScene` is `asked` for a constant, or for a handler's argument."""
    if len(asked) != 1:
        return None
    if not isinstance(asked[0], Code):
        return as_text(asked[0])
    given = spot.click_handler_args
    values = given.values() if isinstance(given, dict) else given if isinstance(given, list) else [given]
    named = {value for value in values if isinstance(value, str) and value in config.scenes}
    return named.pop() if len(named) == 1 else None


class Files(NamedTuple):
    """Finds the file that a URL in the configuration means."""

    config: Path
    source: Source
    base: str

    def __call__(self, url: str) -> Path:
        url = url if url.startswith("/") or URL.match(url) else posixpath.join(self.base, url)
        if URL.match(url):
            raise UserError(f"{self.config} names {url[:80]!r}: only files in the tour's own folder are read")
        return find_url(url, self.config.parent, self.source)


def _picture(files: Files, id: str, place: PannellumScene) -> tuple[Picture, Framing]:
    framing = place.framing(Framing())
    if place.multi_res and place.type in ("multires", ""):
        return levelled(_multi_res(files, id, place.multi_res), framing), framing
    if place.cube_map and place.type in ("cubemap", ""):
        return levelled(cube([files(url) for url in place.cube_map]), framing), framing
    if not place.panorama:
        raise UserError(f"{files.config} is malformed: the scene {id!r} has no panorama, cubeMap or multiRes")
    photo = read_photosphere(files(place.panorama), files.source, place.ignore_xmp)
    framing = place.framing(photo.framing)
    return framed_photo(photo._replace(framing=framing)), framing


def _multi_res(files: Files, id: str, tiles: MultiRes) -> Picture:
    def tile(pattern: str, level: int, face: str, row: int = 0, column: int = 0) -> Path:
        values = {"l0": level - 1, "l": level, "s": face, "y": row, "x": column}
        url = tiles.base_path + re.sub(r"%(l0|[lsyx])", lambda match: str(values[match[1]]), pattern)
        url = url.lstrip("/") if files.base and not URL.match(url) else url  # a scene's basePath goes before it
        return files(f"{url}.{tiles.extension}" if tiles.extension else url)

    sides = {n: tiles.cube_resolution >> (tiles.max_level - n) for n in range(1, tiles.max_level + 1)}
    levels = [Level(side, tiles.tile_resolution, partial(tile, tiles.path, n)) for n, side in sides.items() if side]
    if picture := tiled_cube(levels):
        return picture
    if not tiles.fallback_path:
        raise UserError(f"{files.config}: the scene {id!r} has no level with all of its tiles, and no fallbackPath")
    return cube([tile(tiles.fallback_path, 0, letter) for letter in FACE_LETTERS])
