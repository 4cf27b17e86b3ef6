"""Action heads. Each gives logits of shape [decisions, most candidates], with −inf past a decision's own."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from evolvenav_model.config import HEAD_SLOTS
from evolvenav_model.context import Reading
from evolvenav_model.segments import Role, Segment
from evolvenav_world.errors import UserError


def _offered(decisions: Sequence[Segment], device: torch.device) -> Tensor:
    counts = torch.tensor([len(decision.offsets(Role.CANDIDATE)) for decision in decisions])
    return (torch.arange(int(counts.max())) < counts[:, None]).to(device)


class CandidateHead(nn.Module):
    """Scores each candidate from its own final state."""

    def __init__(self, width: int):
        super().__init__()
        self.score = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 256), nn.GELU(), nn.Linear(256, 1))

    def forward(self, reading: Reading, decisions: Sequence[Segment]) -> Tensor:
        scores = self.score(reading.states([(d, offset) for d in decisions for offset in d.offsets(Role.CANDIDATE)]))
        offered = _offered(decisions, scores.device)
        return torch.full(offered.shape, -torch.inf, device=scores.device).masked_scatter(offered, scores.float())


class SlotHead(nn.Module):
    """The paper's: one linear layer from the decision token onto numbered slots."""

    def __init__(self, width: int):
        super().__init__()
        self.slots = nn.Linear(width, HEAD_SLOTS)

    def forward(self, reading: Reading, decisions: Sequence[Segment]) -> Tensor:
        scores = self.slots(reading.states([(d, d.offsets(Role.DECISION)[0]) for d in decisions]))
        offered = _offered(decisions, scores.device)
        if offered.shape[1] > HEAD_SLOTS:
            raise UserError(f"a step has {offered.shape[1]} candidates, and this agent's head has {HEAD_SLOTS} slots")
        return scores[:, : offered.shape[1]].float().masked_fill(~offered, -torch.inf)
