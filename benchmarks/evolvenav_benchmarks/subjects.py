"""The agents that are timed. The baseline runs a twin of the paper's agent, with the very same weights."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
from transformers import AutoTokenizer, LlamaConfig

from evolvenav_model.checkpoints.checkpoint import new_agent, read_manifest
from evolvenav_model.checkpoints.locate import SHIPPED
from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.cpu_tuning import for_inference
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_model.navillm.wording import Wording
from evolvenav_training.data.examples import Example
from evolvenav_training.data.labels import Labeller
from evolvenav_training.data.text_targets import TextTarget, draw_steps, reasoning_targets
from evolvenav_training.evaluation.runner import Task
from evolvenav_training.recipe import ReasoningConfig
from evolvenav_training.rollouts import Rollout, teacher_forcing

SHAPES = {  # width, the MLP's width, layers, heads, and heads for keys and values
    "135m": (576, 1536, 30, 9, 3),
    "1b": (2048, 5632, 22, 32, 4),
    "7b": (4096, 11008, 32, 32, 32),
}


class Twins(NamedTuple):
    product: Navigator
    baseline: Navigator


def write_shape(folder: Path, shape: str) -> None:
    """A Llama's settings, with no weights. Its tokenizer is the shipped agent's, which is larger than Vicuna's."""
    tokenizer = AutoTokenizer.from_pretrained(read_manifest(SHIPPED).agent.backbone)
    tokenizer.save_pretrained(folder)
    names = ("hidden_size", "intermediate_size", "num_hidden_layers", "num_attention_heads", "num_key_value_heads")
    sizes: dict = dict(zip(names, SHAPES[shape], strict=True))
    LlamaConfig(vocab_size=len(tokenizer), **sizes).save_pretrained(folder)


def plain(agent: Navigator) -> Navigator:
    """The same weights and attention kernel, called in `transformers`' own way."""
    twin = deepcopy(agent, {id(weight): weight for weight in agent.parameters()})
    twin.llm.set_attn_implementation("sdpa")
    return twin


@torch.no_grad()
def served(agent: Navigator) -> Twins:
    """Rounds the LLM's float32 weights as a checkpoint does, and gives both sides those."""
    for weight in agent.llm.parameters():
        if weight.dtype == torch.float32:
            weight.copy_(weight.half())
    product = deepcopy(agent, {id(weight): weight for weight in agent.parameters()})
    return Twins(for_inference(product), plain(agent))


def papers_agent(shape: str | None) -> Navigator:
    """The paper's network on the whole of the shipped agent's backbone, or on random weights of a shape."""
    shipped = read_manifest(SHIPPED)
    torch.manual_seed(0)
    if not shape:
        return new_agent(AgentConfig(backbone=shipped.agent.backbone, navillm=Wording()), shipped.lexicon)
    with TemporaryDirectory() as folder:
        write_shape(Path(folder), shape)
        config = AgentConfig(backbone=folder, navillm=Wording(), pretrained=False, dtype="bfloat16")
        return new_agent(config, shipped.lexicon)


def taught(agent: Navigator, tasks: Sequence[Task], step_share: float = 0.5) -> tuple[list[Rollout], list[TextTarget]]:
    """Imitation, with reasoning labels at steps that depend on the episode alone."""
    recipe = ReasoningConfig(step_share=step_share)
    rollouts, labeller = [teacher_forcing(agent, Example.of(*task, 15)) for task in tasks], Labeller(agent, recipe)
    steps = [s for r in rollouts for s in draw_steps(agent, labeller, r, recipe, Random(r.example.episode.id))]
    return rollouts, reasoning_targets(agent, steps)
