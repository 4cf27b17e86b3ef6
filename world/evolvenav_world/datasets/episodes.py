"""An episode, and the project's own file format for episodes."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, FiniteFloat, TypeAdapter, with_config

from evolvenav_world.env.building import Building
from evolvenav_world.env.walk import Walk
from evolvenav_world.files import read_json, write_text

DEFAULT_MAX_STEPS = 30  # for a typed instruction, and for a dataset that sets no limit
ViewpointPath = Annotated[tuple[str, ...], Field(min_length=1)]


@dataclass(frozen=True)
class Turn:
    """One line of a dialog. The first names the target."""

    role: Literal["target", "navigator", "oracle"]
    text: str


@dataclass(frozen=True)
class EarlierRun:
    """The instruction that a follow-up comes after, and the path that was walked for it."""

    instruction: str
    heading_rad: FiniteFloat
    path: ViewpointPath


@with_config(ConfigDict(coerce_numbers_to_str=True))
@dataclass(frozen=True)
class Episode:
    id: str
    building: str
    instruction: str
    heading_rad: FiniteFloat
    path: ViewpointPath  # the reference path; the start alone in a test split
    goals: tuple[str, ...]  # empty in a test split, and where the building lacks what is asked for
    scored: bool = True  # R2R's evaluator ignores a path's fourth instruction
    dialog: tuple[Turn, ...] = ()  # the turns that the instruction is made of
    kind: str | None = None  # the sort of request
    earlier: EarlierRun | None = None

    @property
    def start(self) -> str:
        return self.path[0]

    def begin(self, start: Callable[[str, str, float, int], Walk], max_steps: int) -> Walk:
        """`start` takes an instruction, a viewpoint, a heading and a step limit. An earlier run is walked first."""
        if not (earlier := self.earlier):
            return start(self.instruction, self.start, self.heading_rad, max_steps)
        walk = start(earlier.instruction, earlier.path[0], earlier.heading_rad, len(earlier.path))
        walk.replay(earlier.path)
        walk.follow_up(self.instruction, max_steps)
        return walk

    def path_to_goal(self, building: Building) -> tuple[str, ...]:
        """The reference path or, where that ends short of the goals, the shortest path to the nearest."""
        if not self.goals or self.path[-1] in self.goals:
            return self.path
        return tuple(building.shortest_path(self.start, self.goals))


def dialog_turns(target: str, turns: list[Turn]) -> tuple[Turn, ...]:
    return Turn("target", f"Find the room with the {target}."), *turns


def dialog_instruction(dialog: tuple[Turn, ...]) -> str:
    marks = {"target": "", "navigator": "Q: ", "oracle": "A: "}
    return "\n".join(marks[turn.role] + turn.text for turn in dialog)


def read_dialog(instruction: str) -> tuple[str, list[Turn]] | None:
    """The target and the later turns, if `dialog_instruction` could have written the text."""
    first, *lines = re.split(r"\n(?=[QA]:)", instruction)
    if not (target := re.fullmatch(r"Find the room with the ([^.\n]+)\.", first)):
        return None
    return target[1], [Turn("navigator" if line[0] == "Q" else "oracle", line[2:].strip()) for line in lines]


def read_episodes(file: Path) -> list[Episode]:
    return read_json(file, list[Episode])


def write_episodes(file: Path, episodes: list[Episode]) -> None:
    rows = (TypeAdapter(Episode).dump_json(episode, exclude_defaults=True).decode() for episode in episodes)
    write_text(file, "[\n" + ",\n".join(rows) + "\n]\n")
