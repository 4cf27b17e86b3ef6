"""How well phrases match a panorama that is known by its captions alone."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache

import numpy as np

from evolvenav_model.modeling.caption_views import WORD
from evolvenav_world.views.captions import SLOT_COUNT, Slot
from evolvenav_world.views.landmarks import with_listed_names

NO_MATCH, FULL_MATCH = -10.0, -1.0  # on the scale of the pixels' logits
UNKNOWN_RARITY = 3.0  # of a word that the captioner never uses
ELEVATIONS = np.array([[1.0, 0.6, 0.3], [0.6, 1.0, 0.8]])  # what down, middle and top count for, down and level


@lru_cache(maxsize=1 << 17)
def _terms(text: str) -> tuple[str, ...]:
    words = WORD.findall(with_listed_names(text))
    return tuple(word if word.endswith("ss") else word.removesuffix("s") for word in words)


@lru_cache(maxsize=1 << 15)
def _captions_by_term(slots: tuple[Slot, ...]) -> dict[str, list[int]]:
    numbers = defaultdict(list)
    for number, caption in enumerate(caption for slot in slots for caption in slot):
        for term in set(_terms(caption)):
            numbers[term].append(number)
    return dict(numbers)


def match_captions(slots: tuple[Slot, ...], phrases: Sequence[str], rarities: Mapping[str, float]) -> np.ndarray:
    """Logits, [phrases, 8 headings, 2 elevations], by the share of a phrase's words that each caption holds."""
    captions, shares = _captions_by_term(slots), np.zeros((len(phrases), SLOT_COUNT * 3))
    for row, terms in zip(shares, map(_terms, phrases), strict=True):
        weights = [rarities.get(term, UNKNOWN_RARITY) * (2 if term == terms[-1] else 1) for term in terms]
        for term, weight in zip(terms, weights, strict=True):
            if term in captions:
                row[captions[term]] += weight / sum(weights)
    weighted = shares.reshape(-1, SLOT_COUNT, 1, 3) * ELEVATIONS
    return NO_MATCH + (FULL_MATCH - NO_MATCH) * (0.7 * weighted.max(-1) + 0.3 * weighted.sum(-1) / 2)
