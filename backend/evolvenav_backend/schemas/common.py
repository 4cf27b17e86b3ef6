"""What several resources share, and what the server says about itself."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS
from evolvenav_world.env.run_map import MAX_INSTRUCTION_CHARS


def _storable(text: str) -> str:
    if re.search(r"[\x00\ud800-\udfff]", text):
        raise ValueError("it holds a NUL or half of a surrogate pair, which is no text")
    return text


Text = Annotated[str, AfterValidator(_storable)]


class Problem(BaseModel):
    detail: str = Field(examples=["building alder has no viewpoint 'v99'"])


class Health(BaseModel):
    status: Literal["loading", "ready", "failing"]
    checkpoint: str = Field(examples=["lite"])
    checkpoint_digest: str | None = Field(description="SHA-256 of the agent. Null while it loads.")
    detail: str | None = Field(description="Why it is failing.")
    device: str | None = Field(description="Null while the agent loads.", examples=["cpu"])


class Limits(BaseModel):
    instruction_chars: int = MAX_INSTRUCTION_CHARS
    steps: int = Field(default=DEFAULT_MAX_STEPS, description="For an instruction. R2R's episodes have 15.")
    follow_ups: int = Field(default=20, description="Of a run.")
    body_bytes: int = 1 << 20
    observation_bytes: int = Field(default=12 << 20, description="Of a request's body that holds an observation.")
    picture_bytes: int = Field(default=8 << 20, description="Of an observation's pictures together, before base64.")
    picture_pixels: int = Field(default=8192 * 4096, description="Of an observation's pictures together.")
    photos: int = 12
    neighbors: int = 32
    waiting_pictures: int = 16
    results_bytes: int = 64 << 20
    results_values: int = 5_000_000
    stalled_seconds: float = Field(default=60, description="How long an upload may send nothing.")
    tour_bytes: int = 2 << 30
    waiting_steps: int = 128
    may_upload: bool = Field(default=True, description="False for a visitor of a public server.")


LIMITS = Limits()
