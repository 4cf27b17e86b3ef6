"""A second, small branch that scores candidates from their matches alone, and its fusion with the LLM's scores.

It is cheap enough for two cores to train it on far more searches than the LLM sees.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

from evolvenav_model.modeling.arrays import beside
from evolvenav_model.modeling.evidence_encoder import (
    CONTEXT_WIDTH,
    CONTEXTS,
    HIDDEN_WIDTH,
    EvidenceInputs,
    MatchEncoder,
)
from evolvenav_model.modeling.heads import NOT_OFFERED, Logits

WORD_BUCKETS, WORD_WIDTH = 2039, CONTEXTS * CONTEXT_WIDTH // (CONTEXTS - 1)  # tokens share buckets
BLUR = 0.12  # of its inputs in training, which hides the fine print of simulated matches
FIRST_GATE_LOGIT = 1.5  # before the gate is trained, the branch has four fifths of the say


class MatchBranch(MatchEncoder):
    """It does not read what a phrase names, so that it trusts the match and not what generated houses tend to hold."""

    def __init__(self) -> None:
        super().__init__()
        # Its own, since the LLM's embeddings hardly tell "left" from "right". Plain requests have few words.
        self.words = nn.EmbeddingBag(WORD_BUCKETS, WORD_WIDTH, mode="sum")
        nn.init.normal_(self.words.weight, std=0.2)
        self.score = nn.Sequential(
            nn.LayerNorm(HIDDEN_WIDTH), nn.Linear(HIDDEN_WIDTH, 128), nn.GELU(), nn.Linear(128, 2)
        )

    def forward(self, evidence: EvidenceInputs, places: np.ndarray) -> Logits:
        inputs = self.tensors(evidence)
        if self.training:
            inputs["matches"] = inputs["matches"] + BLUR * torch.randn_like(inputs["matches"])
        bags = self.words(inputs["context_tokens"] % WORD_BUCKETS, inputs["context_starts"])
        hidden, _ = self.encode(inputs, bags.unflatten(0, (-1, CONTEXTS))[:, 1:].flatten(1))
        action, arrival = self.score(hidden).float()[beside(hidden, evidence.places.searchsorted(places))].unbind(2)
        absent = beside(hidden, places == NOT_OFFERED)
        return Logits(action.masked_fill(absent, -torch.inf), arrival.masked_fill(absent, -torch.inf))


class Fusion(nn.Module):
    """The LLM's state at the stop candidate sets the branch's share, for the action and for the arrival.

    The branch has learned from `plain` requests and the matches of pixels. It has no share in any other run.
    """

    def __init__(self, width: int):
        super().__init__()
        self.gate = nn.Linear(width, 2)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, FIRST_GATE_LOGIT)

    def forward(self, stop_states: Tensor, plain: Tensor, llm: Logits, branch: Logits) -> Logits:
        assert llm.arrival is not None and branch.arrival is not None
        shares = self.gate(layer_norm(stop_states, stop_states.shape[1:])).float().sigmoid() * plain[:, None]
        return Logits(
            _mixed(llm.action, branch.action, shares[:, :1]), _mixed(llm.arrival, branch.arrival, shares[:, 1:])
        )


def _mixed(first: Tensor, second: Tensor, share: Tensor) -> Tensor:
    absent = first.isneginf()
    return first.masked_fill(absent, 0).lerp(second.masked_fill(absent, 0), share).masked_fill(absent, -torch.inf)
