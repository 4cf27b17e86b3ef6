"""Episodes, and how any agent fared in them."""

from datetime import datetime
from typing import Literal, NamedTuple

from pydantic import BaseModel, Field

from evolvenav_world.datasets.registry import DatasetName


class SplitEntry(BaseModel):
    dataset: DatasetName
    split: str


class Mark(NamedTuple):
    """A verdict's fields. They are cheaper to hold for every episode of a list."""

    success: bool
    error: float | None
    progress: float | None
    run_id: str | None


class EpisodeVerdict(BaseModel):
    success: bool
    error: float | None = Field(description="Metres from where the path ends to the goal. Null if that is absent.")
    progress: float | None = Field(default=None, description="Metres of goal progress, where the dataset scores it.")
    run_id: str | None = Field(default=None, description="Null if the path comes from a results file.")


class Utterance(BaseModel):
    role: Literal["target", "navigator", "oracle"]
    text: str


class Earlier(BaseModel):
    instruction: str
    path: list[str]


class EpisodeAnswer(SplitEntry):
    id: str
    building: str
    instruction: str
    dialog: list[Utterance] = Field(description="The instruction turn by turn, if it is a dialog. Otherwise empty.")
    start: str
    heading: float
    path: list[str]
    goals: list[str]
    kind: str | None = Field(description="The sort of request. With one, a run is judged strictly.")
    earlier: Earlier | None = Field(description="Of a follow-up: what the agent is taken to have done before.")


class EpisodeDetail(EpisodeAnswer):
    destinations: list[str] = Field(description="The goals that success and `ne` are measured to.")
    success_radius: float = Field(
        description="Metres. A run succeeds if it ends at a destination, or nearer than this."
    )
    expert: dict[str, str] = Field(description="By viewpoint, where the expert goes next. To stay is to stop.")


class EpisodeEntry(EpisodeAnswer):
    verdict: EpisodeVerdict | None = Field(
        description="Of the server's agent's latest unguided run, or else of the `results` named."
    )


class EpisodePage(BaseModel):
    total: int
    episodes: list[EpisodeEntry]


class Attempt(BaseModel):
    """One agent's way through an episode: a stored run, or a row of a results file."""

    name: str
    run_id: str | None = None
    results_id: str | None = None
    path: list[str]
    metrics: dict[str, float] | None


class ResultsAnswer(SplitEntry):
    id: str
    name: str
    created_at: datetime
    episodes: int = Field(description="How many of the split's scored episodes the file holds.")
    missing: int = Field(description="How many of the split's scored episodes it lacks.")
    metrics: dict[str, float] | None = Field(description="Means over the episodes that it holds. Null without goals.")
    warnings: list[str] = Field(description="Rows that do not count, and episodes that have none.")
