"""A checkpoint is a folder: `agent.json`, and the trained weights in `weights.safetensors`. Nothing is unpickled."""

from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import BaseModel
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor

from evolvenav_model.agent import Agent, best_device
from evolvenav_model.config import AgentConfig
from evolvenav_model.words import Lexicon
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import read_json, replacing, write_text

SHIPPED = Path(__file__).parent / "lite"


class Manifest(BaseModel):
    format: Literal[1] = 1
    agent: AgentConfig
    recipes: list[dict[str, Any]]  # how it was trained, the first stage first
    lexicon: Lexicon


def read_manifest(folder: Path) -> Manifest:
    return read_json(folder / "agent.json", Manifest)


def read_tensors(path: Path) -> dict[str, Tensor]:
    try:
        return load_file(path)
    except FileNotFoundError:
        raise NotFoundError(f"{path} is missing") from None
    except (SafetensorError, OSError) as error:
        raise UserError(f"{path} is malformed: {error}") from None


def write_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    with replacing(path) as scratch:
        save_file({name: tensor.detach().cpu().contiguous() for name, tensor in tensors.items()}, scratch)


def _own_weights(agent: Agent) -> dict[str, Tensor]:
    """Everything but frozen embeddings, which come with the backbone."""
    frozen = {layer.weight for layer in agent.embedding_layers if agent.config.frozen_embeddings}
    return {name: weight for name, weight in agent.named_parameters() if weight not in frozen}


def save_checkpoint(agent: Agent, folder: Path, recipes: list[dict[str, Any]]) -> None:
    tensors = {name: weight.half() for name, weight in _own_weights(agent).items()}
    vocabulary = {} if agent.vocabulary is None else {"vocabulary": agent.vocabulary}
    write_tensors(folder / "weights.safetensors", tensors | vocabulary)
    manifest = Manifest(agent=agent.config, recipes=recipes, lexicon=agent.lexicon)
    write_text(folder / "agent.json", manifest.model_dump_json(indent=1) + "\n")


def load_checkpoint(folder: Path | None = None) -> Agent:
    """By default, the shipped agent."""
    folder = folder or SHIPPED
    manifest, path = read_manifest(folder), folder / "weights.safetensors"
    tensors = read_tensors(path)
    agent = Agent(manifest.agent, manifest.lexicon)
    agent.vocabulary = tensors.pop("vocabulary", None)
    weights = _own_weights(agent)
    stored, needed = ({(name, tensor.shape) for name, tensor in group.items()} for group in (tensors, weights))
    if stored != needed:
        raise UserError(f"{path} does not fit agent.json: {min(stored ^ needed)[0]} is missing, extra or misshapen")
    with torch.no_grad():
        for name, weight in weights.items():
            weight.copy_(tensors[name])
    return agent.to(best_device()).eval()
