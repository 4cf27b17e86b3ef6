"""What the API takes and gives. Angles are radians and lengths metres."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from evolvenav_world.episodes import Dataset
from evolvenav_world.geometry import Direction
from evolvenav_world.layout import Shape, Viewpoint
from evolvenav_world.walk import Outcome


def _storable(text: str) -> str:
    if "\0" in text or any(0xD800 <= ord(character) <= 0xDFFF for character in text):
        raise ValueError("it holds a NUL or half of a surrogate pair, which is no text")
    return text


Text = Annotated[str, AfterValidator(_storable)]
FORMS = (  # the fields that each kind of request needs, and those that it may add
    ({"run_id"}, {"step", "choose"}),
    ({"dataset", "split", "episode"}, {"step", "choose"}),
    ({"building", "instruction"}, {"start", "heading", "step", "choose"}),
)


class StepRequest(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        coerce_numbers_to_str=True,
        json_schema_extra={"examples": [{"building": "alder", "instruction": "Go to the kitchen."}]},
    )

    building: Text | None = None
    instruction: Text | None = None
    start: Text | None = Field(None, description="By default, the building's own start.")
    heading: FiniteFloat | None = None
    dataset: Dataset | None = None
    split: Text | None = None
    episode: Text | None = None
    run_id: Text | None = None
    step: int | None = Field(None, ge=0, description="Repeating a step's number returns its stored answer.")
    choose: Text | None = Field(None, description="Overrides the agent: a candidate, a neighbor, or `stop`.")

    @model_validator(mode="after")
    def is_of_one_form(self) -> Self:
        given = set(self.model_dump(exclude_none=True))
        for needed, optional in FORMS:
            if given & needed:
                if missing := needed - given:
                    raise ValueError(f"{min(given & needed)} needs {' and '.join(sorted(missing))} beside it")
                if extra := given - needed - optional:
                    raise ValueError(f"{min(extra)} cannot be given with {min(needed)}")
                return self
        raise ValueError("give building and instruction, or dataset, split and episode, or run_id")


class Reasoning(BaseModel):
    text: str
    landmarks: list[str]
    direction: Direction | None


class Action(BaseModel):
    type: Literal["move", "stop"]
    viewpoint: str = Field(description="Where the agent stands afterwards.")
    path: list[str] = Field(description="Edge by edge, from where it decided to where it stands.")
    heading: float = Field(description="Which way it faces afterwards.")


class Option(BaseModel):
    viewpoint: str
    direction: Direction = Field(description="Of the first edge of the way there.")
    probability: float


class Move(BaseModel):
    """A step before its reasoning: the data of a stream's `action` event."""

    run_id: str
    step: int
    viewpoint: str = Field(description="Where the agent decided.")
    done: bool
    outcome: Outcome | None
    action: Action
    overridden: bool = Field(description="Whether `choose` made this step.")
    candidates: list[Option]
    stop_probability: float = Field(description="With the candidates' probabilities, this sums to 1.")


class StepAnswer(Move):
    reasoning: Reasoning
    metrics: dict[str, float] | None = Field(description="At the end of an episode whose goal is known.")


class Token(BaseModel):
    text: str


class Problem(BaseModel):
    detail: str


class RunAnswer(BaseModel):
    run_id: str
    created_at: datetime
    building: str
    instruction: str
    start: str
    heading: float
    dataset: Dataset | None
    split: str | None
    episode: str | None
    done: bool
    steps: list[StepAnswer]


class BuildingEntry(BaseModel):
    id: str


class BuildingAnswer(BuildingEntry):
    name: str
    has_panoramas: bool
    start: str
    heading: float
    viewpoints: list[Viewpoint]
    plan: list[Shape]


class SlotAnswer(BaseModel):
    heading: float
    down: str
    middle: str
    top: str


class LinkAnswer(BaseModel):
    viewpoint: str
    heading: float
    elevation: float
    distance: float


class ViewpointAnswer(BaseModel):
    id: str
    links: list[LinkAnswer]
    captions: list[SlotAnswer] = Field(description="The words through which the agent sees this viewpoint.")


class SplitEntry(BaseModel):
    dataset: Dataset
    split: str


class EpisodeAnswer(SplitEntry):
    id: str
    building: str
    instruction: str
    start: str
    heading: float
    path: list[str]
    goals: list[str]


class EpisodePage(BaseModel):
    total: int
    episodes: list[EpisodeAnswer]


class Health(BaseModel):
    status: Literal["ready"] = "ready"
    checkpoint: str
    device: str
