"""Float32 linear layers on oneDNN, for inference on a CPU. The default, MKL, took twice as long on an AMD EPYC."""

import os
from typing import TypeVar

import torch
from torch import Tensor, nn

M = TypeVar("M", bound=nn.Module)
HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"

# oneDNN and PyTorch each keep a kernel for every shape that they meet. At their default of 1,024, that takes 700 MB.
for capacity in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(capacity, "128")


def linear(inputs: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    plain = torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or weight.dtype != torch.float32
    if plain or not (HAS_ONEDNN and inputs.is_cpu and inputs.numel()):
        return nn.functional.linear(inputs, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(inputs, weight, bias, "none", [], "")


class QuickLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return linear(input, self.weight, self.bias)


def quicken(model: M) -> M:
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = QuickLinear
    return model
