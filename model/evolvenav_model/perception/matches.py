"""How well an instruction's phrases match each view of a panorama, from the best source that it has."""

from collections.abc import Mapping, Sequence

import numpy as np

from evolvenav_model.perception.caption_matches import match_captions
from evolvenav_model.perception.pixel_matches import match_pixels
from evolvenav_model.perception.siglip import embed_jpeg
from evolvenav_world.env.panorama import Panorama


def has_pixels(panorama: Panorama) -> bool:
    return any(each is not None for each in (panorama.matches, panorama.embeddings, panorama.image))


def match(panorama: Panorama, phrases: Sequence[str], rarities: Mapping[str, float]) -> np.ndarray:
    """Logits, [phrases, 8 headings, 2 elevations]."""
    if not phrases:
        return np.zeros((0, 8, 2))
    if panorama.matches is not None:
        return np.stack([panorama.matches[phrase] for phrase in phrases])
    if panorama.embeddings is not None:
        return match_pixels(panorama.embeddings, phrases)
    if panorama.image is not None:
        return match_pixels(embed_jpeg(panorama.image), phrases)
    return match_captions(panorama.captions, phrases, rarities)
