"""How well phrases match a panorama's pixels."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from evolvenav_model.perception.siglip import LOGIT_SCALE, embed_phrases, embed_word_list, logits, of_things
from evolvenav_model.perception.tagger import TAGS
from evolvenav_world.views.embeddings import unit_vectors
from evolvenav_world.views.landmarks import COLOURS, ROOMS, SHADES

COLOURED = ("bed", "sofa", "wall", "door", "chair", "tiles")
HOME_ROOMS = 9  # the first of the list of rooms
ROOM_OFFSET = -7.3  # puts a room's margin over the other rooms on the scale of a thing's logit
MOST_COLOUR_BONUS = 0.3
ROOM_NAME = re.compile(
    rf"({'|'.join(ROOMS)}|room|study|hall|corridor|area|landing|cellar|foyer|den|nursery|ensuite|terrace)s?$"
)


@cache
def _colour_directions() -> np.ndarray:
    """[colours, width]: how each colour's name shifts a phrase's embedding."""
    phrases = tuple(f"{colour} {thing}" for colour in COLOURS for thing in COLOURED)
    means = embed_word_list(phrases).reshape(len(COLOURS), len(COLOURED), -1).mean(1)
    return means - means.mean(0)


@lru_cache(maxsize=4096)
def _embed(phrase: str) -> np.ndarray:
    return embed_word_list(TAGS)[TAGS.index(phrase)] if phrase in TAGS else embed_phrases([phrase])[0]


def warm_up() -> None:
    """Loads the text tower and the fixed phrases, which a first instruction would otherwise wait for."""
    embed_word_list(TAGS)
    _colour_directions()
    _embed("thing")


def match_pixels(embeddings: np.ndarray, phrases: Sequence[str]) -> np.ndarray:
    """Logits, [phrases, 8 headings, 2 elevations], from stored embeddings.

    A wrong colour scores nearly as well as the right one, and any interior a little like any room. So a colour is
    compared with the other colours, and a room with the other rooms.
    """
    vectors = unit_vectors(embeddings)
    scores = logits(vectors, np.stack([_embed(phrase) for phrase in phrases]))
    for column, phrase in enumerate(phrases):
        if named := {colour for word in phrase.split()[:-1] for colour in SHADES.get(word, ())}:
            colours = vectors @ _colour_directions().T * LOGIT_SCALE
            own = np.isin(COLOURS, list(named))
            margin = colours[..., own].max(-1) - colours[..., ~own].max(-1, initial=-np.inf)
            scores[..., column] += np.minimum(margin, MOST_COLOUR_BONUS)
    any_room = logits(vectors[:, :, 0], embed_word_list(TAGS)[:HOME_ROOMS]).mean(-1, keepdims=True)
    is_room = [bool(ROOM_NAME.search(phrase)) for phrase in phrases]
    return np.where(is_room, scores[:, :, 0] - any_room + ROOM_OFFSET, of_things(scores)).transpose(2, 0, 1)
