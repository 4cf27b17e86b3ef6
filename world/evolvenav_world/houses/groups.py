"""Furniture that belongs together. A group is drawn with its back to the line y = 0, and faces +y."""

import math
from dataclasses import dataclass, field
from random import Random
from typing import Literal

from evolvenav_world.houses.catalogue import models_of
from evolvenav_world.houses.geometry import CEILING_M
from evolvenav_world.houses.storey import Piece

Place = Literal["wall", "corner", "middle", "opposite"]  # opposite: across the room from its first group


@dataclass(frozen=True)
class Group:
    core: list[Piece]
    extras: list[list[Piece]] = field(default_factory=list)  # each is added where the whole of it fits
    place: Place = "wall"
    access_m: float = 0.6  # floor kept free in front of the core
    required: bool = False


class Designer:
    """Picks models at random, and sets them in relation to each other."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng

    def at(self, kind: str, x: float, y: float, facing_rad: float = 0.0) -> Piece:
        return Piece(self.rng.choice(models_of(kind)), x, y, 0.0, facing_rad)

    def standing(self, kind: str, x: float = 0.0) -> Piece:
        piece = self.at(kind, x, 0.0)
        return piece._replace(y=piece.model.depth_m / 2)

    def hung(self, kind: str, x: float = 0.0, bottom_m: float = 1.2) -> Piece:
        return self.standing(kind, x)._replace(z=bottom_m)

    def on(self, base: Piece, kind: str, shift_m: float = 0.0) -> Piece:
        piece = self.at(kind, base.x + shift_m, base.y)
        y = max(base.y, base.box.y0 + piece.model.depth_m / 2 + 0.01)  # it may overhang in front, but not behind
        return piece._replace(y=y, z=base.box.z1)

    def over(self, base: Piece, kind: str, shift_m: float = 0.0) -> Piece:
        piece = self.on(base, kind, shift_m)
        return piece._replace(z=CEILING_M - piece.model.height_m)

    def beside(self, other: Piece, kind: str, hand: int, gap_m: float = 0.06) -> Piece:
        piece = self.standing(kind)
        return piece._replace(x=other.x + hand * ((other.model.width_m + piece.model.width_m) / 2 + gap_m))

    def before(self, other: Piece, kind: str, gap_m: float, facing_rad: float = math.pi) -> Piece:
        piece = self.at(kind, other.x, 0.0, facing_rad)
        return piece._replace(y=other.box.y1 + gap_m + piece.model.depth_m / 2)

    def row(self, *kinds: str) -> list[Piece]:
        """Pieces that touch each other, centred on x = 0."""
        pieces = [self.standing(kinds[0])]
        for kind in kinds[1:]:
            pieces.append(self.beside(pieces[-1], kind, 1, gap_m=0.0))
        middle_m = (pieces[0].box.x0 + pieces[-1].box.x1) / 2
        return [piece._replace(x=piece.x - middle_m) for piece in pieces]

    def single(self, kind: str, place: Place = "corner", access_m: float = 0.0, required: bool = False) -> Group:
        return Group([self.standing(kind)], place=place, access_m=access_m, required=required)

    def on_wall(self, kind: str, bottom_m: float = 1.2) -> Group:
        return Group([self.hung(kind, bottom_m=bottom_m)], access_m=0.3)

    def rug(self, kind: str) -> Group:
        return Group([self.at(kind, 0.0, 0.0)], place="middle", access_m=0.0)

    def display(self, kind: str, above: str = "painting") -> Group:
        """A low piece of furniture with ornaments on it, and something on the wall above."""
        base = self.standing(kind)
        ornaments = [self.rng.choice(["table lamp", "vase"]), self.rng.choice(["small plant", "flowers"])]
        shifts_m = [hand * (base.model.width_m / 2 - 0.24) for hand in (-1, 1)]
        extras = [[self.on(base, ornament, shift_m)] for ornament, shift_m in zip(ornaments, shifts_m, strict=True)]
        return Group([base], [[self.hung(above, bottom_m=1.32)], *extras])


def mirrored(piece: Piece) -> Piece:
    return piece._replace(x=-piece.x, facing_rad=-piece.facing_rad)
