"""Inputs are prepared as NumPy arrays, and reach the model's device here."""

import numpy as np
import torch
from torch import Tensor


def beside(other: Tensor, array: np.ndarray) -> Tensor:
    """The array, on the other's device."""
    return torch.from_numpy(array).to(other.device, non_blocking=True)
