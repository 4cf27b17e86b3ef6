"""Navigation from dialog history in CVDN (Thomason et al. 2019): find a room from the dialog so far."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, FiniteFloat

from evolvenav_world.datasets.dataset import Dataset, PublicFile
from evolvenav_world.datasets.episodes import Episode, Turn, dialog_instruction, dialog_turns
from evolvenav_world.env.building import Building
from evolvenav_world.evaluation.metrics import Scores, require_reachable
from evolvenav_world.files import read_json

PREVALENT = "https://raw.githubusercontent.com/weituo12321/PREVALENT_R2R/8f5bbba9c039d94b3ebd57eae23bb6092eac416b"


class StartPano(BaseModel):
    pano: str
    heading: FiniteFloat


class Message(BaseModel):
    role: Literal["navigator", "oracle"]
    message: str


class DialogRow(BaseModel):
    inst_idx: int
    scan: str
    target: str
    dialog_history: list[Message]
    start_pano: StartPano
    planner_path: tuple[str, ...] = ()
    end_panos: tuple[str, ...] = ()

    def episode(self) -> Episode:
        dialog = dialog_turns(self.target, [Turn(each.role, each.message.strip()) for each in self.dialog_history])
        return Episode(
            id=str(self.inst_idx),
            building=self.scan,
            instruction=dialog_instruction(dialog),
            heading_rad=self.start_pano.heading,
            path=self.planner_path or (self.start_pano.pano,),
            goals=self.end_panos,
            dialog=dialog,
        )


class CVDN(Dataset):
    name = "cvdn"
    max_steps = 30
    metrics = ("gp", "sr")
    main_metric = "gp"
    folders = ("CVDN", "CVDN/annotations", "annotations", "tasks/NDH/data")
    file_names = ("{split}_cleaned.json", "{split}_cleaned_enc.json", "{split}.json", "{split}_enc.json")
    split_pattern = r"(?:train|val|test).*"  # the files bear no name of the dataset, and may lie beside others
    downloads = (
        PublicFile(
            "CVDN/val_seen.json",
            f"{PREVALENT}/tasks/NDH/data/val_seen.json",
            "9fc7963ffcb41a8e592db21eb6201e910096c3d3921bceb670a22f683f31f273",
        ),
        PublicFile(
            "CVDN/val_unseen.json",
            f"{PREVALENT}/tasks/NDH/data/val_unseen.json",
            "7cf9e3ccc5f45286ce1a333232e384f73fceb7b40da1d6f2b3f6e96c742efc5f",
        ),
        PublicFile("CVDN/train.json", "https://cvdn.dev/dataset/NDH/train_val/train.json"),
        PublicFile("CVDN/test_cleaned.json", "https://cvdn.dev/dataset/NDH/test_cleaned/test_cleaned.json"),
    )
    credit = "Thomason et al. 2019 (CVDN)"

    def expected_file(self, split: str) -> Path:
        return Path("CVDN", "test_cleaned.json" if split == "test" else f"{split}.json")

    def read(self, file: Path, root: Path | None) -> list[Episode]:
        return [row.episode() for row in read_json(file, list[DialogRow])]

    def destinations(self, building: Building, episode: Episode) -> tuple[str, ...]:
        return episode.path_to_goal(building)[-1:] if episode.goals else ()

    def score(self, building: Building, episode: Episode, path: Sequence[str]) -> Scores:
        """As in NaviLLM and EvolveNav: GP is towards the goal room, and the rest towards the reference path's end."""
        at_start_m = require_reachable(building, episode)
        reference = replace(episode, path=episode.path_to_goal(building), goals=self.destinations(building, episode))
        scores = super().score(building, reference, path)
        return scores | {"gp": at_start_m - building.distance_m(path[-1], episode.goals)}

    def submission_row(self, episode: Episode, trajectory: list[tuple[str, float, float]]) -> dict[str, Any]:
        return {"inst_idx": int(episode.id), "trajectory": trajectory}
