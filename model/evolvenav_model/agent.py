"""The agent's weights: a pretrained LLM, with a scene encoder before it and an action head after it."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear, pad
from transformers import AutoTokenizer

from evolvenav_model.arrays import beside
from evolvenav_model.attention import Plan, Window, windows_of
from evolvenav_model.backbone import load_backbone, loading
from evolvenav_model.cache import Cache
from evolvenav_model.config import AgentConfig
from evolvenav_model.context import Batch
from evolvenav_model.heads import CandidateHead, SlotHead
from evolvenav_model.image_views import ImageViews
from evolvenav_model.linear import pack, quicken, rounded_up
from evolvenav_model.prompt import Prompt
from evolvenav_model.scene import SceneEncoder, SceneInputs
from evolvenav_model.segments import NO_WORD
from evolvenav_model.template import sample_sentences
from evolvenav_model.text import Text
from evolvenav_model.words import Lexicon, WordViews
from evolvenav_world.building import Building
from evolvenav_world.walk import Walk


class Inputs(NamedTuple):
    """A batch as plain arrays, which another process can prepare."""

    words: np.ndarray
    positions: np.ndarray
    windows: list[Window]
    scene_places: np.ndarray
    scenes: SceneInputs | None


class Agent(nn.Module):
    llm: Any
    vocabulary: Tensor | None  # the ids of the tokens that the reasoning may use, in order; None for all

    def __init__(self, config: AgentConfig, lexicon: Lexicon, pretrained: bool = True):
        super().__init__()
        self.config, self.lexicon = config, lexicon
        with loading(config.backbone):
            self.text = Text(AutoTokenizer.from_pretrained(config.backbone))
        self.llm = quicken(load_backbone(config, pretrained))
        for layer in self.embedding_layers:
            layer.requires_grad_(not config.frozen_embeddings)
        embeddings = self.llm.get_input_embeddings().weight.detach().float()
        width = embeddings.shape[1]
        self.scene = SceneEncoder(config, self._perception(embeddings), width, embeddings.norm(dim=1).mean())
        self.head = SlotHead(width) if config.head == "slots" else CandidateHead(width)
        self.register_buffer("vocabulary", self._template_tokens() if config.vocabulary == "template" else None)

    def _perception(self, embeddings: Tensor) -> WordViews | ImageViews:
        if self.config.perception != "words":
            return ImageViews(self.config.perception)
        word_tokens = [self.text.encode(f" {word}") for word in self.lexicon]
        return WordViews(self.lexicon, word_tokens, embeddings, self.config.word_dropout)

    def _template_tokens(self) -> Tensor:
        tokens = {token for sentence in sample_sentences() for token in self.text.encode(sentence)}
        return torch.tensor(sorted({*tokens, self.text.end}))

    @property
    def device(self) -> torch.device:
        return self.scene.role.device

    @property
    def embedding_layers(self) -> tuple[Any, Any]:
        return self.llm.get_input_embeddings(), self.llm.get_output_embeddings()

    def frozen(self) -> Self:
        """Quicker on a CPU, and no longer fit to be trained or saved."""
        pack(self.llm if self.vocabulary is None else self.llm.base_model)
        return self

    def walk(self, building: Building, instruction: str, start: str, heading_rad: float, max_steps: int) -> Walk:
        """Every walk begins here, so that candidates are built alike in training, evaluation and serving."""
        return Walk(building, instruction, start, heading_rad, max_steps, self.config.far_candidates)

    def prompt(self, walk: Walk) -> Prompt:
        return Prompt(self.config, self.text, walk)

    def gather(self, batch: Batch) -> Inputs:
        scenes = self.scene.gather(list(batch.scenes.values())) if batch.scenes else None
        words, positions, scene_places = (
            np.fromiter(each, int) for each in (batch.words, batch.positions, batch.scenes)
        )
        return Inputs(words, positions, windows_of(batch.sights, self.device), scene_places, scenes)

    def embed(self, inputs: Inputs) -> Tensor:
        """[tokens, model width]"""
        words = self.tensor(inputs.words)
        vectors = self.llm.get_input_embeddings()(words.clamp(min=0)) * (words != NO_WORD)[..., None]
        if inputs.scenes is None:
            return vectors
        scenes = self.scene(inputs.scenes).to(vectors.dtype)
        return vectors.index_add(0, self.tensor(inputs.scene_places), scenes)

    def forward(self, inputs: Inputs, cache: Cache | None) -> Tensor:
        """The final states, [tokens, model width]. No vocabulary logits are computed here."""
        tokens = len(inputs.words)
        filler = rounded_up(tokens) - tokens if self.device.type == "cpu" else 0
        vectors = pad(self.embed(inputs), (0, 0, 0, filler))
        return self.llm.base_model(
            inputs_embeds=vectors[None],
            position_ids=pad(self.tensor(inputs.positions), (0, filler))[None],
            plan=Plan(inputs.windows, vectors, self.llm.config, cache),
            use_cache=False,
        ).last_hidden_state[0, :tokens]

    def read(self, batch: Batch, cache: Cache | None) -> Tensor:
        return self(self.gather(batch), cache)

    def tensor(self, array: np.ndarray) -> Tensor:
        return beside(self.scene.role, array)

    def word_logits(self, states: Tensor, free: bool = False) -> Tensor:
        """Over the reasoning's vocabulary or, for `free` text, over all tokens."""
        layer = self.llm.get_output_embeddings()
        if free or self.vocabulary is None:
            return layer(states).float()
        return linear(states, layer.weight.index_select(0, self.vocabulary)).float()

    def can_write(self, words: Sequence[int]) -> bool:
        return self.vocabulary is None or set(words) <= set(self.vocabulary.tolist())

    def next_words(self, states: Tensor) -> list[int]:
        best = self.word_logits(states).argmax(-1)
        return (best if self.vocabulary is None else self.vocabulary[best]).tolist()

    def word_losses(self, states: Tensor, words: Tensor, free: bool = False) -> Tensor:
        targets = words if free or self.vocabulary is None else torch.searchsorted(self.vocabulary, words)
        return cross_entropy(self.word_logits(states, free), targets, reduction="none")
