"""Buildings, and what is seen in them."""

from collections.abc import Iterable
from typing import Self

from pydantic import BaseModel, Field

from evolvenav_world.env.layout import Shape, Viewpoint
from evolvenav_world.env.panorama import Link
from evolvenav_world.views.captions import SLOT_STEP_RAD, Slot


class BuildingEntry(BaseModel):
    id: str = Field(examples=["alder"])


class AddedBuilding(BuildingEntry):
    warnings: list[str] = Field(description="What the import left out or assumed.")


class StoreyEntry(BaseModel):
    floor: float = Field(description="The `floor_m` of its shapes in the plan. Without a plan, its viewpoints' height.")
    viewpoints: list[str]


class BuildingAnswer(BuildingEntry):
    name: str
    has_panoramas: bool
    imported: bool = Field(description="Whether it lies in the server's own data folder, and so can be deleted.")
    estimated: bool = Field(description="Whether the positions were solved from a tour's links, and not measured.")
    start: str
    heading: float
    viewpoints: list[Viewpoint]
    plan: list[Shape]
    storeys: list[StoreyEntry] = Field(description="The lowest first.")


class LiveBuilding(BuildingAnswer):
    """What a live run has been told so far. Its `id` is the run's."""

    visited: list[str] = Field(description="The viewpoints that have a panorama.")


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
    captions: list[SlotAnswer] = Field(description="Words about what is seen here. Empty if the building has none.")

    @classmethod
    def of(cls, id: str, links: Iterable[Link], slots: Iterable[Slot]) -> Self:
        return cls(
            id=id,
            captions=[SlotAnswer(heading=n * SLOT_STEP_RAD, **slot._asdict()) for n, slot in enumerate(slots)],
            links=[
                LinkAnswer(
                    viewpoint=link.viewpoint,
                    heading=link.heading_rad,
                    elevation=link.elevation_rad,
                    distance=link.distance_m,
                )
                for link in links
            ],
        )


class ImportProgress(BaseModel):
    """The data of an import's `progress` event."""

    stage: str
    done: int
    total: int
