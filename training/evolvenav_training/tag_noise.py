"""Training houses are not rendered. They are seen through their true words, with mistakes like the tagger's.

The rates and the confusions are rounded from the tagger's output on three rendered houses, of seeds 1000 to 1002.
"""

import random

from evolvenav_world.building import Building
from evolvenav_world.captions import Slot
from evolvenav_world.landmarks import ROOMS, THINGS

DISTINCT = {
    "bathtub", "bed", "bookshelf", "couch", "counter", "desk", "dining table", "dresser", "fireplace", "mirror",
    "nightstand", "piano", "refrigerator", "shower", "stove", "television", "toilet", "wardrobe", "washing machine",
}  # fmt: skip
LOOKALIKES = {
    "window": ("curtains", "curtains", "curtains", "blinds", "fence", "tree"), "doorway": ("archway", "door"),
    "stove": ("oven",), "counter": ("dishwasher", "cabinet", "sink"), "sink": ("vanity", "counter", "toilet"),
    "dresser": ("nightstand", "cabinet"), "cabinet": ("shelf", "dresser"), "armchair": ("chair", "couch"),
    "dining table": ("table", "chair"), "table": ("nightstand", "desk", "coffee table"), "bed": ("nightstand",),
    "bathtub": ("toilet", "shower"), "bookshelf": ("shelf", "books"), "wardrobe": ("cabinet", "door"),
    "coffee table": ("table",), "couch": ("bench", "coffee table"), "washing machine": ("dryer",),
}  # fmt: skip
ROOMS_SUGGESTED = {
    "doorway": ("entryway", "entryway", "hallway", "hallway", "hallway"), "window": ("porch", "garden", "balcony"),
    "wardrobe": ("closet",), "couch": ("lounge", "living room"), "armchair": ("lounge", "living room"),
    "bookshelf": ("library",), "door": ("entryway",),
}  # fmt: skip


def as_tagged(truth: Building, rng: random.Random) -> Building:
    captions = {
        viewpoint: tuple(
            Slot(_blur(slot.down, rng), _blur(slot.middle, rng), _blur_ceiling(slot.top, rng))
            for slot in truth.captions(viewpoint)
        )
        for viewpoint in truth.positions
    }
    return Building(truth.id, truth.layout, lambda: captions)


def _blur(caption: str, rng: random.Random) -> str:
    room, *things = caption.split(", ")
    return ", ".join([*_room(room, things, rng), *_things(things, rng)])


def _blur_ceiling(caption: str, rng: random.Random) -> str:
    return ", ".join(_things(caption.split(", ")[1:], rng)) if rng.random() < 0.35 else ""


def _room(room: str, things: list[str], rng: random.Random) -> list[str]:
    if rng.random() > (0.9 if len(things) > 2 else 0.65 if things else 0.2):
        return []
    if rng.random() < (0.75 if DISTINCT.intersection(things[:2]) else 0.25):
        return [room]
    suggested = [name for thing in things[:2] for name in ROOMS_SUGGESTED.get(thing, ())]
    return [rng.choice(suggested if suggested and rng.random() < 0.85 else ROOMS[:10])]


def _things(things: list[str], rng: random.Random) -> list[str]:
    seen = []
    for rank, thing in enumerate(things):
        if rng.random() < (0.85 if thing in DISTINCT else 0.35) * 0.85**rank:
            seen.append(thing)
        if thing in LOOKALIKES and rng.random() < 0.5 * 0.8**rank:
            seen.append(rng.choice(LOOKALIKES[thing]))
    if rng.random() < 0.3:
        seen.append(rng.choice(THINGS))
    return list(dict.fromkeys(seen))[:3]
