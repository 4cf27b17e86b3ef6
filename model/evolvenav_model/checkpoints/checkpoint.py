"""A checkpoint is a folder with `agent.json`, `weights.safetensors` and a model card. Nothing is unpickled."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from evolvenav_model.checkpoints.locate import CARD, MANIFEST, WEIGHTS, CheckpointName, checkpoint_folder
from evolvenav_model.checkpoints.model_card import model_card
from evolvenav_model.config import AgentConfig
from evolvenav_model.modeling.backbone import best_device, pin_revision
from evolvenav_model.modeling.caption_views import Lexicon
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.modeling.scene_encoder import SceneEncoder
from evolvenav_world.errors import NotFoundError, StorageError, UserError
from evolvenav_world.files import read_json, replacing, write_text

Storage = Literal["float16", "int8"]
SCALE = ":scale"  # a matrix in int8 has a tensor of this suffix, with a factor for each row


class Manifest(BaseModel):
    format: Literal[1, 2, 3, 4] = 4  # 2 added int8 weights, 3 the backbone's revision and search, and 4 navillm
    agent: AgentConfig
    recipes: list[dict[str, Any]]  # how it was trained, the first stage first
    lexicon: Lexicon
    token_norm: float | None = None  # what scenes are scaled to; without it, the mean of the backbone's embeddings


def read_manifest(name: CheckpointName = None) -> Manifest:
    return read_json(checkpoint_folder(name, [MANIFEST]) / MANIFEST, Manifest)


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except FileNotFoundError:
        raise NotFoundError(f"{path} is missing") from None
    except (SafetensorError, OSError) as error:
        raise UserError(f"{path} is malformed: {error}") from None


def write_tensors(path: Path, tensors: Mapping[str, Tensor]) -> None:
    with replacing(path) as scratch:
        try:
            save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, scratch)
        except SafetensorError as error:
            raise StorageError(f"{path} cannot be written: {error}") from None


def own_weights(agent: Navigator) -> dict[str, Tensor]:
    """The parameters that a checkpoint stores: all but frozen embeddings, which are loaded from the backbone."""
    frozen = {layer.weight for layer in agent.embedding_layers if agent.config.frozen_embeddings}
    return {name: weight for name, weight in agent.named_parameters() if weight not in frozen}


def _stored(name: str, weight: Tensor, storage: Storage) -> dict[str, Tensor]:
    if storage == "float16" or not (name.startswith("llm.") and weight.dim() == 2):
        return {name: weight.detach().half().cpu()}
    mantissa, exponent = torch.frexp(weight.detach().float().abs().amax(1, keepdim=True).clamp(min=1e-12) / 127)
    scale = torch.ldexp((16 * mantissa).ceil() / 16, exponent)  # of 4 bits, so that each product is a float16
    return {name: (weight.detach() / scale).round().to("cpu", torch.int8), name + SCALE: scale}


def save_checkpoint(
    agent: Navigator,
    folder: Path,
    config: AgentConfig,
    recipes: list[dict[str, Any]],
    storage: Storage,
    weights: Iterable[tuple[str, Tensor]],
) -> None:
    """Stores `config` and `weights` in place of the agent's own, so that a caller can merge LoRA or set a bias."""
    tensors = {} if agent.vocabulary is None else {"vocabulary": agent.vocabulary}
    for name, weight in weights:
        tensors |= _stored(name, weight, storage)
    token_norm = float(agent.scene.token_norm) if isinstance(agent.scene, SceneEncoder) else None
    write_checkpoint(
        folder, Manifest(agent=config, recipes=recipes, lexicon=agent.lexicon, token_norm=token_norm), tensors
    )


def write_checkpoint(folder: Path, manifest: Manifest, tensors: Mapping[str, Tensor]) -> None:
    write_tensors(folder / WEIGHTS, tensors)
    write_text(folder / CARD, model_card(manifest.agent, manifest.recipes))
    write_text(folder / MANIFEST, manifest.model_dump_json(indent=1) + "\n")  # last, so it marks a whole checkpoint


def load_checkpoint(name_or_path: CheckpointName = None) -> Navigator:
    """Loads a shipped name (by default `lite`), a folder, or a Hugging Face repository as `owner/name[@revision]`."""
    folder = checkpoint_folder(name_or_path)
    manifest, path = read_manifest(folder), folder / WEIGHTS
    tensors = read_tensors(path)
    agent = new_agent(manifest.agent, manifest.lexicon)
    vocabulary = tensors.pop("vocabulary", None)
    agent.vocabulary = None if vocabulary is None else vocabulary.to(agent.device)
    if manifest.token_norm and isinstance(agent.scene, SceneEncoder):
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


def with_settings(agent: Navigator, config: AgentConfig) -> Navigator:
    """An agent with other settings, and this one's weights wherever it has a place for them."""
    changed = new_agent(config, agent.lexicon)
    if isinstance(agent.scene, SceneEncoder) and isinstance(changed.scene, SceneEncoder):
        changed.scene.token_norm.copy_(agent.scene.token_norm)
    weights = own_weights(changed)
    for name, weight in own_weights(agent).items():
        if name not in weights or weights[name].shape != weight.shape:
            raise UserError(f"the changed settings leave no place for the checkpoint's {name}")
        weights[name].detach().copy_(weight.detach())
    return changed


def new_agent(config: AgentConfig, lexicon: Lexicon, device: torch.device | None = None) -> Navigator:
    """Builds an agent on `device`, in eval mode, with its backbone's revision pinned."""
    config, device = pin_revision(config), device or best_device()
    with device:
        return Navigator(config, lexicon, config.pretrained and device.type != "meta").eval()
