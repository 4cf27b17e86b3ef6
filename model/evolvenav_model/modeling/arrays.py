"""Inputs are prepared as NumPy arrays, and reach the model's device here."""

import numpy as np
import torch
from torch import Tensor


def beside(other: Tensor, array: np.ndarray) -> Tensor:
    """Converts an array to a tensor on the device of the given one."""
    return torch.from_numpy(array).to(other.device, non_blocking=True)
