"""Cutting views from a panorama, without the simulator."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from PIL import Image
from torch import Tensor
from torch.nn.functional import grid_sample

FIELD_OF_VIEW_RAD = math.radians(60)

Angles = Sequence[tuple[float, float]]  # each view's heading and elevation, in radians


def cut_views(panorama: Image.Image, angles: Angles, side: int) -> Tensor:
    """Square views of an equirectangular image whose centre is heading 0: [views, 3, side, side], from −1 to 1."""
    height = side * 24 // 7  # about a pixel of the panorama to each of a view
    pixels = torch.from_numpy(np.array(panorama.resize((2 * height, height)))).permute(2, 0, 1) / 127.5 - 1
    return grid_sample(pixels.expand(len(angles), -1, -1, -1), _grids(tuple(angles), side), "bilinear", "border", False)


@lru_cache(maxsize=2)
def _grids(angles: Angles, side: int) -> Tensor:
    offsets = torch.linspace(-1, 1, side) * math.tan(FIELD_OF_VIEW_RAD / 2)
    up, right = torch.meshgrid(-offsets, offsets, indexing="ij")
    grids = []
    for heading_rad, pitch_rad in angles:
        ahead, rise = math.cos(pitch_rad) - up * math.sin(pitch_rad), math.sin(pitch_rad) + up * math.cos(pitch_rad)
        heading = (torch.atan2(right, ahead) + heading_rad + math.pi) % math.tau - math.pi
        grids.append(torch.stack([heading / math.pi, -2 * torch.atan2(rise, ahead.hypot(right)) / math.pi], -1))
    return torch.stack(grids)
