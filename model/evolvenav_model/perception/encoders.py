"""From pixels to image features, for each of a panorama's 36 views."""

from abc import ABC, abstractmethod

import torch
from PIL import Image
from torch import Tensor
from transformers import SiglipVisionModel

from evolvenav_model.engine.cpu_linear import quicken
from evolvenav_model.modeling.backbone import WEIGHTS_ONLY, best_device, loading
from evolvenav_model.perception.views import cut_views
from evolvenav_world.env.geometry import VIEW_ANGLES_RAD
from evolvenav_world.errors import UserError
from evolvenav_world.views.features import ENCODER_WIDTHS, EVA, SIGLIP

SIGLIP_WEIGHTS = "google/siglip-base-patch16-224"
EVA_WEIGHTS = "eva02_large_patch14_clip_336.merged2b"


class Encoder(ABC):
    view_pixels: int

    def views(self, panorama: Image.Image) -> Tensor:
        """The middle squares of the simulator's views, which are what EVA-CLIP's preprocessing keeps of them."""
        return cut_views(panorama, VIEW_ANGLES_RAD, self.view_pixels)

    @torch.no_grad()
    def __call__(self, views: Tensor) -> Tensor:
        """[views, width]"""
        device = best_device()
        with torch.autocast(device.type, enabled=device.type == "cuda"):
            return self.encode(views.to(device)).float().cpu()

    @abstractmethod
    def encode(self, views: Tensor) -> Tensor: ...


class Siglip(Encoder):
    view_pixels = 224

    def __init__(self) -> None:
        with loading(SIGLIP_WEIGHTS):
            self._model = quicken(
                SiglipVisionModel.from_pretrained(SIGLIP_WEIGHTS, **WEIGHTS_ONLY, device_map=best_device())
            )

    def encode(self, views: Tensor) -> Tensor:
        return self._model(views).pooler_output


class Eva(Encoder):
    """The class token after the last norm and before CLIP's projection, which is what NaviLLM's files hold."""

    view_pixels = 336

    def __init__(self) -> None:
        try:
            import timm
        except (ImportError, RuntimeError) as error:  # the second is from a torchvision that does not fit torch
            raise UserError(f"{EVA} needs timm and torchvision, from evolvenav's extra `eva`: {error}") from None
        with loading(EVA_WEIGHTS):
            self._model = timm.create_model(EVA_WEIGHTS, pretrained=True, num_classes=0).to(best_device()).eval()

    def encode(self, views: Tensor) -> Tensor:
        mean, std = (views.new_tensor(self._model.pretrained_cfg[key])[:, None, None] for key in ("mean", "std"))
        return self._model(((views + 1) / 2 - mean) / std)


ENCODERS: dict[str, type[Encoder]] = {SIGLIP: Siglip, EVA: Eva}


def register_encoder(name: str, encoder: type[Encoder], width: int) -> None:
    ENCODERS[name], ENCODER_WIDTHS[name] = encoder, width
