"""The agent that a recipe trains: which of its weights learn, in what precision, and how they are exported."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import torch
from peft import LoraConfig, get_peft_model
from pydantic import ValidationError
from torch import Tensor, nn

from evolvenav_model.checkpoints.checkpoint import load_checkpoint, new_agent, own_weights, read_manifest, with_settings
from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.cpu_tuning import tune_for_cpu
from evolvenav_model.modeling.caption_views import Lexicon
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.navillm.encoder import NodeEncoder
from evolvenav_training.recipe import Optimizer, Recipe
from evolvenav_world.errors import UserError
from evolvenav_world.files import first_problem


def first_agent(recipe: Recipe, lexicon: Lexicon) -> Navigator:
    """Builds the agent at iteration 0. `lexicon` is used only if the recipe has no `init`."""
    torch.manual_seed(recipe.seed)
    agent = new_agent(recipe.agent, lexicon) if recipe.agent else load_checkpoint(recipe.init)
    if recipe.changes:
        agent = with_settings(agent, first_config(recipe))
    return adapt(agent, recipe)


def first_config(recipe: Recipe) -> AgentConfig:
    """The settings of that agent, read without its weights."""
    if recipe.agent:
        return recipe.agent
    try:
        return AgentConfig.model_validate(read_manifest(recipe.init).agent.model_dump() | recipe.changes)
    except ValidationError as error:
        raise UserError(f"the recipe's changes: {first_problem(error.errors())}") from None


def adapt(agent: Navigator, recipe: Recipe) -> Navigator:
    """Prepares an agent for training, in place: no stop bias, and any LoRA and activation checkpointing."""
    agent.uses_stop_bias = False
    tune_for_cpu(agent)
    if recipe.branch_replays:
        if not agent.branch:
            raise UserError("branch_replays needs an agent with search.fusion")
        agent.requires_grad_(False)
    if agent.branch:
        agent.branch.requires_grad_(bool(recipe.branch_replays))
    if lora := recipe.lora:
        config = LoraConfig(r=lora.rank, lora_alpha=lora.alpha, lora_dropout=lora.dropout, target_modules="all-linear")
        with agent.device:
            get_peft_model(agent.llm, config)  # this changes the LLM in place, and freezes its own weights
        if isinstance(agent.scene, NodeEncoder):
            agent.scene.placeholders.requires_grad_(False)  # in the paper, they are among the LLM's embeddings
    elif recipe.precision == "float32" and agent.config.frozen_embeddings:
        agent.llm.float()  # without autocast, frozen embeddings must match the float32 layers that are trained
    if recipe.activation_checkpointing:
        agent.llm.activation_checkpointing_enable({"use_reentrant": False})
    return agent


def trained(module: nn.Module) -> dict[str, nn.Parameter]:
    return {name: weight for name, weight in module.named_parameters() if weight.requires_grad}


def parameter_groups(weights: dict[str, nn.Parameter], settings: Optimizer) -> list[dict[str, Any]]:
    """The trained weights in groups, each with the factor of its learning rate."""
    factors = {"llm": 1.0, "evidence": settings.search_factor, "arrival": settings.search_factor}
    groups: dict[float, list[nn.Parameter]] = defaultdict(list)
    for name, weight in weights.items():
        groups[factors.get(name.partition(".")[0], settings.new_layer_factor)].append(weight)
    return [{"params": group, "factor": factor} for factor, group in groups.items()]


def upcast(module: nn.Module) -> None:
    """Casts trainable weights to float32, since bfloat16 would round small updates away."""
    for weight in trained(module).values():
        if weight.dtype != torch.float32:
            weight.data = weight.data.float()


def autocast(recipe: Recipe, agent: Navigator) -> torch.autocast:
    return torch.autocast(agent.device.type, torch.bfloat16, enabled=recipe.precision == "bfloat16")


@torch.no_grad()
def merged(agent: Navigator) -> Iterator[tuple[str, Tensor]]:
    """Yields the checkpoint's weights with any LoRA merged in, without modifying the agent."""
    for name, weight in own_weights(agent).items():
        owner, _, _ = name.partition(".base_layer.weight")
        if owner != name:
            layer: Any = agent.get_submodule(owner)
            yield f"{owner}.weight", weight + layer.get_delta_weight("default")
        elif ".lora_" not in name:
            yield name.replace(".base_layer.", "."), weight
