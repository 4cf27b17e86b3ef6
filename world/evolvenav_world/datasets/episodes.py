"""Episodes, and the files that R2R, CVDN and the demo keep them in."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, FiniteFloat, TypeAdapter

from evolvenav_world.files import read_json, write_text

DatasetName = Literal["demo", "r2r", "cvdn"]
MAX_STEPS: dict[DatasetName | None, int] = {"r2r": 15, "cvdn": 30, "demo": 30, None: 30}  # None: a typed instruction


@dataclass(frozen=True)
class Episode:
    id: str
    building: str
    instruction: str
    heading_rad: FiniteFloat
    path: Annotated[tuple[str, ...], Field(min_length=1)]  # the reference path; the start alone in a test split
    goals: tuple[str, ...]  # empty in a test split
    scored: bool = True  # R2R's evaluator ignores a path's fourth instruction

    @property
    def start(self) -> str:
        return self.path[0]


class R2RPath(BaseModel):
    path_id: int
    scan: str
    heading: FiniteFloat
    path: list[str] = Field(min_length=1)
    instructions: list[str]


def read_r2r(file: Path) -> list[Episode]:
    episodes = []
    for row in read_json(file, list[R2RPath]):
        path, goals = tuple(row.path), tuple(row.path[1:][-1:])
        for index, text in enumerate(row.instructions):
            episodes.append(
                Episode(f"{row.path_id}_{index}", row.scan, text.strip(), row.heading, path, goals, index < 3)
            )
    return episodes


def dialog_instruction(target: str, turns: list[tuple[str, str]]) -> str:
    lines = [f"{'Q' if role == 'navigator' else 'A'}: {message.strip()}" for role, message in turns]
    return "\n".join([f"Find the room with the {target}.", *lines])


class CVDNStart(BaseModel):
    pano: str
    heading: FiniteFloat


class CVDNTurn(BaseModel):
    role: Literal["navigator", "oracle"]
    message: str


class CVDNDialog(BaseModel):
    inst_idx: int
    scan: str
    target: str
    dialog_history: list[CVDNTurn]
    start_pano: CVDNStart
    planner_path: list[str] = []
    end_panos: list[str] = []

    def episode(self) -> Episode:
        instruction = dialog_instruction(self.target, [(turn.role, turn.message) for turn in self.dialog_history])
        path = tuple(self.planner_path or [self.start_pano.pano])
        return Episode(str(self.inst_idx), self.scan, instruction, self.start_pano.heading, path, tuple(self.end_panos))


def read_cvdn(file: Path) -> list[Episode]:
    return [dialog.episode() for dialog in read_json(file, list[CVDNDialog])]


def read_episodes(file: Path) -> list[Episode]:
    return read_json(file, list[Episode])


def write_episodes(file: Path, episodes: list[Episode]) -> None:
    rows = (TypeAdapter(Episode).dump_json(episode, exclude_defaults=True).decode() for episode in episodes)
    write_text(file, "[\n" + ",\n".join(rows) + "\n]\n")


READERS = {"demo": read_episodes, "r2r": read_r2r, "cvdn": read_cvdn}
