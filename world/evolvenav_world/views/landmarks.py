"""The things and places that the agent can name, and that the tagger looks for. The list is model-written."""

import re
from collections import defaultdict
from functools import lru_cache

from evolvenav_world.views.captions import Slot, view_captions

USUAL_ROOMS = ("living room", "dining room", "kitchen", "bedroom", "bathroom", "hallway")  # nearly every home has them
HOME_ROOMS = (*USUAL_ROOMS, "entryway", "office", "laundry room")
ROOMS = (
    *HOME_ROOMS,
    "closet", "garage", "gym", "library", "lobby", "lounge", "patio", "porch", "balcony", "deck", "garden", "church",
)  # fmt: skip

THINGS = (
    "door", "doorway", "archway", "window", "stairs", "railing", "column", "fireplace", "curtains", "blinds", "rug",
    "couch", "armchair", "chair", "stool", "bench", "ottoman", "table", "coffee table", "dining table", "desk",
    "bed", "nightstand", "dresser", "wardrobe", "cabinet", "shelf", "bookshelf", "counter", "island", "bar",
    "refrigerator", "stove", "oven", "microwave", "dishwasher", "sink", "toilet", "shower", "bathtub", "towel",
    "vanity", "mirror", "washing machine", "dryer", "television", "computer", "piano", "painting", "clock", "statue",
    "vase", "plant", "flowers", "lamp", "chandelier", "fan", "pillows", "books", "clothes", "basket", "radiator",
    "sign", "pool", "pool table", "treadmill", "tree", "fence", "grill", "car", "ladder", "fountain",
)  # fmt: skip

# Other words for them. Instructions use these too.
SYNONYMS = {
    "couch": ("sofa",), "stairs": ("staircase", "stairway", "steps", "stair"), "television": ("tv",),
    "painting": ("picture", "artwork"), "refrigerator": ("fridge",), "bathtub": ("tub",), "column": ("pillar",),
    "bookshelf": ("bookcase", "bookshelves"), "shelf": ("shelves",), "curtains": ("curtain",), "archway": ("arch",),
    "hallway": ("hall", "corridor"), "entryway": ("foyer", "entrance"), "counter": ("countertop",),
    "washing machine": ("washer",), "statue": ("sculpture",), "rug": ("carpet",), "nightstand": ("bedside table",),
    "office": ("study",), "bathroom": ("restroom",), "living room": ("lounge room", "sitting room"),
    "computer": ("laptop",), "stove": ("cooker",),
}  # fmt: skip

# The basic colours, and those that each shade lies among.
COLOURS = ("white", "black", "grey", "brown", "red", "orange", "yellow", "green", "blue", "purple", "pink")
SHADES = {
    "gray": ("grey",), "teal": ("green", "blue"), "turquoise": ("green", "blue"), "navy": ("blue",),
    "mustard": ("yellow", "brown"), "beige": ("white", "brown"), "cream": ("white", "yellow"), "sage": ("green",),
    "salmon": ("pink", "orange"), "terracotta": ("orange", "brown", "pink"), "violet": ("purple",),
    "lavender": ("purple", "blue"), "lilac": ("purple", "pink"), "olive": ("green",), "mint": ("green",),
    "burgundy": ("red", "purple"), "maroon": ("red", "brown"), "peach": ("pink", "orange"), "gold": ("yellow",),
    "tan": ("brown",), "charcoal": ("grey", "black"), "silver": ("grey",), "ivory": ("white",),
    **{colour: (colour,) for colour in COLOURS},
}  # fmt: skip

_LANDMARK_OF = {name: name for name in ROOMS + THINGS} | {
    synonym: name for name, synonyms in SYNONYMS.items() for synonym in synonyms
}
_MENTION = re.compile(rf"\b({'|'.join(sorted(_LANDMARK_OF, key=len, reverse=True))})(?:e?s)?\b")


@lru_cache(maxsize=1 << 17)
def landmarks_in(text: str) -> tuple[str, ...]:
    """The landmarks that a caption mentions, each once, under its name in the lists."""
    return tuple(dict.fromkeys(_LANDMARK_OF[mention] for mention in _MENTION.findall(text.lower())))


def with_listed_names(text: str) -> str:
    """In lower case, with "couch" for "sofas"."""
    return _MENTION.sub(lambda mention: _LANDMARK_OF[mention[1]], text.lower())


def landmarks_seen(slots: tuple[Slot, ...], view: int) -> list[str]:
    """The landmarks in one of a panorama's 36 views, the most mentioned first. Doors are everywhere, so count less."""
    weights: defaultdict[str, float] = defaultdict(float)
    for caption, weight in view_captions(slots, view):
        for name in landmarks_in(caption):
            weights[name] += weight * (0.4 if name in ("door", "doorway", "window") else 1.0)
    return sorted(weights, key=lambda name: (-round(weights[name], 3), name))
