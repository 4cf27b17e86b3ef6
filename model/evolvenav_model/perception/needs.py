"""What to look for when an instruction names nothing to see, such as "I'm hungry".

A linear classifier reads a sentence embedding. `python -m evolvenav_training.needs` fits it.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from evolvenav_model.modeling.backbone import WEIGHTS_ONLY, best_device, loading

SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
CLASSIFIER = Path(__file__).with_suffix(".npz")  # `landmarks`, `weight` and `bias`. The first class is "no need"
MAX_CHARACTERS = 200  # a longer instruction is a route or a dialog
LEAST_PROBABILITY = 0.75


@cache
def _encoder() -> tuple[Any, Any]:
    with loading(SENTENCE_ENCODER):
        model = AutoModel.from_pretrained(SENTENCE_ENCODER, **WEIGHTS_ONLY).to(best_device()).eval()
        return AutoTokenizer.from_pretrained(SENTENCE_ENCODER), model


@cache
def _classifier() -> dict[str, np.ndarray]:
    return dict(np.load(CLASSIFIER))


@torch.no_grad()
def embed_sentences(texts: Sequence[str]) -> np.ndarray:
    """Unit vectors, [texts, width]."""
    tokenizer, model = _encoder()
    batch = tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt").to(best_device())
    return normalize((model(**batch).last_hidden_state * batch.attention_mask[..., None]).sum(1)).cpu().numpy()


@lru_cache(maxsize=4096)
def landmark_needed(instruction: str) -> str | None:
    """The room or thing that meets a need, or None if the instruction is not one."""
    if len(instruction) > MAX_CHARACTERS:
        return None
    classifier = _classifier()
    no_need, *needs = softmax(classifier["weight"] @ embed_sentences([instruction])[0] + classifier["bias"])
    return str(classifier["landmarks"][np.argmax(needs)]) if 1 - no_need >= LEAST_PROBABILITY else None
