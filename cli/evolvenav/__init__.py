"""EvolveNav's Python names, and its command line.

Each name is imported at its first use, so that `--help` and `score` never load torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evolvenav.agent import Agent, run_policy
    from evolvenav.client import Client
    from evolvenav.evaluation import Evaluation, evaluate, load_episodes
    from evolvenav_backend.schemas.observations import LiveObservation, Neighbor, Photo
    from evolvenav_backend.schemas.steps import Move, StepAnswer, Token
    from evolvenav_model.engine.driver import Step
    from evolvenav_model.policy import STOP, Decision, Observation, Policy
    from evolvenav_training.evaluation.baselines import RandomPolicy
    from evolvenav_training.evaluation.runner import Run
    from evolvenav_world.datasets.dataset import Dataset
    from evolvenav_world.datasets.episodes import Episode
    from evolvenav_world.datasets.registry import register_dataset
    from evolvenav_world.env.panorama import Panorama
    from evolvenav_world.env.run_map import Candidate
    from evolvenav_world.errors import UserError

_MODULES = {
    "Agent": "evolvenav.agent",
    "Candidate": "evolvenav_world.env.run_map",
    "Client": "evolvenav.client",
    "Dataset": "evolvenav_world.datasets.dataset",
    "Decision": "evolvenav_model.policy",
    "Episode": "evolvenav_world.datasets.episodes",
    "Evaluation": "evolvenav.evaluation",
    "LiveObservation": "evolvenav_backend.schemas.observations",
    "Move": "evolvenav_backend.schemas.steps",
    "Neighbor": "evolvenav_backend.schemas.observations",
    "Observation": "evolvenav_model.policy",
    "Panorama": "evolvenav_world.env.panorama",
    "Photo": "evolvenav_backend.schemas.observations",
    "Policy": "evolvenav_model.policy",
    "RandomPolicy": "evolvenav_training.evaluation.baselines",
    "Run": "evolvenav_training.evaluation.runner",
    "STOP": "evolvenav_model.policy",
    "Step": "evolvenav_model.engine.driver",
    "StepAnswer": "evolvenav_backend.schemas.steps",
    "Token": "evolvenav_backend.schemas.steps",
    "UserError": "evolvenav_world.errors",
    "evaluate": "evolvenav.evaluation",
    "load_episodes": "evolvenav.evaluation",
    "register_dataset": "evolvenav_world.datasets.registry",
    "run_policy": "evolvenav.agent",
}
__all__ = [
    "STOP", "Agent", "Candidate", "Client", "Dataset", "Decision", "Episode", "Evaluation", "LiveObservation", "Move",
    "Neighbor", "Observation", "Panorama", "Photo", "Policy", "RandomPolicy", "Run", "Step", "StepAnswer", "Token",
    "UserError", "evaluate", "load_episodes", "register_dataset", "run_policy",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'evolvenav' has no attribute {name!r}")
    return getattr(import_module(_MODULES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_MODULES]
