"""One step: the request, and the answer."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

from evolvenav_backend.schemas.common import Text
from evolvenav_backend.schemas.observations import LiveObservation
from evolvenav_world.datasets.registry import DatasetName
from evolvenav_world.env.geometry import Direction
from evolvenav_world.env.layout import Position
from evolvenav_world.env.run_map import Outcome

Ending = Literal["stopped", "gave_up", "out_of_steps"]
EXAMPLES: dict[str, Any] = {
    "Begin a run": {"building": "alder", "instruction": "Go to the kitchen."},
    "Begin an episode": {"dataset": "demo", "split": "val_unseen", "episode": "alder_0"},
    "Continue": {"run_id": "the first answer's run_id", "step": 1},
    "Follow up": {"run_id": "the first answer's run_id", "instruction": "Now go to the bathroom."},
    "Take over at an earlier step": {
        "run_id": "the first answer's run_id",
        "step": 0,
        "choose": "stop",
        "branch": True,
    },
}
FORMS = (  # the fields that each kind of request needs, and those that it may add
    ({"run_id"}, {"step", "choose", "branch", "instruction", "observation"}),
    ({"dataset", "split", "episode"}, {"step", "choose"}),
    ({"building", "instruction"}, {"start", "heading", "step", "choose"}),
    ({"observation", "instruction"}, {"step", "choose"}),
)


class StepRequest(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    building: Text | None = None
    instruction: Text | None = Field(None, description="With `run_id`, it is a follow-up.")
    observation: LiveObservation | None = Field(None, description="In a live run: what is seen where it stands.")
    start: Text | None = Field(None, description="By default, the building's own start.")
    heading: FiniteFloat | None = None
    dataset: DatasetName | None = None
    split: Text | None = None
    episode: Text | None = None
    run_id: Text | None = None
    step: int | None = Field(None, ge=0, description="Repeating a step's number returns its stored answer.")
    choose: Text | None = Field(None, description="Overrides the agent: a viewpoint that the run has seen, or `stop`.")
    branch: bool | None = Field(None, description="If `step` is stored already, take it anew in a copy of the run.")

    @model_validator(mode="after")
    def is_of_one_form(self) -> Self:
        given = {name for name, value in self if value is not None}
        for needed, optional in FORMS:
            if given & needed - {"instruction"}:
                if missing := needed - given:
                    raise ValueError(f"{min(given & needed)} needs {' and '.join(sorted(missing))} beside it")
                if extra := given - needed - optional:
                    raise ValueError(f"{min(extra)} cannot be given with {min(needed)}")
                return self
        raise ValueError(
            "give building and instruction, observation and instruction, dataset, split and episode, or run_id"
        )

    @property
    def follow_up(self) -> str | None:
        return self.instruction.strip() if self.run_id is not None and self.instruction is not None else None

    def is_answered_by(self, answer: "Move") -> bool:
        """False if the step was taken without this call's instruction, or at another place."""
        same_place = self.observation is None or self.observation.viewpoint == answer.viewpoint
        return same_place and self.follow_up in (None, answer.follow_up)


class StepReasoning(BaseModel):
    text: str
    landmarks: list[str]
    direction: Direction | None
    headings: list[float | None] = Field([], description="At which each landmark was seen. Null if no view shows it.")


class PhraseMatches(BaseModel):
    text: str
    matches: list[float] = Field(description="Its match logit at each 45° from heading 0. Above −4 counts as seen.")


class Action(BaseModel):
    type: Literal["move", "stop"]
    viewpoint: str = Field(description="Where the agent stands afterwards.")
    path: list[str] = Field(description="Edge by edge, from where it decided to where it stands.")
    heading: float = Field(description="Which way it faces afterwards.")
    positions: list[Position] = Field([], description="Of each viewpoint in `path`, as last reported.")


class Option(BaseModel):
    viewpoint: str
    direction: Direction = Field(description="Of the first edge of the way there.")
    probability: float
    words: list[str] = Field([], description="The landmarks that are seen along that edge.")
    matches: dict[str, float] = Field({}, description="By phrase, its match logit along that edge.")


class Move(BaseModel):
    """A step before its reasoning: the data of a stream's `action` event."""

    run_id: str
    step: int
    viewpoint: str = Field(description="Where the agent decided.")
    heading: float | None = Field(None, description="Which way it faced there.")
    follow_up: str | None = Field(None, description="The new instruction, if one begins at this step.")
    done: bool
    outcome: Outcome | None
    action: Action
    overridden: bool = Field(description="Whether `choose` made this step.")
    candidates: list[Option]
    stop_probability: float = Field(description="With the candidates' probabilities, this sums to 1.")
    confidence: float | None = Field(None, description="At a stop: the chance that the agent is at the goal.")
    phrases: list[PhraseMatches] = Field([], description="What the instruction names, and how well each matches here.")


class StepAnswer(Move):
    reasoning: StepReasoning
    metrics: dict[str, float] | None = Field(description="At the end of an episode whose goal is known.")
    gave_up: bool = Field(False, description="Whether the agent stopped and said that it cannot find the goal.")
    warnings: list[str] = Field([], description="Why this step began a branch, if the agent or the building differs.")

    @property
    def success(self) -> bool | None:
        """By the strict score where the episode has one."""
        return self.metrics.get("strict", self.metrics.get("sr", 0)) > 0 if self.metrics else None

    @property
    def ending(self) -> Ending | None:
        return "gave_up" if self.gave_up else self.outcome


class Token(BaseModel):
    text: str
