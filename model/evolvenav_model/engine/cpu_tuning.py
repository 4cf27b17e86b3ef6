"""Makes a navigator faster on a CPU. The model is correct without it, and on a GPU it has no effect."""

import numpy as np
from torch import Tensor

from evolvenav_model.engine.cpu_linear import pack, quicken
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
    """Runs linear layers on oneDNN where no gradient is needed, and pads each pass to one of a few sizes."""
    quicken(agent.llm)
    agent.__class__ = PaddedNavigator
    return agent


def for_inference(agent: Navigator) -> Navigator:
    """Tunes the agent, and packs its linear weights for oneDNN. Irreversible: it can no longer be trained or saved."""
    tune_for_cpu(agent)
    pack(agent.llm if agent.vocabulary is None else agent.llm.base_model)
    return agent


def rounded_up(tokens: int) -> int:
    """To one of few sizes. Building the kernels for a new size takes longer than a short pass does."""
    return tokens + -tokens % (1 << max(2, tokens.bit_length() - 4))
