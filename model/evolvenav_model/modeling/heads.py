"""Action heads. Each gives logits of shape [decisions, most candidates], with −inf past a decision's own."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from evolvenav_model.config import HEAD_SLOTS
from evolvenav_model.prompting.segments import Role, Segment
from evolvenav_world.errors import UserError

NOT_OFFERED = -1


class Logits(NamedTuple):
    action: Tensor
    arrival: Tensor | None  # whether each candidate is at the goal. Only a searching agent has these


class Head(nn.Module):
    def places(self, starts: Mapping[Segment, int], decisions: Sequence[Segment]) -> np.ndarray:
        """For each candidate of each decision, the state that it is scored from."""
        offsets = [self._offsets(decision) for decision in decisions]
        places = np.full((len(decisions), max(map(len, offsets))), NOT_OFFERED)
        for row, decision in enumerate(decisions):
            places[row, : len(offsets[row])] = np.add(offsets[row], starts[decision])
        return places

    def forward(self, hidden: Tensor, places: Tensor) -> Tensor:
        return self._scores(hidden, places).float().masked_fill(places == NOT_OFFERED, -torch.inf)

    def _offsets(self, decision: Segment) -> list[int]:
        raise NotImplementedError

    def _scores(self, hidden: Tensor, places: Tensor) -> Tensor:
        raise NotImplementedError


def states_at(hidden: Tensor, places: Tensor) -> Tensor:
    """`hidden[places]` in float32, with a quicker backward pass."""
    return hidden.index_select(0, places.flatten().clamp(min=0)).unflatten(0, places.shape).float()


class CandidateHead(Head):
    """Scores each candidate from its own final state."""

    def __init__(self, width: int):
        super().__init__()
        self.score = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 256), nn.GELU(), nn.Linear(256, 1))

    def _offsets(self, decision: Segment) -> list[int]:
        return decision.offsets(Role.CANDIDATE)

    def _scores(self, hidden: Tensor, places: Tensor) -> Tensor:
        return self.score(states_at(hidden, places))[..., 0]


class SlotHead(Head):
    """The paper's: one linear layer from the decision token onto numbered slots."""

    def __init__(self, width: int):
        super().__init__()
        self.slots = nn.Linear(width, HEAD_SLOTS)

    def _offsets(self, decision: Segment) -> list[int]:
        if (count := decision.choices or len(decision.offsets(Role.CANDIDATE))) > HEAD_SLOTS:
            raise UserError(f"a step has {count} candidates, and this agent's head has {HEAD_SLOTS} slots")
        return decision.offsets(Role.DECISION) * count

    def _scores(self, hidden: Tensor, places: Tensor) -> Tensor:
        return self.slots(states_at(hidden, places[:, 0]))[:, : places.shape[1]]
