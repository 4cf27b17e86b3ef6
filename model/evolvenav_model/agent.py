"""The agent's weights: a pretrained LLM, with a scene encoder before it and an action head after it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.utils import logging

from evolvenav_model.config import AgentConfig
from evolvenav_model.context import Batch
from evolvenav_model.heads import CandidateHead, SlotHead
from evolvenav_model.prompt import Prompt
from evolvenav_model.scene import SceneEncoder
from evolvenav_model.segments import NO_WORD
from evolvenav_model.template import sample_sentences
from evolvenav_model.text import Text
from evolvenav_model.words import Lexicon, WordViews
from evolvenav_world.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.walk import Walk


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@contextmanager
def loading(name: str) -> Iterator[None]:
    """Quietens transformers, which reports every layer that is left out, and names a model that does not load."""
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    except OSError as error:
        raise UserError(f"the model {name} cannot be loaded: {str(error).splitlines()[0]}") from None


class Agent(nn.Module):
    llm: Any
    vocabulary: Tensor | None  # the ids of the tokens that the reasoning may use, in order; None for all

    def __init__(self, config: AgentConfig, lexicon: Lexicon):
        super().__init__()
        self.config, self.lexicon = config, lexicon
        depth = {"num_hidden_layers": config.layers} if config.layers else {}
        attention = "sdpa" if torch.cuda.is_available() else "eager"  # a CPU's fused kernel is slower on short rows
        with loading(config.backbone):
            self.text = Text(AutoTokenizer.from_pretrained(config.backbone))
            self.llm = AutoModelForCausalLM.from_pretrained(
                config.backbone, dtype=torch.float32, attn_implementation=attention, use_safetensors=True, **depth
            )
        for layer in self.embedding_layers:
            layer.requires_grad_(not config.frozen_embeddings)
        embeddings = self.llm.get_input_embeddings().weight.detach()
        width = embeddings.shape[1]
        views = WordViews(lexicon, [self.text.encode(f" {word}") for word in lexicon], embeddings)
        self.scene = SceneEncoder(config, views, width, token_norm=float(embeddings.norm(dim=1).mean()))
        self.head = SlotHead(width) if config.head == "slots" else CandidateHead(width)
        self.register_buffer("vocabulary", self._template_tokens() if config.vocabulary == "template" else None)

    def _template_tokens(self) -> Tensor:
        tokens = {token for sentence in sample_sentences() for token in self.text.encode(sentence)}
        return torch.tensor(sorted({*tokens, self.text.end}))

    @property
    def device(self) -> torch.device:
        return self.scene.role.device

    @property
    def embedding_layers(self) -> tuple[Any, Any]:
        return self.llm.get_input_embeddings(), self.llm.get_output_embeddings()

    def walk(self, building: Building, instruction: str, start: str, heading_rad: float, max_steps: int) -> Walk:
        """Every walk begins here, so that candidates are built alike in training, evaluation and serving."""
        return Walk(building, instruction, start, heading_rad, max_steps, self.config.far_candidates)

    def prompt(self, walk: Walk) -> Prompt:
        return Prompt(self.config, self.text, walk)

    def embed(self, batch: Batch) -> Tensor:
        """[rows, width, model width]"""
        words = torch.from_numpy(batch.words).to(self.device)
        vectors = self.llm.get_input_embeddings()(words.clamp(min=0)) * (words != NO_WORD)[..., None]
        if not batch.scenes:
            return vectors
        places = torch.tensor(list(batch.scenes), device=self.device)
        return vectors.flatten(0, 1).index_add(0, places, self.scene(list(batch.scenes.values()))).view_as(vectors)

    def forward(self, batch: Batch, cache: DynamicCache | None) -> Tensor:
        """The final states, [rows, width, model width]. No vocabulary logits are computed here."""
        hidden = torch.from_numpy(~batch.mask[:, None]).to(self.device)
        return self.llm.base_model(
            inputs_embeds=self.embed(batch),
            position_ids=torch.from_numpy(batch.positions).to(self.device),
            attention_mask=torch.where(hidden, -torch.inf, 0.0),
            cache=cache,
            use_cache=cache is not None,
        ).last_hidden_state

    def _word_logits(self, states: Tensor) -> Tensor:
        weight = self.llm.get_output_embeddings().weight
        return nn.functional.linear(states, weight if self.vocabulary is None else weight[self.vocabulary]).float()

    def can_write(self, words: Sequence[int]) -> bool:
        return self.vocabulary is None or set(words) <= set(self.vocabulary.tolist())

    def next_words(self, states: Tensor) -> list[int]:
        best = self._word_logits(states).argmax(-1)
        return (best if self.vocabulary is None else self.vocabulary[best]).tolist()

    def word_losses(self, states: Tensor, words: list[int]) -> Tensor:
        targets = torch.tensor(words, device=self.device)
        if self.vocabulary is not None:
            targets = torch.searchsorted(self.vocabulary, targets)
        return nn.functional.cross_entropy(self._word_logits(states), targets, reduction="none")
