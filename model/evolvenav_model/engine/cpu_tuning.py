"""Makes a navigator faster on a CPU. The model is correct without it. On a GPU, only `for_inference` has an effect."""

import numpy as np
from torch import Tensor

from evolvenav_model.engine.cpu_linear import HAS_ONEDNN, PackedLinear, pack, quicken
from evolvenav_model.engine.cuda_graphs import graph_runner
from evolvenav_model.engine.kv_cache import KVCache
from evolvenav_model.modeling.navigator import Navigator, NavigatorInputs
from evolvenav_model.prompting.segments import NO_TOKEN


class PaddedNavigator(Navigator):
    def forward(self, inputs: NavigatorInputs, kv_cache: KVCache | None) -> Tensor:
        tokens = len(inputs.token_ids)
        if self.device.type == "cpu":
            padding = (0, rounded_up(tokens) - tokens)
            token_ids = np.pad(inputs.token_ids, padding, constant_values=NO_TOKEN)
            inputs = inputs._replace(token_ids=token_ids, positions=np.pad(inputs.positions, padding))
        return super().forward(inputs, kv_cache)[:tokens]


def tune_for_cpu(agent: Navigator) -> Navigator:
    """With AVX-512: runs linear layers on oneDNN where no gradient is needed, and pads passes to a few sizes."""
    if HAS_ONEDNN:
        quicken(agent.llm)
        agent.__class__ = PaddedNavigator
    return agent


def for_inference(agent: Navigator) -> Navigator:
    """Packs the LLM's linear weights for a CPU, or turns on CUDA graphs. Irreversible: no more training or saving."""
    pack(agent.llm if agent.vocabulary is None else agent.llm.base_model)
    on_onednn = any(isinstance(module, PackedLinear) for module in agent.llm.modules())
    agent.__class__ = PaddedNavigator if on_onednn else Navigator
    agent.graphs = graph_runner(agent.llm)
    return agent


def rounded_up(tokens: int) -> int:
    """Rounds a token count up to one of few sizes. Building kernels for a new size takes longer than a short pass."""
    return tokens + -tokens % (1 << max(2, tokens.bit_length() - 4))
