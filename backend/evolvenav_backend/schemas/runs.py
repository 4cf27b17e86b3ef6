"""Stored runs."""

from datetime import datetime

from pydantic import BaseModel, Field

from evolvenav_backend.schemas.steps import Ending, StepAnswer
from evolvenav_world.datasets.registry import DatasetName


class RunEntry(BaseModel):
    run_id: str
    created_at: datetime
    checkpoint: str | None = Field(description="The one that began the run, if that was recorded.")
    building: str
    instruction: str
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


class RunAnswer(RunEntry):
    steps: list[StepAnswer]


class RunPage(BaseModel):
    total: int
    runs: list[RunEntry]
