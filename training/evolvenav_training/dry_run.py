"""Checks a recipe's data, and estimates what it needs of each GPU, without loading any weights."""

from typing import NamedTuple

import torch
from torch import nn

from evolvenav_model.checkpoints.checkpoint import new_agent
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.data.mixture import DatasetMixture
from evolvenav_training.preflight import check_data
from evolvenav_training.recipe import Recipe
from evolvenav_training.run_folder import RunFolder
from evolvenav_training.weights import adapt, first_config, trained

GIB = 2**30
EPISODE_TOKENS = {"paper": 4000, "compact": 250}  # the longest in a batch of one; the mean in a large one


class Estimate(NamedTuple):
    """Bytes on one GPU."""

    weights: float
    gradients: float
    optimizer: float
    activations: float


def count(module: nn.Module) -> int:
    return sum(weight.numel() for weight in module.parameters())


def estimate_memory(recipe: Recipe, agent: Navigator, gpus: int, tokens: int) -> Estimate:
    """Trained weights, their gradients and Adam's two moments are float32. `tokens` is the size of a batch."""
    shape, learning = agent.llm.config, sum(weight.numel() for weight in trained(agent).values())
    held, computed = (getattr(torch, name).itemsize for name in (agent.config.dtype, recipe.precision))
    share = learning / gpus if recipe.shard else learning
    weights = 4 * share + held * (count(agent) - learning)
    if recipe.shard and gpus > 1:  # the actor, and what FSDP gathers: all but the layers, and two of those
        layer = count(agent.llm.base_model.layers[0])
        gathered = count(agent) - layer * (shape.num_hidden_layers - 2)
        weights += held * count(agent) + (2 * computed + 4) * gathered
    # A layer keeps about 8 tensors of its width for the backward pass, half of them float32, and 4 of its MLP's.
    layer_bytes = tokens * ((16 + 4 * computed) * shape.hidden_size + 4 * computed * shape.intermediate_size)
    layers, stream_bytes = shape.num_hidden_layers, tokens * held * shape.hidden_size
    kept = layers * stream_bytes + 2 * layer_bytes if recipe.activation_checkpointing else (layers + 1) * layer_bytes
    return Estimate(weights, 4 * share, 8 * share, kept)


def _describe_data(mixture: DatasetMixture) -> str:
    episodes = sum(map(len, mixture.human.values()))
    return f"{episodes:,} episodes in {len(mixture.buildings)} buildings, and {len(mixture.held_out):,} to validate on"


def dry_run(recipe: Recipe, gpus: int) -> list[str]:
    recipe = RunFolder(recipe, gpus).recipe
    if "precision" not in recipe.model_fields_set:  # the estimate is for GPUs, which this machine may lack
        recipe = recipe.model_copy(update={"precision": "bfloat16"})
    config, mixture = first_config(recipe), DatasetMixture(recipe)
    check_data(recipe, config, mixture)
    agent = adapt(new_agent(config, {"room": 1.0}, torch.device("meta")), recipe)
    tokens = EPISODE_TOKENS[config.prompt] * recipe.batch_episodes
    estimate = estimate_memory(recipe, agent, gpus, tokens)
    parts = ", ".join(f"{name} {size / GIB:.1f}" for name, size in estimate._asdict().items())
    return [
        f"data: {_describe_data(mixture)}",
        f"parameters: {count(agent):,}, of which {sum(map(torch.numel, trained(agent).values())):,} are trained",
        f"episodes in an iteration: {recipe.batch_episodes * recipe.accumulate * gpus}, on {gpus} GPUs",
        f"estimated memory on each GPU, at {tokens:,} tokens a batch: {sum(estimate) / GIB:.1f} GiB ({parts})",
    ]
