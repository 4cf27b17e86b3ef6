"""The agent's weights: a pretrained LLM, with a scene encoder before it and an action head after it."""

from collections.abc import Mapping, Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, linear

from evolvenav_model.config import AgentConfig
from evolvenav_model.engine.cuda_graphs import GraphRunner
from evolvenav_model.engine.kv_cache import KVCache
from evolvenav_model.engine.prefix_cache import TokenBatch
from evolvenav_model.engine.tree_attention import AttentionPlan, AttentionWindow, final_states, windows_of
from evolvenav_model.modeling.arrays import beside
from evolvenav_model.modeling.backbone import load_backbone, load_tokenizer
from evolvenav_model.modeling.caption_views import CaptionViews, Lexicon
from evolvenav_model.modeling.evidence_encoder import PLAIN, EvidenceEncoder, EvidenceInputs
from evolvenav_model.modeling.heads import CandidateHead, Logits, SlotHead, states_at
from evolvenav_model.modeling.image_views import ImageViews
from evolvenav_model.modeling.match_branch import Fusion, MatchBranch
from evolvenav_model.modeling.scene_encoder import SceneEncoder, SceneInputs
from evolvenav_model.navillm.encoder import NodeEncoder, NodeInputs
from evolvenav_model.navillm.prompt import NodePrompt
from evolvenav_model.prompting.pointers import POINTERS
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_model.prompting.segments import NO_TOKEN, Segment
from evolvenav_model.prompting.template import sample_sentences
from evolvenav_world.env.building import Building
from evolvenav_world.env.run_map import RunMap
from evolvenav_world.env.walk import Matches, Walk
from evolvenav_world.views.embeddings import EMBEDDINGS


class NavigatorInputs(NamedTuple):
    """A batch as plain arrays, which another process can prepare."""

    token_ids: np.ndarray
    positions: np.ndarray
    windows: list[AttentionWindow]
    scene_places: np.ndarray
    scenes: SceneInputs | NodeInputs | None
    evidence: EvidenceInputs | None = None


class Navigator(nn.Module):
    llm: Any
    scene: SceneEncoder | NodeEncoder
    _anchor: Tensor  # empty: it tells the device, wherever the weights have been sharded to
    vocabulary: Tensor | None  # the ids of the tokens that the reasoning may use, in order; None for all
    uses_stop_bias = True  # training turns it off
    graphs: GraphRunner | None = None  # only for inference on a GPU

    def __init__(self, config: AgentConfig, lexicon: Lexicon, pretrained: bool = True):
        super().__init__()
        self.config, self.lexicon = config, lexicon
        self.tokenizer = load_tokenizer(config)
        self.llm = load_backbone(config, pretrained)
        for layer in self.embedding_layers:
            layer.requires_grad_(not config.frozen_embeddings)
        embeddings = self.llm.get_input_embeddings().weight.detach().float()
        self.width = width = embeddings.shape[1]
        if config.navillm:
            self.scene = NodeEncoder(config, self._perception(embeddings), width)
        else:
            self.scene = SceneEncoder(config, self._perception(embeddings), width, embeddings.norm(dim=1).mean())
        self.head = SlotHead(width) if config.head == "slots" else CandidateHead(width)
        self.evidence = EvidenceEncoder(embeddings, self.tokenizer.encode) if config.search else None
        self.arrival = CandidateHead(width) if config.search else None  # whether a candidate is at the goal
        fuses = config.search and config.search.fusion
        self.branch = MatchBranch() if fuses else None
        self.fusion = Fusion(width) if fuses else None
        self.register_buffer("vocabulary", self._template_tokens() if config.vocabulary == "template" else None)
        self.register_buffer("_anchor", torch.empty(0), persistent=False)

    def _perception(self, embeddings: Tensor) -> CaptionViews | ImageViews:
        if self.config.perception != "words":
            return ImageViews(self.config.perception)
        word_tokens = [self.tokenizer.encode(f" {word}") for word in self.lexicon]
        return CaptionViews(self.lexicon, word_tokens, embeddings, self.config.word_dropout)

    def _template_tokens(self) -> Tensor:
        sentences = sample_sentences(POINTERS if self.config.search else "")
        tokens = {token for sentence in sentences for token in self.tokenizer.encode(sentence)}
        return torch.tensor(sorted({*tokens, self.tokenizer.end}))

    @property
    def device(self) -> torch.device:
        return self._anchor.device

    @property
    def embedding_layers(self) -> tuple[Any, Any]:
        return self.llm.get_input_embeddings(), self.llm.get_output_embeddings()

    @property
    def perceives(self) -> tuple[str, ...]:
        """What each panorama must hold for this model."""
        return (self.config.perception, EMBEDDINGS) if self.config.search else (self.config.perception,)

    def walk(
        self,
        building: Building,
        instruction: str,
        start: str,
        heading_rad: float,
        max_steps: int,
        matches: Matches | None = None,
    ) -> Walk:
        """Every walk begins here, so that candidates are built alike in training, evaluation and serving."""
        return Walk(
            building, instruction, start, heading_rad, max_steps, self.config.far_candidates, self.perceives, matches
        )

    def prompt(self, run_map: RunMap, rng: Random | None = None) -> Prompt:
        """`rng` is for training. Only the paper's network draws from it."""
        if self.config.navillm:
            return NodePrompt(self.config, self.tokenizer, run_map, rng)
        return Prompt(self.config, self.tokenizer, run_map, self.lexicon)

    def gather(self, batch: TokenBatch, reuse: bool = False) -> NavigatorInputs:
        """With `reuse`, the paper's scene encoder takes what it has encoded earlier in a run as it is."""
        gather = partial(self.scene.gather, reuse=reuse) if isinstance(self.scene, NodeEncoder) else self.scene.gather
        scenes = gather(list(batch.scenes.values())) if batch.scenes else None
        token_ids, positions, scene_places = (
            np.fromiter(each, int) for each in (batch.token_ids, batch.positions, batch.scenes)
        )
        evidence = self.evidence.gather(batch.scenes, batch.phrases) if self.evidence else None
        windows = windows_of(batch.spans, self.device)
        return NavigatorInputs(token_ids, positions, windows, scene_places, scenes, evidence)

    def embed(self, inputs: NavigatorInputs) -> Tensor:
        """[tokens, model width]"""
        token_ids = self.tensor(inputs.token_ids)
        vectors = self.llm.get_input_embeddings()(token_ids.clamp(min=0)) * (token_ids != NO_TOKEN)[..., None]
        if inputs.scenes is None:
            return vectors
        scenes = self.scene(inputs.scenes).to(vectors.dtype)
        return vectors.index_add(0, self.tensor(inputs.scene_places), scenes)

    def forward(self, inputs: NavigatorInputs, kv_cache: KVCache | None) -> Tensor:
        """The final states, [tokens, model width]. No vocabulary logits are computed here."""
        vectors = self.embed(inputs)
        if self.evidence is None or inputs.evidence is None:
            return self._run_llm(vectors, inputs, kv_cache)
        places, before, after = self.evidence(inputs.evidence, self.llm.get_input_embeddings().weight)
        hidden = self._run_llm(vectors.index_add(0, places, before.to(vectors.dtype)), inputs, kv_cache)
        return hidden.index_add(0, places[: len(after)], after.to(hidden.dtype))

    def _run_llm(self, vectors: Tensor, inputs: NavigatorInputs, kv_cache: KVCache | None) -> Tensor:
        if self.graphs and kv_cache:
            hidden = self.graphs.run(vectors, inputs.positions, inputs.windows, kv_cache)
            if hidden is not None:
                return hidden
        plan = AttentionPlan(inputs.windows, vectors, self.llm.config, kv_cache)
        return final_states(self.llm, vectors, self.tensor(inputs.positions), plan)

    def score(self, hidden: Tensor, places: np.ndarray, evidence: EvidenceInputs | None) -> Logits:
        """The logits of decisions whose candidates lie at `places`. Only fusion needs their `evidence`."""
        tokens = self.tensor(places)
        logits = Logits(self.head(hidden, tokens), self.arrival(hidden, tokens) if self.arrival else None)
        if not (self.fusion and evidence):
            return logits
        heard = self.tensor(evidence.traits[evidence.runs[evidence.places.searchsorted(places[:, 0])], 0, PLAIN])
        return self.fusion(states_at(hidden, tokens[:, 0]), heard, logits, self.branch_logits(evidence, places))

    def branch_logits(self, evidence: EvidenceInputs, places: np.ndarray) -> Logits:
        assert self.branch
        return self.branch(evidence, places)

    def evidence_of(self, starts: Mapping[Segment, int], decisions: Sequence[Segment]) -> EvidenceInputs:
        assert self.evidence
        scenes = {starts[each] + offset: scene for each in decisions for offset, scene in each.scenes.items()}
        return self.evidence.gather(dict(sorted(scenes.items())), {})

    def read(self, batch: TokenBatch, kv_cache: KVCache | None) -> Tensor:
        return self(self.gather(batch, reuse=kv_cache is not None), kv_cache)

    def tensor(self, array: np.ndarray) -> Tensor:
        return beside(self._anchor, array)

    def token_logits(self, states: Tensor, free: bool = False) -> Tensor:
        """Over the reasoning's vocabulary or, for `free` text, over all tokens."""
        layer = self.llm.get_output_embeddings()
        if free or self.vocabulary is None:
            return layer(states).float()
        return linear(states, layer.weight.index_select(0, self.vocabulary)).float()

    def can_write(self, token_ids: Sequence[int]) -> bool:
        return self.vocabulary is None or set(token_ids) <= set(self.vocabulary.tolist())

    def next_tokens(self, states: Tensor, barred: Sequence[Sequence[int]] = ()) -> list[int]:
        """The likeliest after each state, but for the tokens in its row of `barred`."""
        logits = self.token_logits(states)
        ids = torch.arange(logits.shape[1], device=self.device) if self.vocabulary is None else self.vocabulary
        for row, token_ids in zip(logits, barred, strict=False):
            if token_ids:
                row.masked_fill_(torch.isin(ids, ids.new_tensor(token_ids)), -torch.inf)
        best = logits.argmax(-1)
        return (best if self.vocabulary is None else self.vocabulary[best]).tolist()

    def token_losses(self, states: Tensor, token_ids: Tensor, free: bool = False) -> Tensor:
        targets = token_ids if free or self.vocabulary is None else torch.searchsorted(self.vocabulary, token_ids)
        return cross_entropy(self.token_logits(states, free), targets, reduction="none")
