"""The pretrained LLM, and the device that it runs on."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, AutoModelForCausalLM
from transformers.utils import logging

from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.tree_attention import ATTENTION
from evolvenav_world.errors import UserError

# Nothing is unpickled. On a GPU, transformers would otherwise fetch compiled kernels from the hub, and fail offline.
WEIGHTS_ONLY: dict[str, Any] = {"use_safetensors": True, "use_kernels": False}


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape, and no two passes have the same
    return torch.device("cuda", torch.cuda.current_device())


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Quietens transformers, which reports every layer that is left out, and names a model that does not load."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except OSError as error:
        raise UserError(f"the model {name} cannot be loaded: {str(error).splitlines()[0]}") from None


def _require_plain_attention(name: str, shape: Any) -> None:
    """Tokens must meet nowhere but in the attention that `attend` replaces, or walks would leak into each other."""
    kind: Any = MODEL_FOR_CAUSAL_LM_MAPPING.get(type(shape), None)
    layers = set(getattr(shape, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}
    if layers or not (kind and kind._supports_sdpa and kind.is_backend_compatible()):
        raise UserError(f"{name} is of the kind {shape.model_type}, and a backbone needs plain attention, as Llama has")


def load_backbone(config: AgentConfig, pretrained: bool) -> Any:
    """On the default device. Without `pretrained`, its weights are random."""
    changes = {"num_hidden_layers": config.layers, "attention_dropout": config.attention_dropout}
    options: dict[str, Any] = {"dtype": getattr(torch, config.dtype), "attn_implementation": ATTENTION}
    with loading(config.backbone):
        shape = AutoConfig.from_pretrained(config.backbone, **{key: value for key, value in changes.items() if value})
        _require_plain_attention(config.backbone, shape)
        if pretrained:
            return AutoModelForCausalLM.from_pretrained(config.backbone, config=shape, **WEIGHTS_ONLY, **options)
        return AutoModelForCausalLM.from_config(shape, **options)
