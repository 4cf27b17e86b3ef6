"""An episode as training sees it."""

from dataclasses import dataclass, replace
from typing import Literal

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building

SourceName = Literal["r2r", "cvdn", "written", "spoken", "dialogs", "houses", "reverie", "own"]


@dataclass(frozen=True)
class Example:
    building: Building
    episode: Episode
    max_steps: int
    aim: tuple[str, ...]  # where the expert stops: the goals, or short of them. With none, it searches on
    source: SourceName = "r2r"

    @classmethod
    def of(cls, building: Building, episode: Episode, max_steps: int, source: SourceName = "r2r") -> "Example":
        """The expert stops at a goal if the path does, and otherwise at the path's end."""
        episode, end = replace(episode, path=without_loops(episode.path)), episode.path[-1]
        return cls(building, episode, max_steps, episode.goals if end in episode.goals else (end,), source)

    def saying(self, instruction: str) -> "Example":
        return replace(self, episode=replace(self.episode, instruction=instruction))


def without_loops(path: tuple[str, ...]) -> tuple[str, ...]:
    """A visited viewpoint is never a candidate, so a stretch that returns to one cannot be taught."""
    kept: list[str] = []
    for viewpoint in path:
        kept = kept[: kept.index(viewpoint) + 1] if viewpoint in kept else [*kept, viewpoint]
    return tuple(kept)
