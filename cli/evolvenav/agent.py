"""`evolvenav.Agent`, and single runs of any policy."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Self

from evolvenav_model.engine.driver import Driver
from evolvenav_model.engine.policy_driver import PolicyDriver
from evolvenav_model.policy import Decision, Observation, Policy
from evolvenav_training.evaluation.runner import Run, finish
from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS
from evolvenav_world.files import expand_home
from evolvenav_world.world import World

if TYPE_CHECKING:
    from evolvenav_model.modeling.navigator import Navigator

StrPath = str | os.PathLike[str]


class Agent:
    """A trained navigator. It is a policy, and runs in batches with a KV cache wherever it is given as one."""

    def __init__(self, navigator: "Navigator", name: str = "navigator"):
        self.navigator, self.name = navigator, name
        self.perceives = navigator.perceives

    @classmethod
    def from_pretrained(cls, checkpoint: StrPath | None = "lite") -> Self:
        """Loads a shipped name, a folder, or a Hugging Face repository as `owner/name[@revision]`, for inference."""
        from evolvenav_model.checkpoints.checkpoint import load_checkpoint
        from evolvenav_model.checkpoints.locate import checkpoint_name
        from evolvenav_model.engine.cpu_tuning import for_inference

        return cls(for_inference(load_checkpoint(checkpoint)), checkpoint_name(checkpoint))

    @property
    def driver(self) -> Driver:
        from evolvenav_model.engine.navigator_driver import NavigatorDriver

        return NavigatorDriver(self.navigator, self.name)

    def act(self, observation: Observation) -> Decision:
        """One decision with its reasoning. It keeps no cache, so it reads the run's history at each call."""
        batch = self.driver.batch([observation.replayed(self.navigator.config.far_candidates)])
        [decision] = batch.step({})
        *_, [text] = batch.reason()
        return replace(decision, reasoning=text)

    def navigate(
        self,
        building: str,
        instruction: str,
        *,
        start: str | None = None,
        heading: float | None = None,
        data: StrPath | None = None,
    ) -> Run:
        """Follows one instruction. See `run_policy`."""
        return run_policy(self, building, instruction, start=start, heading=heading, data=data)


def run_policy(
    policy: Policy,
    building: str,
    instruction: str,
    *,
    start: str | None = None,
    heading: float | None = None,
    data: StrPath | None = None,
) -> Run:
    """Follows one instruction, by default from the building's own start. `heading` is in radians."""
    driver, place = driver_for(policy), open_world(data).building(building)
    walk = driver.walk(place, instruction, *place.start(start, heading), DEFAULT_MAX_STEPS)
    [run] = finish(driver, [walk], explain=True)
    return run


def driver_for(policy: Policy) -> Driver:
    """A subclass of `Agent` that overrides `act` is driven through that, as any other policy is."""
    if isinstance(policy, Agent) and type(policy).act is Agent.act:
        return policy.driver
    return PolicyDriver(policy)


def open_world(data: StrPath | None) -> World:
    return World(None if data is None else Path(expand_home(data)))
