"""An episode as training sees it."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.walk import Matches
from evolvenav_world.evaluation.metrics import SUCCESS_RADIUS_M
from evolvenav_world.instructions.home import Home
from evolvenav_world.instructions.targets import Referent
from evolvenav_world.views.captions import SLOT_COUNT, SLOT_STEP_RAD

SourceName = Literal["r2r", "cvdn", "written", "spoken", "dialogs", "houses", "reverie", "own", "searches"]


@dataclass(frozen=True)
class SearchTruth:
    """What is known of a free request in a generated house. The agent gets `matches` alone, where it stands."""

    home: Home
    matches: Matches
    referents: Mapping[str, Referent]  # by phrase
    found: str  # the landmark that meets a need
    searches: bool  # the instruction does not say the way
    thorough: bool  # the goal is hard to recognise

    def shows(self, phrase: str, viewpoint: str, heading_rad: float) -> bool:
        """Whether what the phrase names is in the view nearest to a heading, or in one beside it."""
        referent, truth = self.referents[phrase], self.home.visibility
        view = truth.rows[viewpoint], (round(heading_rad / SLOT_STEP_RAD) + np.arange(-1, 2)) % SLOT_COUNT
        shares = [
            truth.thing_shares[view][..., list(referent.things)],
            truth.room_shares[view][..., list(referent.rooms)],
        ]
        return referent.kind != "hint" and any(each.any() for each in shares)

    def likeness(self, viewpoint: str) -> float:
        """The logit of the goal's phrase that matches least there."""
        goals = [phrase for phrase, referent in self.referents.items() if referent.is_goal]
        return min((float(self.matches[viewpoint][phrase].max()) for phrase in goals), default=-math.inf)

    def in_unvisited_rooms(self, visited: Iterable[str]) -> list[str]:
        entered = {self.home.room_of[viewpoint] for viewpoint in visited}
        return [viewpoint for viewpoint, room in self.home.room_of.items() if room not in entered]


@dataclass(frozen=True)
class Example:
    building: Building
    episode: Episode
    max_steps: int
    aim: tuple[str, ...]  # where the expert stops: the goals, or short of them. With none, it searches on
    source: SourceName = "r2r"
    truth: SearchTruth | None = None

    @property
    def searches(self) -> bool:
        return self.truth.searches if self.truth else self.source == "reverie"

    def is_right(self, viewpoint: str) -> bool:
        """Whether a stop there counts. REVERIE and free requests list every viewpoint that does."""
        goals = self.episode.goals
        if self.source == "reverie" or self.episode.kind or not goals:
            return viewpoint in goals
        return self.building.distance_m(viewpoint, goals) < SUCCESS_RADIUS_M

    @classmethod
    def of(cls, building: Building, episode: Episode, max_steps: int, source: SourceName = "r2r") -> "Example":
        """The expert stops at a goal if the path does, and otherwise at the path's end."""
        episode, end = replace(episode, path=without_loops(episode.path)), episode.path[-1]
        return cls(building, episode, max_steps, episode.goals if end in episode.goals else (end,), source)

    def saying(self, instruction: str) -> "Example":
        return replace(self, episode=replace(self.episode, instruction=instruction))


def without_loops(path: tuple[str, ...]) -> tuple[str, ...]:
    """Cuts the loops out of a path. Few visited viewpoints are candidates, so a loop cannot be taught."""
    kept: list[str] = []
    for viewpoint in path:
        kept = kept[: kept.index(viewpoint) + 1] if viewpoint in kept else [*kept, viewpoint]
    return tuple(kept)
