"""Everything that the camera sees of a house: its parts, its lights and the sun."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evolvenav_world.houses.geometry import Box
from evolvenav_world.houses.house import House
from evolvenav_world.houses.render.decor import decorate
from evolvenav_world.houses.render.furniture import piece_parts
from evolvenav_world.houses.render.garden import facade, grounds, planting
from evolvenav_world.houses.render.joinery import fit_opening
from evolvenav_world.houses.render.parts import Part
from evolvenav_world.houses.render.shell import room_shell
from evolvenav_world.houses.render.staircase import staircase
from evolvenav_world.houses.storey import Opening, Piece, Room, Storey

DAYLIGHT = np.array([0.97, 1.0, 1.05])
FILL_LIGHT = np.array([1.0, 0.95, 0.88])
LAMPLIGHT = np.array([1.0, 0.7, 0.4])
SUN_ELEVATION_RAD = math.radians(36)


class Light(NamedTuple):
    """An invisible box that shines."""

    box: Box
    intensity: np.ndarray  # RGB
    room: Box
    aim: tuple[float, float, float] = (0.0, 0.0, 0.0)  # zero shines every way
    radius_m: float = 0.0  # nothing this close to it casts a shadow, so a lamp shines through its shade


@dataclass(frozen=True)
class Stage:
    parts: list[Part]
    lights: list[Light]
    to_sun: tuple[float, float, float]
    sources: set[str]  # the models to credit


def build_stage(house: House) -> Stage:
    ground, rng = house.storeys[0], np.random.default_rng(abs(house.seed))
    rooms = [(storey, room) for storey in house.storeys for room in storey.rooms]
    schemes = decorate([room.label for _, room in rooms], rng)
    plants = planting(house.storeys, rng)
    parts = grounds(ground, rng) + [part for plant in plants for part in piece_parts(plant, schemes[0], rng)]
    parts += [part.moved(0, 0, storey.floor_m) for storey in house.storeys for part in facade(storey)]
    parts += staircase(ground.flight, schemes[0], rng) if ground.flight else []
    lights = []
    for (storey, room), decor in zip(rooms, schemes, strict=True):
        pieces = [piece for piece in storey.pieces if room.box.contains(piece.x, piece.y)]
        openings = [each for each in storey.openings if room.box.contains(*each.side.point(each.side.middle_m, 0.1))]
        inside = room_shell(room, decor, storey, pieces)
        inside += [part for opening in openings for part in fit_opening(opening, decor)]
        inside += [part for piece in pieces for part in piece_parts(piece, decor, rng)]
        parts += [part.moved(0, 0, storey.floor_m) for part in inside]
        for light in _lights(room, [opening for opening in openings if opening.kind == "window"], pieces):
            lights.append(light._replace(box=light.box.raised(storey.floor_m), room=room.box.raised(storey.floor_m)))
    furniture = [piece for storey in house.storeys for piece in storey.pieces]
    return Stage(parts, lights, _to_sun(ground), {piece.model.source for piece in furniture + plants} - {""})


def _lights(room: Room, windows: list[Opening], pieces: list[Piece]) -> list[Light]:
    """Daylight from each window, the lamps, and a soft fill such as a photographer would bring."""
    box = room.box
    area_m2 = (box.x1 - box.x0) * (box.y1 - box.y0)
    strength = (0.065 if windows else 0.12) * (area_m2 + 3)
    lights = [Light(box.grown(-0.95)._replace(z0=1.6, z1=2.1), FILL_LIGHT * strength, box)]
    for window in windows:
        side = window.side
        pane = side.box(0.22, 0.22, window.bottom_m + 0.1, window.top_m)
        aim = (math.sin(side.facing_rad), math.cos(side.facing_rad), -0.25)
        lights.append(Light(pane, DAYLIGHT * 1.7 * side.length_m * (pane.z1 - pane.z0), box, aim))
    for lamp in (piece for piece in pieces if piece.model.kind in ("table lamp", "floor lamp")):
        height_m = lamp.box.z1 - 0.1
        bulb = Box(lamp.x, lamp.y, height_m, lamp.x, lamp.y, height_m)
        lights.append(Light(bulb, LAMPLIGHT * 0.35, box, radius_m=0.26))
    return lights


def _to_sun(ground: Storey) -> tuple[float, float, float]:
    """The sun slants in through a window of the living room."""
    living = next(room.box for room in ground.rooms if room.label == "living room")
    windows = (opening.side for opening in ground.openings if opening.kind == "window")
    heading_rad = next(side for side in windows if side.shared(living.sides())).facing_rad + math.pi + 0.55
    level = math.cos(SUN_ELEVATION_RAD)
    return level * math.sin(heading_rad), level * math.cos(heading_rad), math.sin(SUN_ELEVATION_RAD)
