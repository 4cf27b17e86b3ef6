"""Turns a piece of furniture into parts: from its model, or built here if it has none."""

from dataclasses import replace

from numpy.random import Generator

from evolvenav_world.houses.catalogue import Model
from evolvenav_world.houses.geometry import Box, Side
from evolvenav_world.houses.render import textures
from evolvenav_world.houses.render.decor import BLACK, BRASS, CEILING, MIRROR, PAINTS, SHADE, Decor
from evolvenav_world.houses.render.joinery import frame
from evolvenav_world.houses.render.meshes import model_parts
from evolvenav_world.houses.render.parts import Finish, Part, block, turned
from evolvenav_world.houses.storey import Piece


def piece_parts(piece: Piece, decor: Decor, rng: Generator) -> list[Part]:
    model = piece.model
    if model.source:
        parts = [_restyled(part, decor.restyle(part.finish)) for part in model_parts(model)]
    else:
        parts = {"painting": _painting, "mirror": _mirror, "rug": _rug, "lamp": _lamp}[model.word](model, decor, rng)
    return [part.moved(piece.x, piece.y, piece.z, piece.facing_rad) for part in parts]


def _restyled(part: Part, finish: Finish) -> Part:
    """A new texture is projected on at a slant, so that it needs no coordinates from the model."""
    if finish.texture is part.finish.texture:
        return replace(part, finish=finish)
    uvs = part.corners @ [[1.0, 0.0], [0.3, 1.0], [0.0, 1.0]] / finish.repeat_m
    return replace(part, finish=finish, uvs=uvs)


def _framed(model: Model, surround: Finish, inside: Finish) -> list[Part]:
    back = Side(0, -model.depth_m / 2, 1, -model.width_m / 2, model.width_m / 2)
    panel = block(back.longer(-0.01).box(0.0, model.depth_m / 2, 0.01, model.height_m - 0.01), inside)
    return [panel, *frame(back, (0.0, model.height_m), 0.022, (0.0, model.depth_m), surround)]


def _painting(model: Model, decor: Decor, rng: Generator) -> list[Part]:
    half_m, mount_m = model.width_m / 2, 0.08
    picture = Finish(texture=textures.painting(rng, PAINTS, model.width_m / model.height_m))
    canvas = block(Box(mount_m - half_m, 0, mount_m, half_m - mount_m, 0.003, model.height_m - mount_m), picture, True)
    return [canvas, *_framed(model, BLACK if rng.random() < 0.5 else decor.wood, CEILING)]


def _mirror(model: Model, decor: Decor, rng: Generator) -> list[Part]:
    return _framed(model, BRASS, MIRROR)


def _rug(model: Model, decor: Decor, rng: Generator) -> list[Part]:
    wool = Finish((0.9, 0.9, 0.9), textures.rug(rng, decor.fabric_colour, model.width_m, model.depth_m))
    return [block(Piece(model, 0.0, 0.0).box, wool, stretch=True)]


def _lamp(model: Model, decor: Decor, rng: Generator) -> list[Part]:
    top_m, radius_m = model.height_m, model.width_m / 2
    stand = turned([(0.15, 0.0), (0.15, 0.02), (0.011, 0.03), (0.011, top_m - 0.15)], BRASS)
    return [stand, turned([(radius_m, top_m - 0.3), (0.8 * radius_m, top_m)], SHADE)]
