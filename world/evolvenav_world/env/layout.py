"""`building.json`: a building's viewpoints and floor plan, as stored."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, model_validator

Position = tuple[FiniteFloat, FiniteFloat, FiniteFloat]  # metres, z up
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$")]  # safe in a path and in a URL


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")  # a misspelt key would otherwise mean its default


class Viewpoint(Strict):
    id: Name
    position: Position
    neighbors: list[str]
    name: str = ""  # shown to people, and never to the agent
    headings_rad: dict[str, FiniteFloat] = {}  # where neighbors are seen in the panorama, if not where they lie

    @model_validator(mode="after")
    def headings_are_of_neighbors(self) -> Self:
        if strangers := self.headings_rad.keys() - set(self.neighbors):
            raise ValueError(f"{self.id} has a heading for {min(strangers)!r}, which is not its neighbor")
        return self


class Shape(Strict):
    """One polygon of the floor plan. It is drawn on the map, and never shown to the agent."""

    kind: Literal["room", "wall", "window", "furniture", "stairs"]
    label: str = ""
    floor_m: float = 0.0
    outline: list[tuple[float, float]]


class Start(Strict):
    viewpoint: str
    heading_rad: FiniteFloat = 0.0


class Layout(Strict):
    format: Literal[1] = 1
    name: str
    viewpoints: list[Viewpoint] = Field(min_length=1)
    plan: list[Shape] = []
    estimated: bool = False  # the positions or the edges were worked out by an importer, and not measured
    start: Start | None = None  # where a run begins unless it is told otherwise; without it, at the first viewpoint

    @model_validator(mode="after")
    def is_one_graph(self) -> Self:
        neighbors = {viewpoint.id: viewpoint.neighbors for viewpoint in self.viewpoints}
        if len(neighbors) < len(self.viewpoints):
            raise ValueError("two viewpoints have the same id")
        if self.start and self.start.viewpoint not in neighbors:
            raise ValueError(f"the start, {self.start.viewpoint!r}, is no viewpoint")
        for here, others in neighbors.items():
            for there in others:
                if there == here or there not in neighbors:
                    raise ValueError(f"{here} lists {there!r} as a neighbor, which is no other viewpoint")
                if here not in neighbors[there]:
                    raise ValueError(f"{here} lists {there} as a neighbor, but {there} does not list {here}")
        return self
