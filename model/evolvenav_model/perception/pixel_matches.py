"""How well phrases match a panorama's pixels."""

from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from scipy.special import logsumexp

from evolvenav_model.perception.siglip import embed_phrases, embed_word_list, logits
from evolvenav_model.perception.tagger import TAGS
from evolvenav_model.prompting.phrases import COLOUR, is_room
from evolvenav_world.views.embeddings import unit_vectors
from evolvenav_world.views.landmarks import COLOURS, HOME_ROOMS, SHADES, with_listed_names

COLOURED = ("bed", "sofa", "wall", "door", "chair", "tiles")
# SigLIP 2 takes a bare "office" for one at work. A room of a home scores as the best of its names.
ROOM_NAMES = {
    "office": ("home office", "study"), "entryway": ("entrance hall", "foyer"), "hallway": ("corridor", "landing"),
    "laundry room": ("utility room",), "living room": ("sitting room",), "dining room": ("dining area",),
}  # fmt: skip
# These were chosen on the tuning requests. The offsets put rooms and things on one scale.
WHOLE_VIEW_SHARE, MOST_COLOUR_BONUS = 0.35, 0.3
THING_RIVALRY, THING_OFFSET = 0.4, -1.7
ROOM_RIVALRY, ROOM_OFFSET = 0.3, -5.5


@cache
def _colour_directions() -> np.ndarray:
    """[colours, width]: how each colour's name shifts a phrase's embedding."""
    phrases = tuple(f"{colour} {thing}" for colour in COLOURS for thing in COLOURED)
    means = embed_word_list(phrases).reshape(len(COLOURS), len(COLOURED), -1).mean(1)
    return means - means.mean(0)


@cache
def _room_names() -> tuple[np.ndarray, list[int]]:
    """The vectors of all names of a home's rooms, and where each room's begin."""
    names = [name for room in HOME_ROOMS for name in (room, *ROOM_NAMES.get(room, ()))]
    return embed_word_list(tuple(names)), list(map(names.index, HOME_ROOMS))


@lru_cache(maxsize=4096)
def _embed(phrase: str) -> np.ndarray:
    listed = with_listed_names(phrase)
    return embed_word_list(TAGS)[TAGS.index(listed)] if listed in TAGS else embed_phrases([phrase])[0]


def warm_up() -> None:
    """Loads the text tower and the fixed phrases, which a first instruction would otherwise wait for."""
    embed_word_list(TAGS)
    _colour_directions()
    _room_names()
    _embed("thing")


def match_pixels(embeddings: np.ndarray, phrases: Sequence[str]) -> np.ndarray:
    """Logits, [phrases, 8 headings, 2 elevations], from stored embeddings.

    A wrong colour scores nearly as well as the right one, and any interior a little like any room. So a colour is
    compared with the other colours, a room with the other rooms, and a thing with the listed landmarks.
    """
    vectors = unit_vectors(embeddings)
    names, firsts = _room_names()
    rooms = np.maximum.reduceat(logits(vectors[:, :, 0], names), firsts, -1)
    any_room = (1 - ROOM_RIVALRY) * rooms.mean(-1) + ROOM_RIVALRY * logsumexp(rooms, -1)
    any_thing = THING_RIVALRY * logsumexp(logits(vectors, embed_word_list(TAGS)), -1)

    def match(phrase: str) -> np.ndarray:
        scores = logits(vectors, _embed(phrase)[None])[..., 0] + _colour_margins(vectors, phrase)
        if not is_room(phrase):
            scores = scores - any_thing + THING_OFFSET
            return WHOLE_VIEW_SHARE * scores[:, :, 0] + (1 - WHOLE_VIEW_SHARE) * scores[:, :, 1:].max(2)
        if (listed := with_listed_names(phrase)) in HOME_ROOMS:
            scores = np.maximum(scores, rooms[..., [HOME_ROOMS.index(listed)]])
        return scores[:, :, 0] - any_room + ROOM_OFFSET

    return np.stack(list(map(match, phrases)))


def _colour_margins(vectors: np.ndarray, phrase: str) -> np.ndarray | float:
    """How much better a colour that the phrase names fits than any other."""
    named = {colour for shade in COLOUR.findall(phrase.rpartition(" ")[0]) for colour in SHADES[shade]}
    if not named:
        return 0.0
    colours, own = logits(vectors, _colour_directions()), np.isin(COLOURS, list(named))
    return np.minimum(colours[..., own].max(-1) - colours[..., ~own].max(-1, initial=-np.inf), MOST_COLOUR_BONUS)
