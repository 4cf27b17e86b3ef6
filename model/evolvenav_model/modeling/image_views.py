"""Perception from images: a view is an encoder's features, computed beforehand."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from evolvenav_world.env.panorama import Panorama
from evolvenav_world.views.features import ENCODER_WIDTHS


class ImageViews(nn.Module):
    def __init__(self, encoder: str):
        super().__init__()
        self.encoder, self.width = encoder, ENCODER_WIDTHS[encoder]

    def gather(self, panoramas: Sequence[Panorama]) -> tuple[np.ndarray, ...]:
        return (np.stack([each.features[self.encoder] for each in panoramas]),)

    def forward(self, features: Tensor) -> Tensor:
        """[panoramas, 36, width]"""
        return features.float()
