"""Training houses are not rendered. They are seen through their true words, with mistakes like the tagger's.

The rates and the confusions are rounded from the tagger's output on four rendered houses, of seeds 1000 to 1003.
"""

from random import Random

from evolvenav_world.env.building import Building
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.landmarks import ROOMS, THINGS

DISTINCT = {
    "bathtub", "bed", "bookshelf", "couch", "counter", "desk", "dining table", "dresser", "fireplace", "mirror",
    "nightstand", "piano", "refrigerator", "shower", "stairs", "stove", "television", "toilet", "washing machine",
}  # fmt: skip
OVERLOOKED = {"flowers": 0.04, "island": 0.04, "plant": 0.22, "doorway": 0.22, "rug": 0.28}  # chances of being named
LOOKALIKES = {
    "window": ("curtains", "curtains", "curtains", "curtains", "blinds", "fence", "railing", "radiator"),
    "doorway": ("archway", "archway", "archway", "door", "column", "mirror"), "painting": ("shelf", "", "", "", ""),
    "stove": ("oven",), "counter": ("dishwasher", "cabinet", "sink", "oven"), "sink": ("vanity", "counter", "toilet"),
    "dresser": ("nightstand", "cabinet"), "cabinet": ("shelf", "dresser", "counter", ""), "island": ("counter",),
    "armchair": ("chair", "chair", "couch"), "dining table": ("table", "table", "chair", "bench", "coffee table"),
    "table": ("nightstand", "desk", "coffee table", "bench"), "bed": ("nightstand",), "stairs": ("railing", "ladder"),
    "railing": ("stairs",), "bathtub": ("toilet", "shower"), "towel": ("shower", "toilet"), "toilet": ("shower",),
    "shower": ("toilet", "door"), "bookshelf": ("shelf", "books"), "wardrobe": ("cabinet", "cabinet", "door"),
    "coffee table": ("table",), "couch": ("bench", "coffee table"), "washing machine": ("dryer",),
}  # fmt: skip
ROOMS_SUGGESTED = {
    "doorway": ("entryway", "entryway", "hallway", "hallway", "hallway"), "window": ("porch", "garden", "balcony"),
    "wardrobe": ("closet",), "couch": ("lounge", "living room"), "armchair": ("lounge", "living room"),
    "bookshelf": ("library",), "door": ("entryway",), "stairs": ("entryway", "hallway"), "piano": ("lounge",),
    "table": ("entryway",), "railing": ("balcony", "entryway"), "rug": ("hallway", "entryway"),
}  # fmt: skip
ROOM_CHANCES = {"bathroom": 0.7, "kitchen": 0.45, "laundry room": 0.4, "entryway": 0.5}  # with nothing distinct in view


def as_tagged(truth: Building, rng: Random, sloppiness: float = 1.0) -> Building:
    """A `sloppiness` of 1 is the tagger of release 0.1.0, which imported buildings keep. Today's has about 0.4."""
    tagger = _Tagger(rng, sloppiness)
    captions = {viewpoint: tuple(map(tagger.slot, truth.captions(viewpoint))) for viewpoint in truth.positions}
    return Building(truth.id, truth.layout, lambda: captions)


class _Tagger:
    """As the real one does, it keeps missing some things of a house, and seldom misses others."""

    def __init__(self, rng: Random, sloppiness: float):
        self._rng, self._sloppiness = rng, sloppiness
        self._keenness = {name: rng.uniform(0.5, 1.35) for name in ROOMS + THINGS}

    def slot(self, truth: Slot) -> Slot:
        ceiling = self._things(truth.top.split(", ")[1:]) if self._sloppiness == 1 and self._rng.random() < 0.45 else []
        return Slot(self._caption(truth.down), self._caption(truth.middle), ", ".join(ceiling))

    def _caption(self, truth: str) -> str:
        room, *things = truth.split(", ")
        return ", ".join([*self._room(room, things), *self._things(things)])

    def _room(self, room: str, things: list[str]) -> list[str]:
        rng, distinct = self._rng, DISTINCT.intersection(things[:2]) - {"stairs", "mirror"}
        if rng.random() < (0.65 if distinct else ROOM_CHANCES.get(room, 0.1 / self._sloppiness)) * self._keenness[room]:
            return [room]
        if rng.random() > (0.75 if len(things) > 2 else 0.5 if things else 0.15) * self._sloppiness**0.5:
            return []
        suggested = [name for thing in things[:2] for name in ROOMS_SUGGESTED.get(thing, ())]
        return [rng.choice(suggested if suggested and rng.random() < 0.85 else ROOMS[:10])]

    def _things(self, things: list[str]) -> list[str]:
        rng, seen = self._rng, []
        for rank, thing in enumerate(things):
            chance = 0.85 if thing in DISTINCT else OVERLOOKED.get(thing, 0.42)
            if rng.random() < chance * self._keenness[thing] * 0.85**rank * self._sloppiness**0.25:
                seen.append(thing)
            if thing in LOOKALIKES and rng.random() < 0.6 * 0.8**rank * self._sloppiness:
                seen.append(rng.choice(LOOKALIKES[thing]))
        if rng.random() < 0.3 * self._sloppiness:
            seen.append(rng.choice(THINGS))
        return list(dict.fromkeys(filter(None, seen)))[:3]
