"""The pretrained LLM, and the device that it runs on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import torch
from huggingface_hub import hf_hub_download
from huggingface_hub.errors import HFValidationError
from transformers import MODEL_FOR_CAUSAL_LM_MAPPING, AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.utils import logging

from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.tree_attention import ATTENTION
from evolvenav_model.prompting.tokenizer import SentencePieceTokenizer, Tokenizer
from evolvenav_world.errors import UserError

# Nothing is unpickled. On a GPU, transformers would otherwise fetch compiled kernels from the hub, and fail offline.
WEIGHTS_ONLY: dict[str, Any] = {"use_safetensors": True, "use_kernels": False}


def best_device() -> torch.device:
    if not torch.cuda.is_available():
        return torch.device("cpu")
    torch.backends.cuda.enable_cudnn_sdp(False)  # cuDNN re-plans for each shape, and shapes vary on every pass
    return torch.device("cuda", torch.cuda.current_device())


def fast_precision() -> Literal["bfloat16", "float32"]:
    """bfloat16 where the device has instructions for it. Emulating it is many times slower than float32."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        capabilities = torch.cpu.get_capabilities()
        native = bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))
    return "bfloat16" if native else "float32"


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Silences transformers meanwhile, and turns a failed load into a UserError. Downloads keep their progress bars."""
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    hook = logging.set_tqdm_hook(lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True}))
    try:
        yield
    except (OSError, HFValidationError) as error:
        raise UserError(f"the model {name} cannot be loaded: {str(error).splitlines()[0]}") from None
    finally:
        logging.set_verbosity(verbosity)
        logging.set_tqdm_hook(hook)


def _require_plain_attention(name: str, shape: Any) -> None:
    """Refuses models that mix tokens outside attention: episodes packed in one sequence would leak into each other."""
    kind: Any = MODEL_FOR_CAUSAL_LM_MAPPING.get(type(shape), None)
    layers = set(getattr(shape, "layer_types", None) or ()) - {"full_attention", "sliding_attention"}
    if layers or not (kind and kind._supports_sdpa and kind.is_backend_compatible()):
        raise UserError(f"{name} is of the kind {shape.model_type}, and a backbone needs plain attention, as Llama has")


def pin_revision(config: AgentConfig) -> AgentConfig:
    """Replaces `backbone_revision` with the commit that it resolves to. A local folder has none."""
    commit = None
    if not Path(config.backbone).is_dir():
        with loading(config.backbone):
            cached = hf_hub_download(config.backbone, "config.json", revision=config.backbone_revision)
        commit = Path(cached).parent.name  # the cache's layout is snapshots/COMMIT/FILE
    return config.model_copy(update={"backbone_revision": commit})


def load_tokenizer(config: AgentConfig) -> Tokenizer:
    """The paper's network uses the backbone's SentencePiece model, where it has one, as Vicuna does."""
    with loading(config.backbone):
        tokenizer = AutoTokenizer.from_pretrained(config.backbone, revision=config.backbone_revision)
    model_file = str(getattr(tokenizer, "vocab_file", None))
    if config.navillm and model_file.endswith(".model"):
        return SentencePieceTokenizer(tokenizer, model_file)
    return Tokenizer(tokenizer)


def backbone_shape(config: AgentConfig) -> Any:
    """The LLM's settings in `transformers`. No weights are read."""
    changes: dict[str, Any] = {"num_hidden_layers": config.layers, "attention_dropout": config.attention_dropout}
    changes = {key: value for key, value in changes.items() if value}
    with loading(config.backbone):
        shape = AutoConfig.from_pretrained(config.backbone, revision=config.backbone_revision, **changes)
    _require_plain_attention(config.backbone, shape)
    return shape


def load_backbone(config: AgentConfig, pretrained: bool) -> Any:
    """Builds the LLM on the default device. Without `pretrained`, its weights are random."""
    options: dict[str, Any] = {"dtype": getattr(torch, config.dtype), "attn_implementation": ATTENTION}
    name, revision, shape = config.backbone, config.backbone_revision, backbone_shape(config)
    with loading(name):
        if pretrained:
            return AutoModelForCausalLM.from_pretrained(
                name, revision=revision, config=shape, **WEIGHTS_ONLY, **options
            )
        return AutoModelForCausalLM.from_config(shape, **options)
