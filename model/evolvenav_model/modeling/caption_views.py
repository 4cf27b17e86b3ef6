"""Perception from words: a view is a weighted bag of its captions' words, in the LLM's own embedding space."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

from evolvenav_world.env.panorama import Panorama
from evolvenav_world.views.captions import SLOT_COUNT, VIEW_CAPTIONS, Slot
from evolvenav_world.views.landmarks import ROOMS, THINGS

Lexicon = dict[str, float]  # each known word's rarity

WORD = re.compile(r"[a-z]{2,}")
EMPTY_WORDS = frozenset(
    {"an", "and", "are", "at", "close", "for", "from", "has", "in", "into", "is", "it", "next", "of", "on", "that"}
    | {"the", "to", "top", "up", "view", "with"}
)


def count_lexicon(captions: Iterable[str], min_count: int = 5) -> Lexicon:
    """Rarity is the log of the inverse share of captions that hold the word. Every landmark is known."""
    texts = Counter(captions)
    counts: Counter[str] = Counter()
    for text, repeats in texts.items():
        counts.update(dict.fromkeys(WORD.findall(text.lower()), repeats))
    words = {word for word, count in counts.items() if count >= min_count} | set(" ".join(ROOMS + THINGS).split())
    rare = texts.total() / 400  # no word counts as rarer than this, for the rarest are mostly the captioner's slips
    return {word: round(math.log1p(texts.total() / (counts[word] + rare)), 3) for word in sorted(words - EMPTY_WORDS)}


class CaptionViews(nn.Module):
    table: Tensor  # [words, width]
    blend: Tensor  # [36 views, 24 captions]

    def __init__(self, lexicon: Lexicon, word_tokens: Sequence[Sequence[int]], embeddings: Tensor, dropout: float):
        super().__init__()
        tokens = torch.tensor([token for tokens in word_tokens for token in tokens])
        starts = torch.tensor([0, *accumulate(map(len, word_tokens[:-1]))])
        vectors = normalize(embedding_bag(tokens, embeddings, starts) - embeddings.mean(0))
        self.register_buffer("table", vectors * torch.tensor(list(lexicon.values()))[:, None], persistent=False)
        blend = [[dict(weights).get(caption, 0.0) for caption in range(3 * SLOT_COUNT)] for weights in VIEW_CAPTIONS]
        self.register_buffer("blend", torch.tensor(blend), persistent=False)
        self.width, self.dropout = embeddings.shape[1], nn.Dropout(dropout)
        self._row_of = {word: row for row, word in enumerate(lexicon)}
        self._bags = lru_cache(maxsize=1 << 15)(self._look_up)

    def _look_up(self, slots: tuple[Slot, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The table's rows for each caption in turn, and how many each has."""
        words = [sorted(set(WORD.findall(text.lower())) & self._row_of.keys()) for slot in slots for text in slot]
        rows = [self._row_of[word] for caption in words for word in caption]
        return np.array(rows, np.int32), np.array(list(map(len, words)), np.int32)

    def gather(self, panoramas: Sequence[Panorama]) -> tuple[np.ndarray, ...]:
        rows, counts = map(np.concatenate, zip(*(self._bags(each.captions) for each in panoramas), strict=True))
        return rows, counts.cumsum(dtype=np.int32) - counts

    def forward(self, rows: Tensor, starts: Tensor) -> Tensor:
        """Unit vectors, [panoramas, 36, width]."""
        kept = self.dropout(self.table.new_ones(len(rows)))
        captions = embedding_bag(rows, self.table, starts, mode="sum", per_sample_weights=kept)
        return normalize(self.blend @ captions.unflatten(0, (-1, self.blend.shape[1])), dim=-1)
