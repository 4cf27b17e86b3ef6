"""The agents that are timed. Each has a twin with the paper's prompt and the very same LLM, for the baseline."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import NamedTuple

import torch
from transformers import AutoTokenizer, LlamaConfig

from evolvenav_model.checkpoints.checkpoint import load_checkpoint, new_agent, read_manifest
from evolvenav_model.checkpoints.locate import SHIPPED
from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.cpu_tuning import tune_for_cpu
from evolvenav_model.modeling.navigator import Navigator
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
    """The same weights, with `transformers`' own attention: on each device, whichever is the quicker to train."""
    twin = deepcopy(agent, {id(weight): weight for weight in agent.parameters()})
    twin.llm.set_attn_implementation("eager" if agent.device.type == "cpu" else "sdpa")
    return twin


def lite() -> Twins:
    product = tune_for_cpu(load_checkpoint())
    paper = {
        name: AgentConfig.model_fields[name].default
        for name in ("prompt", "head", "far_candidates", "cue", "vocabulary", "search")
    }
    baseline = new_agent(product.config.model_copy(update=paper), product.lexicon)
    baseline.llm = product.llm
    return Twins(product, plain(baseline))


def with_papers_prompt(shape: str | None) -> Navigator:
    """The whole of the shipped agent's backbone, or random weights of a shape."""
    shipped = read_manifest(SHIPPED)
    torch.manual_seed(0)
    if not shape:
        return new_agent(AgentConfig(backbone=shipped.agent.backbone), shipped.lexicon)
    with TemporaryDirectory() as folder:
        write_shape(Path(folder), shape)
        return new_agent(AgentConfig(backbone=folder, pretrained=False, dtype="bfloat16"), shipped.lexicon)


def taught(agent: Navigator, tasks: Sequence[Task], step_share: float = 0.5) -> tuple[list[Rollout], list[TextTarget]]:
    """Imitation, with reasoning labels at steps that depend on the episode alone."""
    recipe = ReasoningConfig(step_share=step_share)
    rollouts, labeller = [teacher_forcing(agent, Example.of(*task, 15)) for task in tasks], Labeller(agent, recipe)
    steps = [s for r in rollouts for s in draw_steps(agent, labeller, r, recipe, Random(r.example.episode.id))]
    return rollouts, reasoning_targets(agent, steps)
