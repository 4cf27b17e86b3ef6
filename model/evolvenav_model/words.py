"""Perception from words: a view is a weighted bag of its captions' words, in the LLM's own embedding space."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from evolvenav_world.captions import VIEW_CAPTIONS, Slot
from evolvenav_world.landmarks import ROOMS, THINGS
from evolvenav_world.walk import Panorama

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


class WordViews(nn.Module):
    table: Tensor  # [words, width]

    def __init__(self, lexicon: Lexicon, word_tokens: Sequence[Sequence[int]], embeddings: Tensor):
        super().__init__()
        centre = embeddings.mean(0)
        vectors = torch.stack([embeddings[list(tokens)].mean(0) - centre for tokens in word_tokens])
        self.register_buffer("table", normalize(vectors) * torch.tensor(list(lexicon.values()))[:, None], False)
        self._row_of = {word: row for row, word in enumerate(lexicon)}
        self._blend = np.zeros((36, 24), np.float32)
        for view, captions in enumerate(VIEW_CAPTIONS):
            for caption, weight in captions:
                self._blend[view, caption] = weight
        self._bags = lru_cache(maxsize=16384)(self._count_words)

    def _count_words(self, slots: tuple[Slot, ...]) -> tuple[Tensor, Tensor]:
        """The table's rows for a panorama's words [words], and each word's weight in each view [36, words]."""
        captions = [set(WORD.findall(caption.lower())) for slot in slots for caption in slot]
        words = sorted(set().union(*captions) & self._row_of.keys())
        held = np.array([[word in caption for word in words] for caption in captions], np.float32)
        rows = torch.tensor([self._row_of[word] for word in words], dtype=torch.long, device=self.table.device)
        return rows, torch.from_numpy(self._blend @ held).to(self.table.device)

    def forward(self, panoramas: Sequence[Panorama]) -> Tensor:
        """Unit vectors, [panoramas, 36, width]."""
        bags = [self._bags(panorama.captions) for panorama in panoramas]
        return normalize(torch.stack([weights @ self.table[rows] for rows, weights in bags]), dim=-1)
