"""Landmark labels from pixels, as the paper makes them: a caption of each view, and then its noun phrases."""

from collections.abc import Sequence

import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoProcessor

from evolvenav_model.modeling.backbone import WEIGHTS_ONLY, best_device, loading
from evolvenav_model.perception.views import cut_views
from evolvenav_world.env.geometry import VIEW_ANGLES_RAD
from evolvenav_world.errors import UserError

REQUEST = "Describe the image in one sentence."
VIEW_PIXELS = 384
MAX_TOKENS = 40


class Captioner:
    """Any image-to-text model of Hugging Face. One with a chat template is asked, and any other is only shown."""

    def __init__(self, name: str):
        with loading(name):
            try:
                self._processor = AutoProcessor.from_pretrained(name, padding_side="left")
                dtype = "auto" if best_device().type == "cuda" else torch.float32
                self._model = AutoModelForImageTextToText.from_pretrained(
                    name, **WEIGHTS_ONLY, dtype=dtype, device_map=best_device()
                )
            except (ValueError, ImportError) as error:
                raise UserError(f"{name} does not load as a captioner: {str(error).strip().splitlines()[0]}") from None
        if hasattr(self._processor.image_processor, "do_image_splitting"):  # it would enlarge a view into 17 tiles
            self._processor.image_processor.do_image_splitting = False

    @staticmethod
    def views(panorama: Image.Image) -> list[Image.Image]:
        pixels = ((cut_views(panorama, VIEW_ANGLES_RAD, VIEW_PIXELS) + 1) * 127.5).round().byte()
        return [Image.fromarray(view.permute(1, 2, 0).numpy()) for view in pixels]

    @torch.no_grad()
    def __call__(self, images: Sequence[Image.Image]) -> list[str]:
        if is_chat := bool(self._processor.chat_template):
            chat = [{"role": "user", "content": [{"type": "image"}, {"type": "text", "text": REQUEST}]}]
            texts = [self._processor.apply_chat_template(chat, add_generation_prompt=True)] * len(images)
            inputs = self._processor(images=[[image] for image in images], text=texts, return_tensors="pt")
        else:
            inputs = self._processor(images=list(images), return_tensors="pt")
        inputs = inputs.to(self._model.device, self._model.dtype)
        ids = self._model.generate(**inputs, max_new_tokens=MAX_TOKENS, do_sample=False)
        echoed = inputs["input_ids"].shape[1] if is_chat and not self._model.config.is_encoder_decoder else 0
        return [text.strip() for text in self._processor.batch_decode(ids[:, echoed:], skip_special_tokens=True)]
