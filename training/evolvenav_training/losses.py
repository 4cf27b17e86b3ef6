"""The losses, from one pass over packed episodes. Each is summed over steps and averaged over episodes."""

from torch import Tensor, nn
from torch.nn.functional import cross_entropy, smooth_l1_loss

from evolvenav_model.agent import Agent
from evolvenav_model.heads import states_at
from evolvenav_training.exercises import Exercise


class Learner(nn.Module):
    """The agent, and a probe of the distance left that only training uses.

    Every weight gets a gradient from every exercise, if only of zeros, so all ranks have the same ones to exchange.
    """

    def __init__(self, agent: Agent, probe: bool = False):
        super().__init__()
        self.agent = agent
        width = agent.scene.role.shape[1]
        self.probe = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 1)).to(agent.device) if probe else None

    def forward(self, exercise: Exercise) -> dict[str, Tensor]:
        agent = self.agent
        hidden = agent(exercise.inputs, None)
        places, right, weights = map(agent.tensor, (exercise.places, exercise.right, exercise.weights))
        losses = {"action": (cross_entropy(agent.head(hidden, places), right, reduction="none") * weights).sum()}
        if self.probe:
            remaining, guessed = agent.tensor(exercise.remaining), self.probe(states_at(hidden, places))[..., 0].float()
            errors = smooth_l1_loss(guessed, remaining, reduction="none", beta=0.5) * (known := remaining >= 0)
            losses["progress"] = (errors.sum(1) / known.sum(1).clamp(min=1) * weights).sum()
        for subject, texts in exercise.texts.items():
            if subject == "reasoning" or len(texts.words):  # vocabulary logits are computed at these tokens alone
                tokens, words, shares = map(agent.tensor, texts)
                free = subject in ("summary", "question")
                losses[subject] = (agent.word_losses(hidden.index_select(0, tokens), words, free) * shares).sum()
        return losses
