"""A checkpoint is a folder: `agent.json`, and the trained weights in `weights.safetensors`. Nothing is unpickled."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from evolvenav_model.config import AgentConfig
from evolvenav_model.modeling.backbone import best_device
from evolvenav_model.modeling.caption_views import Lexicon
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import read_json, replacing, write_text

SHIPPED = Path(__file__).parent.parent / "lite"
Storage = Literal["float16", "int8"]
SCALE = ":scale"  # a matrix in int8 has a tensor of this suffix, with a factor for each row


class Manifest(BaseModel):
    format: Literal[1, 2] = 2  # format 1 has no int8 weights, and fewer settings
    agent: AgentConfig
    recipes: list[dict[str, Any]]  # how it was trained, the first stage first
    lexicon: Lexicon
    token_norm: float | None = None  # what scenes are scaled to; without it, the mean of the backbone's embeddings


def read_manifest(folder: Path) -> Manifest:
    return read_json(folder / "agent.json", Manifest)


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except FileNotFoundError:
        raise NotFoundError(f"{path} is missing") from None
    except (SafetensorError, OSError) as error:
        raise UserError(f"{path} is malformed: {error}") from None


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    with replacing(path) as scratch:
        save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, scratch)


def own_weights(agent: Navigator) -> dict[str, Tensor]:
    """Everything but frozen embeddings, which come with the backbone."""
    frozen = {layer.weight for layer in agent.embedding_layers if agent.config.frozen_embeddings}
    return {name: weight for name, weight in agent.named_parameters() if weight not in frozen}


def _stored(name: str, weight: Tensor, storage: Storage) -> dict[str, Tensor]:
    if storage == "float16" or not (name.startswith("llm.") and weight.dim() == 2):
        return {name: weight.detach().half().cpu()}
    scale = weight.detach().float().abs().amax(1, keepdim=True).clamp(min=1e-12) / 127
    return {name: (weight.detach() / scale).round().to("cpu", torch.int8), name + SCALE: scale}


def save_checkpoint(
    agent: Navigator,
    folder: Path,
    config: AgentConfig,
    recipes: list[dict[str, Any]],
    storage: Storage,
    weights: Iterable[tuple[str, Tensor]],
) -> None:
    """`config` and `weights` are the agent's as they are to be stored, which may differ from those in training."""
    tensors = {} if agent.vocabulary is None else {"vocabulary": agent.vocabulary}
    for name, weight in weights:
        tensors |= _stored(name, weight, storage)
    write_tensors(folder / "weights.safetensors", tensors)
    token_norm = float(agent.scene.token_norm)
    manifest = Manifest(agent=config, recipes=recipes, lexicon=agent.lexicon, token_norm=token_norm)
    write_text(folder / "agent.json", manifest.model_dump_json(indent=1) + "\n")


def load_checkpoint(folder: Path | None = None) -> Navigator:
    """By default, the shipped agent."""
    folder = folder or SHIPPED
    manifest, path = read_manifest(folder), folder / "weights.safetensors"
    tensors = read_tensors(path)
    agent = new_agent(manifest.agent, manifest.lexicon)
    vocabulary = tensors.pop("vocabulary", None)
    agent.vocabulary = None if vocabulary is None else vocabulary.to(agent.device)
    if manifest.token_norm:
        agent.scene.token_norm.fill_(manifest.token_norm)
    scales = {name.removesuffix(SCALE): tensors.pop(name) for name in list(tensors) if name.endswith(SCALE)}
    weights = own_weights(agent)
    stored = {(name, t.shape) for name, t in tensors.items() if t.is_floating_point() or name in scales}
    if misfits := stored ^ {(name, weight.shape) for name, weight in weights.items()}:
        raise UserError(f"{path} does not fit agent.json: {min(misfits)[0]} is missing, extra or misshapen")
    with torch.no_grad():
        for name, weight in weights.items():
            weight.copy_(tensors[name] * scales[name] if name in scales else tensors[name])
    return agent


def new_agent(config: AgentConfig, lexicon: Lexicon, device: torch.device | None = None) -> Navigator:
    """Built straight on its device, and ready to run."""
    device = device or best_device()
    with device:
        return Navigator(config, lexicon, config.pretrained and device.type != "meta").eval()
