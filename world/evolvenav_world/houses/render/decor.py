"""Colour schemes: the finishes of each room, and of the furniture in it."""

import re
from dataclasses import dataclass, replace

from numpy.random import Generator

from evolvenav_world.houses.render import textures
from evolvenav_world.houses.render.parts import Finish, linear

WHITE = Finish(linear("f1eee8"), gloss=0.5, roughness=0.2)
CEILING = Finish(linear("f2f0ec"))
BLACK = Finish(linear("2b2a29"), gloss=0.5)
BRASS = Finish(linear("dcb670"), metal=0.8, roughness=0.2)
MIRROR = Finish((0.9, 0.92, 0.92), metal=1.0, roughness=0.0)
SHADE = Finish(linear("ffe6c2"), glow=0.75)
BULB = Finish(linear("fff1da"), glow=5.0)

WALLS = ["d9cdb9", "d5ccbf", "dbd0bd", "d0cdbd"]
ACCENTS = ["8fa38c", "7f98a8", "c4917a", "587572", "c9b08a", "a3b2b8", "53677d"]
FABRICS = ["5d7689", "b07d62", "7f9076", "bd9d62", "5a7a76"]
WOODS = ["b99c7b", "ab8a68", "bfa688", "9c7b5c"]
PAINTS = ["2f4b5e", "b8643f", "7c9273", "d3a44e", "d5a793", "4f7c80"]


@dataclass(frozen=True)
class Decor:
    wall: Finish
    accent: Finish  # one wall, or the kitchen's cupboards
    floor: Finish
    tile: Finish
    wood: Finish
    fabric: Finish
    linen: Finish
    fabric_colour: str

    def restyle(self, finish: Finish) -> Finish:
        """Brings a model's material into the room's scheme, by the name that its maker gave it."""
        rules = {
            r"TEXTILE_generic|coverlet|sobrecolchon.*|Blanquet|sheet|Cloth|Grey_Pillow": self.fabric,
            r"(left|right)?[Pp]illow|[Mm]att?ress.*|Material_Couch": self.linen,
            r"Cupboard-units|Closet": replace(self.accent, gloss=0.5),
            r"bed_venge|fusta_.*|Wenge_.*|wood(Table|Base|Legs)?|WOOD_walnut": self.wood,
            r"Shade|squares_multilamps.*": SHADE,
            r"Main-Bulb|Lamp-inside": BULB,
            r"Metal-Handles|Light-lamp": BRASS,
            r"red|orangeBody|pot": WHITE,
            r".*mirror": MIRROR,
            r"Glass": replace(finish, colour=(0.72, 0.8, 0.8), opacity=min(finish.opacity, 0.2)),
            r"fire": replace(finish, glow=2.0),
            r"(?i:.*(chrome|steel|stainless|alumin|hood).*)": replace(finish, colour=(0.62, 0.62, 0.62), metal=0.7),
        }
        return next((new for names, new in rules.items() if re.fullmatch(names, finish.name)), finish)


def decorate(labels: list[str], rng: Generator) -> list[Decor]:
    """One scheme for each room. The boards and the pale wall colour run through the whole house."""
    boards = Finish(texture=textures.planks(rng, rng.choice(WOODS)), repeat_m=2.8, gloss=0.8, roughness=0.12)
    wood = Finish(texture=textures.timber(rng, "a08060"), gloss=0.5, roughness=0.2)
    wall, linen = Finish(linear(rng.choice(WALLS))), _cloth(rng, "e9e3d8")
    accents, fabrics = rng.permutation(ACCENTS), rng.permutation(FABRICS)
    schemes = []
    for index, label in enumerate(labels):
        accent, fabric = accents[index % len(accents)], fabrics[index % len(fabrics)]
        glaze = textures.tiles(rng, accent if label == "bathroom" else "f0eee8", 8, 4, "d6d2c9")
        tile = Finish(texture=glaze, repeat_m=0.8, gloss=1.0, roughness=0.04)
        floor = _floor(label, rng) or boards
        schemes.append(Decor(wall, Finish(linear(accent)), floor, tile, wood, _cloth(rng, fabric), linen, fabric))
    return schemes


def _floor(label: str, rng: Generator) -> Finish | None:
    if label in ("kitchen", "bathroom", "laundry room", "entryway"):
        stone = textures.tiles(rng, rng.choice(["c4baa9", "aeaba4", "c0af98"]), 2, 2, "8a847a")
        return Finish(texture=stone, repeat_m=1.0, gloss=0.8, roughness=0.08)
    if label == "bedroom" and rng.random() < 0.3:
        return _cloth(rng, "c4b9a8")
    return None


def _cloth(rng: Generator, colour: str) -> Finish:
    return Finish(texture=textures.speckle(rng, colour, 0.03), repeat_m=0.8)
