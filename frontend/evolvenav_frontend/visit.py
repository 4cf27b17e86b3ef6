"""What one browser tab is looking at."""

from copy import deepcopy
from dataclasses import dataclass, field, replace

from evolvenav_frontend.api import Api, Json


@dataclass
class Run:
    instruction: str
    path: list[str]  # as far as the page has shown it
    episode: Json = None
    steps: list[Json] = field(default_factory=list)  # the last has `text` in place of `reasoning` while it streams
    halted: bool = False

    @property
    def over(self) -> bool:
        return self.halted or bool(self.steps and self.steps[-1]["done"] and "reasoning" in self.steps[-1])


@dataclass
class Visit:
    building: Json = None
    place: Json = None  # the viewpoint, with its links and captions
    heading_rad: float = 0.0
    run: Run | None = None
    problem: str = ""
    number: int = 0

    def successor(self) -> "Visit":
        """A copy for the visitor's next request, with the run halted. What an older request does cannot reach it."""
        visit = replace(self, run=deepcopy(self.run), problem="", number=self.number + 1)
        visit.halt()
        return visit

    def halt(self) -> None:
        if self.run and self.walking:
            self.run.halted = True

    async def go(self, api: Api, building: str, viewpoint: str | None = None, heading_rad: float = 0.0) -> None:
        """Without a viewpoint, to the building's own start."""
        same = self.building and self.building["id"] == building
        layout = self.building if same else await api.get("buildings", building)
        if viewpoint is None:
            viewpoint, heading_rad = layout["start"], layout["heading"]
        place = await api.get("buildings", building, "viewpoints", viewpoint)
        self.building, self.place, self.heading_rad = layout, place, heading_rad
        self.run = self.run if same else None

    def heading_to(self, neighbor: str) -> float:
        return next((link["heading"] for link in self.place["links"] if link["viewpoint"] == neighbor), 0.0)

    @property
    def walking(self) -> bool:
        return bool(self.run and not self.run.over)

    @property
    def decision(self) -> Json:
        """The step that is being taken from this viewpoint, if there is one."""
        step = self.run.steps[-1] if self.run and self.run.steps and self.walking else None
        return step if step and step["viewpoint"] == self.place["id"] else None
