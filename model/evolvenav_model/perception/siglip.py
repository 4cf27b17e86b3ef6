"""SigLIP 2's two towers: panoramas and phrases become unit vectors, whose product says how well they match."""

import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from io import BytesIO
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoTokenizer, SiglipTextModel, SiglipVisionModel

from evolvenav_model.engine.cpu_linear import quicken
from evolvenav_model.modeling.backbone import WEIGHTS_ONLY, best_device, loading
from evolvenav_model.perception.views import cut_views
from evolvenav_world.env.geometry import VIEW_STEP_RAD
from evolvenav_world.files import cache_folder, replacing
from evolvenav_world.views.captions import SLOT_COUNT, SLOT_STEP_RAD
from evolvenav_world.views.embeddings import EMBEDDINGS_SHAPE, quantized

SIGLIP2 = "google/siglip2-base-patch16-224"
LOGIT_SCALE, LOGIT_BIAS = 112.669, -16.772  # the model's own, which neither tower holds
VIEW_PIXELS, PATCHES, TEXT_TOKENS = 224, 14, 64
VIEW_ANGLES_RAD = [(slot * SLOT_STEP_RAD, row * VIEW_STEP_RAD) for slot in range(SLOT_COUNT) for row in (-1, 0)]
# Rows and columns of patches. Pooling a part costs almost nothing, and finds a kettle that the whole view misses.
REGIONS = [np.s_[:, :], *(np.s_[row : row + 5, column : column + 6] for row in (1, 5, 9) for column in (1, 7))]


def _tower(kind: Any) -> Any:
    with loading(SIGLIP2):
        return quicken(kind.from_pretrained(SIGLIP2, **WEIGHTS_ONLY)).to(best_device()).eval()


class PanoramaEmbedder:
    def __init__(self) -> None:
        self._model = _tower(SiglipVisionModel)
        outside = torch.ones(len(REGIONS), PATCHES, PATCHES, dtype=torch.bool)
        for mask, region in zip(outside, REGIONS, strict=True):
            mask[region] = False
        self._outside = outside.flatten(1).to(best_device())

    def views(self, panorama: Image.Image) -> Tensor:
        return cut_views(panorama, VIEW_ANGLES_RAD, VIEW_PIXELS)

    @torch.no_grad()
    def __call__(self, views: Tensor) -> np.ndarray:
        """A panorama's embeddings, as they are stored. In float32, since bfloat16's rounding changes some walks."""
        head, device = self._model.head, best_device()
        patches = self._model(views.to(device)).last_hidden_state
        probes = head.probe.expand(len(views), len(REGIONS), -1)
        pooled, _ = head.attention(probes, patches, patches, attn_mask=self._outside, need_weights=False)
        pooled = pooled + head.mlp(head.layernorm(pooled))
        return quantized(pooled.cpu().numpy()).reshape(EMBEDDINGS_SHAPE)


@cache
def panorama_embedder() -> PanoramaEmbedder:
    return PanoramaEmbedder()


@lru_cache(maxsize=256)
def embed_jpeg(jpeg: bytes) -> np.ndarray:
    """For a panorama whose embeddings were not stored."""
    embedder = panorama_embedder()
    return embedder(embedder.views(Image.open(BytesIO(jpeg)).convert("RGB")))


@cache
def _text_tower() -> tuple[Any, Any]:
    model = _tower(SiglipTextModel)
    with loading(SIGLIP2):
        return AutoTokenizer.from_pretrained(SIGLIP2), model


@torch.no_grad()
def embed_phrases(phrases: Sequence[str]) -> np.ndarray:
    """[phrases, width]"""
    tokenizer, model = _text_tower()
    texts = [f"a photo of a {phrase}." for phrase in phrases]
    token_ids = tokenizer(texts, padding="max_length", max_length=TEXT_TOKENS, truncation=True, return_tensors="pt")
    # One at a time, so that a phrase's vector does not depend on its batch.
    states = [model(row[None]).pooler_output for row in token_ids.input_ids.to(best_device())]
    return normalize(torch.cat(states)).cpu().numpy()


@cache
def embed_word_list(phrases: tuple[str, ...]) -> np.ndarray:
    """As `embed_phrases`, for a fixed list, which is kept on disk."""
    path = cache_folder() / "phrases" / f"{zlib.crc32(repr([SIGLIP2, phrases]).encode()):08x}.npy"
    if not path.is_file():
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.save(file, embed_phrases(phrases))
    return np.load(path)


def logits(embeddings: np.ndarray, phrases: np.ndarray) -> np.ndarray:
    """From unit vectors [..., width] and [phrases, width] to [..., phrases]."""
    # NumPy would wake threads of its own, which then spin on the cores that the LLM needs.
    return (torch.from_numpy(embeddings) @ torch.from_numpy(phrases).T).numpy() * LOGIT_SCALE + LOGIT_BIAS


def of_things(region_logits: np.ndarray) -> np.ndarray:
    """From [8, 2, regions, phrases] to [8, 2, phrases]: midway between the whole view and its best part."""
    return (region_logits[:, :, 0] + region_logits[:, :, 1:].max(2)) / 2
