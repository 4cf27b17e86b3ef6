"""What the windows look out on: outer walls, a lawn, a fence, shrubs and trees."""

import numpy as np
from numpy.random import Generator

from evolvenav_world.houses.catalogue import models_of
from evolvenav_world.houses.geometry import CEILING_M, Box, collide, stack
from evolvenav_world.houses.render import textures
from evolvenav_world.houses.render.decor import WHITE
from evolvenav_world.houses.render.parts import Finish, Part, block, linear
from evolvenav_world.houses.render.shell import band
from evolvenav_world.houses.storey import Piece, Storey

GROUND_M = -0.15
LAWN_M = 6.0  # from the house to the fence


def grounds(storey: Storey, rng: Generator) -> list[Part]:
    plot = _plot(storey)
    grass = Finish(texture=textures.speckle(rng, "74904a", 0.09), repeat_m=3.0)
    woods = Finish(texture=textures.speckle(rng, "55733f", 0.25), repeat_m=7.0)
    parts = [block(plot.grown(100.0)._replace(z0=-1.0, z1=GROUND_M), grass)]
    for side in plot.sides():
        pickets = (side.around(along_m, 0.09) for along_m in np.arange(side.start_m, side.end_m, 0.16))
        parts += [block(picket.box(0.0, 0.02, GROUND_M, 0.95), WHITE) for picket in pickets]
        parts += [block(side.box(-0.04, 0.0, rail_m, rail_m + 0.08), WHITE) for rail_m in (0.1, 0.65)]
        parts.append(block(side.longer(2.0).box(-2.0, -1.0, GROUND_M, 1.75), woods))
    return parts


def facade(storey: Storey) -> list[Part]:
    """The outer walls, and the flat roofs that an upper window may look down on."""
    roofs = [room.box.grown(-0.13) for room in storey.rooms if room.label != "hallway"]
    parts = [block(roof._replace(z0=CEILING_M + 0.2, z1=CEILING_M + 0.26), Finish(linear("77726c"))) for roof in roofs]
    sides = [side for room in storey.rooms for side in room.box.sides()]
    for index, side in enumerate(sides):
        for outer in side._replace(inward=-side.inward).without(sides[:index] + sides[index + 1 :]):
            parts += band(outer, storey.openings, (GROUND_M, CEILING_M, 0.0), Finish(linear("d8d0c0")))
    return parts


def planting(storeys: list[Storey], rng: Generator) -> list[Piece]:
    """Shrubs and trees in view of each window, wherever they are clear of the house."""
    rooms = stack(room.box.grown(0.3) for room in storeys[0].rooms)
    plants: list[Piece] = []
    for side in (opening.side for storey in storeys for opening in storey.openings if opening.kind == "window"):
        for kind, along_m, out_m in (("shrub", -2.5, 4.5), ("shrub", 2.5, 4.0), ("tree", -3.0, 6.0), ("tree", 4, 9.0)):
            models = models_of(kind)
            x, y = side.point(side.middle_m + along_m + rng.uniform(-1, 1), -out_m)
            plant = Piece(models[rng.integers(len(models))], x, y, GROUND_M, rng.uniform(0, 6))
            crowded = any(other.model.kind == kind and other.box.contains(x, y) for other in plants)
            if not crowded and not collide(stack([plant.box]), rooms)[0]:
                plants.append(plant)
    return plants


def _plot(storey: Storey) -> Box:
    rooms = stack(room.box for room in storey.rooms)
    return Box(*rooms[:, :3].min(axis=0), *rooms[:, 3:].max(axis=0)).grown(LAWN_M)
