"""What sets one agent apart from another. The defaults are the paper's."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

HEAD_SLOTS = 100


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class AgentConfig(Settings):
    backbone: str  # a Hugging Face causal LM, by name or folder
    layers: int | None = Field(None, ge=1)  # keep only this many of its first layers
    frozen_embeddings: bool = False
    perception: Literal["words"] = "words"
    scene_layers: int = Field(2, ge=0)
    scene_width: int = Field(1024, ge=16, multiple_of=16)
    view_dropout: float = Field(0.4, ge=0, lt=1)
    prompt: Literal["paper", "compact"] = "paper"
    head: Literal["slots", "candidates"] = "slots"
    far_candidates: int = Field(80, ge=0)
    cue: bool = False  # show the chosen candidate to the reasoning, so that the text describes the move
    vocabulary: Literal["full", "template"] = "full"  # the tokens that the reasoning may use
    max_landmarks: int = Field(5, ge=1)

    @model_validator(mode="after")
    def head_fits_prompt(self) -> Self:
        if self.head == "slots" and self.prompt != "paper":
            raise ValueError("the slots head reads the decision token, which only the paper's prompt has")
        if self.head == "slots" and self.far_candidates > HEAD_SLOTS - 20:
            raise ValueError(f"the slots head leaves room for {HEAD_SLOTS - 20} far candidates beside the neighbours")
        return self
