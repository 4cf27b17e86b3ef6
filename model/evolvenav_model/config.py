"""An agent's architecture and decision settings."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, field_validator, model_validator

from evolvenav_model.navillm.wording import Wording
from evolvenav_world.files import expand_home
from evolvenav_world.views.features import ENCODER_WIDTHS

HEAD_SLOTS = 100


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def expand_home_in_paths(cls, value: Any) -> Any:
        return Path(expand_home(value)) if isinstance(value, Path) else value


class Calibration(Settings):
    """Turns the arrival head's logit into that of `confidence`."""

    scale: float = Field(default=1.0, gt=0)
    shift: float = 0.0


class SearchConfig(Settings):
    """For an agent that matches the instruction's phrases against what it sees."""

    fusion: bool = False  # in a building that is seen from pixels, mix the LLM's logits with a match branch's
    pixel_stop_bias: float = 0.0  # takes the place of `stop_bias` in a building that is seen from pixels
    claim_confidence: float = Field(default=0.5, ge=0, le=1)  # a stop with less says that it cannot find the goal
    from_pixels: Calibration = Calibration()
    from_captions: Calibration = Calibration()


class AgentConfig(Settings):
    backbone: Annotated[str, AfterValidator(expand_home)]  # a Hugging Face causal LM, by name or folder
    backbone_revision: str | None = None  # a branch, tag or commit. A checkpoint records the commit
    pretrained: bool = True  # without it, the backbone gives its shape alone, and every weight is the agent's own
    layers: int | None = Field(default=None, ge=1)  # keep only this many of its first layers
    frozen_embeddings: bool = False
    dtype: Literal["float32", "bfloat16"] = "float32"  # of the LLM, wherever it is not being trained
    attention_dropout: float = Field(default=0.0, ge=0, lt=1)
    perception: str = "words"  # or the name of an image encoder
    word_dropout: float = Field(default=0.0, ge=0, lt=1)
    surroundings: bool = False  # a candidate also carries what is to its sides, what is near, and how often it was seen
    scene_layers: int = Field(default=2, ge=0)
    scene_width: int = Field(default=1024, ge=16, multiple_of=16)
    view_dropout: float = Field(default=0.4, ge=0, lt=1)
    prompt: Literal["paper", "compact"] = "paper"
    head: Literal["slots", "candidates"] = "slots"
    far_candidates: int = Field(default=80, ge=0)
    stop_bias: float = 0.0  # added to the logit of stopping, wherever the agent decides
    cue: bool = False  # show the chosen candidate to the reasoning, so that the text describes the move
    vocabulary: Literal["full", "template"] = "full"  # the tokens that the reasoning may use
    max_landmarks: int = Field(default=5, ge=1)
    search: SearchConfig | None = None
    navillm: Wording | None = None  # the paper's network, which is NaviLLM's, with this wording of its prompt
    reasons: bool = True  # an agent that was never taught to reason writes nothing

    @model_validator(mode="after")
    def parts_fit(self) -> Self:
        if self.perception not in ("words", *ENCODER_WIDTHS):
            raise ValueError(f"perception {self.perception!r} is not one of words, {', '.join(ENCODER_WIDTHS)}")
        if self.head == "slots" and self.prompt != "paper":
            raise ValueError("the slots head reads the decision token, which only the paper's prompt has")
        if self.head == "slots" and self.far_candidates > HEAD_SLOTS - 20:
            raise ValueError(f"the slots head leaves room for {HEAD_SLOTS - 20} far candidates beside the neighbours")
        if self.search and not (self.perception == "words" and self.head == "candidates" and self.cue):
            raise ValueError("search needs perception=words, head=candidates and cue=true")
        if self.search and self.prompt != "compact":
            raise ValueError("search needs prompt=compact")
        if self.navillm and (self.head != "slots" or self.cue or self.surroundings or not self.scene_layers):
            raise ValueError("navillm needs head=slots and scene_layers above 0, and has no cue or surroundings")
        if self.navillm and self.vocabulary != "full":
            raise ValueError("navillm needs vocabulary=full")
        return self
