"""From pixels to words: SigLIP scores each view of a panorama against the list of landmarks."""

import zlib

import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import normalize
from transformers import AutoModel, AutoTokenizer

from evolvenav_model.engine.cpu_linear import quicken
from evolvenav_model.modeling.backbone import WEIGHTS_ONLY, best_device, loading
from evolvenav_model.perception.views import cut_views
from evolvenav_world.env.geometry import VIEW_STEP_RAD
from evolvenav_world.files import cache_folder, replacing
from evolvenav_world.views.captions import SLOT_COUNT, SLOT_STEP_RAD, Slot
from evolvenav_world.views.landmarks import ROOMS, THINGS

TAGGER = "google/siglip-base-patch16-224"
VIEW_PIXELS = 224
SLOT_ANGLES_RAD = [(slot * SLOT_STEP_RAD, row * VIEW_STEP_RAD) for slot in range(SLOT_COUNT) for row in (-1, 0, 1)]
PHRASINGS = ("a photo of a {}.", "a {} in a house.", "a room with a {}.")
BLANKS = ("blank wall", "plain ceiling", "bare floor")  # a landmark has to beat these


class Tagger:
    def __init__(self) -> None:
        with loading(TAGGER):
            self._model = quicken(AutoModel.from_pretrained(TAGGER, **WEIGHTS_ONLY)).to(best_device()).eval()
        texts = [phrasing.format(name) for name in ROOMS + THINGS + BLANKS for phrasing in PHRASINGS]
        # Embedding the words costs as much as several panoramas, so it is done once.
        path = cache_folder() / "tagger" / f"{zlib.crc32(repr([TAGGER, texts]).encode()):08x}.safetensors"
        if not path.is_file():
            with replacing(path) as scratch:
                save_file({"words": self._embed(texts).cpu()}, scratch)
        self._words = load_file(path)["words"].to(best_device())

    @torch.no_grad()
    def _embed(self, texts: list[str]) -> Tensor:
        with loading(TAGGER):
            tokenizer = AutoTokenizer.from_pretrained(TAGGER)
        ids = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt").input_ids
        words = normalize(self._model.text_model(ids.to(best_device())).pooler_output)
        return normalize(words.unflatten(0, (-1, len(PHRASINGS))).mean(1))

    def views(self, panorama: Image.Image) -> Tensor:
        return cut_views(panorama, SLOT_ANGLES_RAD, VIEW_PIXELS)

    @torch.no_grad()
    def __call__(self, views: Tensor) -> Tensor:
        """Logits: [views, rooms + things + blanks]."""
        images = normalize(self._model.vision_model(views.to(best_device())).pooler_output)
        return (images @ self._words.T * self._model.logit_scale.exp() + self._model.logit_bias).cpu()


def slots_of(logits: Tensor) -> tuple[Slot, ...]:
    captions = [_caption(view) for view in logits]
    return tuple(Slot(*captions[first : first + 3]) for first in range(0, len(captions), 3))


def _caption(logits: Tensor) -> str:
    """The likeliest room and up to three things, of those that stand out."""
    rooms, things, blanks = logits.split([len(ROOMS), len(THINGS), len(BLANKS)])
    floor = max(float(blanks.max()), float(things.max())) - 2.0
    names = [ROOMS[rooms.argmax()]] if rooms.max() > blanks.max() - 1.0 else []
    return ", ".join(names + [THINGS[index] for index in things.topk(3).indices if things[index] > floor])
