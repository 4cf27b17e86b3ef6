"""From pixels to words: SigLIP scores each view of a panorama against the list of landmarks."""

import math
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import grid_sample, normalize
from transformers import AutoModel, AutoTokenizer

from evolvenav_model.agent import best_device, loading
from evolvenav_world.building import Building
from evolvenav_world.captions import SLOT_COUNT, SLOT_STEP_RAD, Captions, Slot
from evolvenav_world.errors import UserError
from evolvenav_world.geometry import VIEW_STEP_RAD
from evolvenav_world.landmarks import ROOMS, THINGS
from evolvenav_world.progress import progress_bar

TAGGER = "google/siglip-base-patch16-224"
VIEW_PIXELS = 224
FIELD_OF_VIEW_RAD = math.radians(60)
PHRASINGS = ("a photo of a {}.", "a {} in a house.", "a room with a {}.")
BLANKS = ("blank wall", "plain ceiling", "bare floor")  # a landmark has to beat these


def cut_views(panorama: Image.Image) -> Tensor:
    """The 24 views of an equirectangular image whose centre is heading 0, slot by slot and upwards in each.

    [24, 3, height, width], from −1 to 1.
    """
    pixels = torch.from_numpy(np.array(panorama.convert("RGB").resize((1536, 768)))).permute(2, 0, 1) / 127.5 - 1
    side = torch.linspace(-1, 1, VIEW_PIXELS) * math.tan(FIELD_OF_VIEW_RAD / 2)
    up, right = torch.meshgrid(-side, side, indexing="ij")
    grids = []
    for slot in range(SLOT_COUNT):
        for pitch_rad in (-VIEW_STEP_RAD, 0.0, VIEW_STEP_RAD):
            ahead, rise = math.cos(pitch_rad) - up * math.sin(pitch_rad), math.sin(pitch_rad) + up * math.cos(pitch_rad)
            heading = (torch.atan2(right, ahead) + slot * SLOT_STEP_RAD + math.pi) % math.tau - math.pi
            grids.append(torch.stack([heading / math.pi, -2 * torch.atan2(rise, ahead.hypot(right)) / math.pi], -1))
    return grid_sample(pixels.expand(len(grids), -1, -1, -1), torch.stack(grids), "bilinear", "border", False)


class Tagger:
    @torch.no_grad()
    def __init__(self) -> None:
        with loading(TAGGER):
            tokenizer = AutoTokenizer.from_pretrained(TAGGER)
            self._model = AutoModel.from_pretrained(TAGGER, use_safetensors=True).to(best_device()).eval()
        texts = [phrasing.format(name) for name in ROOMS + THINGS + BLANKS for phrasing in PHRASINGS]
        ids = tokenizer(texts, padding="max_length", max_length=64, return_tensors="pt").input_ids
        words = normalize(self._model.text_model(ids.to(best_device())).pooler_output)
        self._words = normalize(words.unflatten(0, (-1, len(PHRASINGS))).mean(1))

    @torch.no_grad()
    def logits(self, path: Path) -> Tensor:
        """[24 views, rooms + things + blanks]"""
        try:
            with Image.open(path) as panorama:
                views = cut_views(panorama)
        except OSError as error:
            raise UserError(f"{path} cannot be read as an image: {error}") from None
        images = normalize(self._model.vision_model(views.to(best_device())).pooler_output)
        return images @ self._words.T * self._model.logit_scale.exp() + self._model.logit_bias

    def tag(self, building: Building) -> Captions:
        with progress_bar() as progress:
            viewpoints = progress.track(building.positions, description=f"tagging {building.id}")
            return {viewpoint: slots_of(self.logits(building.panorama(viewpoint))) for viewpoint in viewpoints}


def slots_of(logits: Tensor) -> tuple[Slot, ...]:
    captions = [_caption(view) for view in logits]
    return tuple(Slot(*captions[first : first + 3]) for first in range(0, len(captions), 3))


def _caption(logits: Tensor) -> str:
    """The likeliest room and up to three things, of those that stand out."""
    rooms, things, blanks = logits.split([len(ROOMS), len(THINGS), len(BLANKS)])
    floor = max(float(blanks.max()), float(things.max())) - 2.0
    names = [ROOMS[rooms.argmax()]] if rooms.max() > blanks.max() - 1.0 else []
    return ", ".join(names + [THINGS[index] for index in things.topk(3).indices if things[index] > floor])
