"""Float32 linear layers for inference on a CPU. With AVX-512, the default, MKL, took twice as long as oneDNN."""

from typing import TypeVar

import torch
from torch import Tensor, nn

M = TypeVar("M", bound=nn.Module)
HAS_ONEDNN = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"
HAS_FBGEMM = "fbgemm" in torch.backends.quantized.supported_engines
SMALLEST_HALF = 2.0**-24


def _suits(weight: Tensor) -> bool:
    return HAS_ONEDNN and weight.is_cpu and weight.dtype == torch.float32


def _on_onednn(inputs: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise.default(inputs, weight, bias, "none", [], "")


class QuickLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        if torch.is_grad_enabled() or torch.is_autocast_enabled("cpu") or not (_suits(self.weight) and input.numel()):
            return super().forward(input)
        return _on_onednn(input, self.weight, self.bias)


class PackedLinear(nn.Module):
    """A linear layer whose weight is packed for oneDNN, which saves a copy at each call. Inference only."""

    def __init__(self, layer: nn.Linear):
        super().__init__()
        self._operands = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach()), layer.bias

    def forward(self, input: Tensor) -> Tensor:
        return _on_onednn(input, *self._operands)


class HalfWeightLinear(nn.Module):
    """Holds float16 weights, and computes in float32. That halves what a short pass must read from memory."""

    def __init__(self, layer: nn.Linear):
        super().__init__()
        self._packed = torch.ops.quantized.linear_prepack_fp16(layer.weight.detach(), layer.bias)

    @staticmethod
    def is_exact_for(weight: Tensor) -> bool:
        """Whether float16 holds the weight exactly, as it does a checkpoint's."""
        on_fbgemm = HAS_FBGEMM and weight.is_cpu and weight.dtype == torch.float32
        return on_fbgemm and torch.allclose(weight.half().float(), weight, rtol=0, atol=SMALLEST_HALF)

    def forward(self, input: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic_fp16.default(input, self._packed)


def quicken(model: M) -> M:
    """Makes the linear layers run on oneDNN, where there is AVX-512 and no gradient is needed."""
    for module in model.modules():
        if type(module) is nn.Linear:
            module.__class__ = QuickLinear
    return model


def pack(model: nn.Module) -> None:
    """Replaces the linear layers with packed ones. One at a time, so that the weights are never held twice."""
    for name in [name for name, _ in model.named_modules()]:
        if not isinstance(layer := model.get_submodule(name), nn.Linear):
            continue
        if HalfWeightLinear.is_exact_for(layer.weight):
            model.set_submodule(name, HalfWeightLinear(layer))
        elif _suits(layer.weight):
            model.set_submodule(name, PackedLinear(layer))
