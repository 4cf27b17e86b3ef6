"""What a robot or a simulator reports from where it stands."""

import base64
import re
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, FiniteFloat, PlainSerializer, model_validator

from evolvenav_backend.schemas.common import LIMITS
from evolvenav_model.policy import STOP
from evolvenav_world.env.layout import Name

MIN_FOV_RAD, MAX_FOV_RAD = 0.1, 3.0


def _decoded(value: Any) -> Any:
    """Line breaks, the URL-safe alphabet, missing padding and a `data:` prefix are all accepted."""
    if not isinstance(value, str):
        return value
    if re.match(r"\s*\w{1,12}://", value):
        raise ValueError("the server fetches no address: send the picture itself, in base64")
    try:
        text = re.sub(r"^data:[^,]{0,100},", "", value).encode("ascii").translate(None, b" \t\r\n=")
        return base64.b64decode(text + b"=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise ValueError("it is not base64: send the bytes of a JPEG or PNG in that encoding") from None


Picture = Annotated[
    bytes,
    BeforeValidator(_decoded),
    PlainSerializer(lambda content: base64.b64encode(content).decode(), str, when_used="json"),
]
Metres = Annotated[float, Field(ge=-1e8, le=1e8, allow_inf_nan=False)]


class Reported(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True)


class Neighbor(Reported):
    viewpoint: Name = Field(max_length=64, description="The caller's own id for a place. It must stay the same.")
    position: tuple[Metres, Metres, Metres] = Field(description="Metres, with z up.")

    @model_validator(mode="after")
    def is_not_called_stop(self) -> Self:
        if self.viewpoint == STOP:
            raise ValueError(f"no viewpoint may be called {STOP!r}, which is the choice to stop")
        return self


class Photo(Reported):
    image: Picture = Field(repr=False, description="A JPEG or PNG, in base64.")
    heading: FiniteFloat = Field(description="Which way its centre faces, on the map.")
    fov: FiniteFloat = Field(description="Radians across its width.")
    elevation: float = Field(default=0, ge=-1.571, le=1.571, description="Radians above the horizon, of its centre.")

    @model_validator(mode="after")
    def has_a_lens(self) -> Self:
        if not MIN_FOV_RAD <= self.fov <= MAX_FOV_RAD:
            raise ValueError(f"fov is {self.fov:g}, and must be in radians, from {MIN_FOV_RAD} to {MAX_FOV_RAD}")
        return self


class Pose(Neighbor):
    """An observation without its pictures."""

    heading: FiniteFloat = Field(description="Radians, 0 along +y and growing to the right.")
    neighbors: list[Neighbor] = Field(max_length=LIMITS.neighbors, description="Where it can go straight from here.")

    @model_validator(mode="after")
    def lists_each_place_once(self) -> Self:
        ids = [self.viewpoint, *(neighbor.viewpoint for neighbor in self.neighbors)]
        if twice := [id for id in ids if ids.count(id) > 1]:
            raise ValueError(f"{twice[0]} is listed twice among the viewpoint and its neighbors")
        return self


class LiveObservation(Pose):
    panorama: Picture | None = Field(default=None, repr=False, description="An equirectangular JPEG or PNG, in base64.")
    panorama_heading: FiniteFloat | None = Field(default=None, description="Of its centre. By default, `heading`.")
    images: list[Photo] | None = Field(default=None, min_length=1, max_length=LIMITS.photos)

    @property
    def pictures(self) -> dict[str, bytes]:
        """By their place in the request."""
        if self.panorama is not None:
            return {"panorama": self.panorama}
        return {f"images[{number}]": photo.image for number, photo in enumerate(self.images or ())}

    @model_validator(mode="after")
    def has_one_kind_of_picture(self) -> Self:
        if (self.panorama is None) == (self.images is None):
            raise ValueError("give either panorama or images")
        if self.images and self.panorama_heading is not None:
            raise ValueError("panorama_heading cannot be given with images, which each have a heading")
        if (size := sum(map(len, self.pictures.values()))) > LIMITS.picture_bytes:
            raise ValueError(f"the pictures have {size:,} bytes, and the limit is {LIMITS.picture_bytes >> 20} MiB")
        return self
