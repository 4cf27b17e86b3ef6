"""What an agent needs from one picture, for a place whose views are not stored."""

from collections.abc import Collection
from functools import cache

import numpy as np
from PIL import Image

from evolvenav_model.perception.encoders import ENCODERS, Encoder
from evolvenav_model.perception.siglip import panorama_embedder
from evolvenav_model.perception.tagger import tag
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.embeddings import EMBEDDINGS
from evolvenav_world.views.store import WORDS

Percepts = tuple[tuple[Slot, ...], dict[str, np.ndarray]]  # the captions, and the arrays by perception


def perceive_picture(panorama: Image.Image, perceives: Collection[str]) -> Percepts:
    """Words are read from embeddings, so either brings the other."""
    arrays = {name: _encoder(name)(_encoder(name).views(panorama)).numpy() for name in perceives if name in ENCODERS}
    if WORDS not in perceives and EMBEDDINGS not in perceives:
        return (), arrays
    embedder = panorama_embedder()
    embeddings = embedder(embedder.views(panorama))
    return tag(embeddings), arrays | {EMBEDDINGS: embeddings}


@cache
def _encoder(name: str) -> Encoder:
    return ENCODERS[name]()
