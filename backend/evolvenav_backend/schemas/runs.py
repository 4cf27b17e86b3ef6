"""Stored runs."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

from evolvenav_backend.schemas.steps import Ending, StepAnswer
from evolvenav_world.datasets.registry import DatasetName

BuildingState = Literal["same", "changed", "gone", "unknown"]


class RunEntry(BaseModel):
    run_id: str
    created_at: datetime
    checkpoint: str | None = Field(description="The agent's name, if that was recorded. It need not be unique.")
    checkpoint_digest: str | None = Field(description="SHA-256 of the agent, if that was recorded.")
    branched_from: str | None = Field(description="The run that its first steps are copied from.")
    inherited_steps: int = Field(description="How many of those were taken with another agent or building.")
    live: bool = Field(description="Whether a caller supplies its observations. It then has no `building`.")
    building: str | None
    instruction: str
    follow_ups: list[str] = Field(description="The later instructions. A run that has any is not scored.")
    start: str
    heading: float
    dataset: DatasetName | None
    split: str | None
    episode: str | None
    step_count: int
    done: bool
    ending: Ending | None
    guided: bool = Field(description="Whether `choose` made any of its steps.")
    success: bool | None = Field(description="At the end of an episode whose goal is known.")
    progress: float | None = Field(default=None, description="Metres of goal progress, where the dataset scores it.")


class RunAnswer(RunEntry):
    steps: list[StepAnswer]
    building_state: BuildingState = Field(description="`unknown` if the run was stored without its building's digest.")
    warnings: list[str] = Field(description="How the building or the agent differs from the run's.")


class RunPage(BaseModel):
    total: int
    runs: list[RunEntry]
