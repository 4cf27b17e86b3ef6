"""The losses, from one pass over packed episodes. Each is summed over steps and averaged over episodes."""

from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, smooth_l1_loss

from evolvenav_model.modeling.heads import NOT_OFFERED, Logits, states_at
from evolvenav_model.modeling.navigator import Navigator
from evolvenav_training.data.branch_batches import BranchBatch
from evolvenav_training.data.collate import DecisionLabels, TrainingBatch

OTHER_PLACES_WEIGHT = 0.2  # confidence is read at the stop alone, and the other candidates help to teach it


class Learner(nn.Module):
    """The agent, and a probe of the distance left that only training uses.

    Every weight gets a gradient from every batch, if only of zeros, so all ranks have the same ones to exchange.
    """

    def __init__(self, agent: Navigator, probe: bool = False):
        super().__init__()
        self.agent = agent
        width = agent.width
        self.probe = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1)).to(agent.device) if probe else None

    def forward(self, batch: TrainingBatch | BranchBatch) -> dict[str, Tensor]:
        agent, labels = self.agent, batch.labels
        if isinstance(batch, BranchBatch):
            return self._decision_losses(agent.branch_logits(batch.evidence, labels.places), labels)
        hidden = agent(batch.inputs, None)
        losses = self._decision_losses(agent.score(hidden, labels.places, batch.inputs.evidence), labels)
        if self.probe:
            places, weights = agent.tensor(labels.places), agent.tensor(labels.weights)
            remaining, guessed = agent.tensor(batch.remaining), self.probe(states_at(hidden, places))[..., 0].float()
            errors = smooth_l1_loss(guessed, remaining, reduction="none", beta=0.5) * (known := remaining >= 0)
            losses["progress"] = (errors.sum(1) / known.sum(1).clamp(min=1) * weights).sum()
        for subject, texts in batch.texts.items():
            if subject == "reasoning" or len(texts.token_ids):  # vocabulary logits are computed at these tokens alone
                tokens, token_ids, shares = map(agent.tensor, texts)
                free = subject in ("summary", "question")
                losses[subject] = (agent.token_losses(hidden.index_select(0, tokens), token_ids, free) * shares).sum()
        return losses

    def _decision_losses(self, logits: Logits, labels: DecisionLabels) -> dict[str, Tensor]:
        places, right, weights, arrived = map(self.agent.tensor, labels)
        losses = {"action": (cross_entropy(logits.action, right, reduction="none") * weights).sum()}
        if logits.arrival is not None:
            offered = places != NOT_OFFERED
            errors = binary_cross_entropy_with_logits(
                logits.arrival.masked_fill(~offered, 0), arrived, reduction="none"
            )
            errors = errors * offered
            losses["arrival"] = ((errors[:, 0] + OTHER_PLACES_WEIGHT * errors[:, 1:].sum(1)) * weights).sum()
        return losses
