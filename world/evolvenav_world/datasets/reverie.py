"""REVERIE (Qi et al. 2020), navigation only: go to where a remote object is visible."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from evolvenav_world.datasets.dataset import Dataset
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.r2r import PathRow, instructions_of
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.metrics import Scores, path_length_m, score_path
from evolvenav_world.files import read_json

BOXES = "BBoxes.json"


class ObjectRow(PathRow):
    id: str | None = None
    object_id: str | None = Field(None, alias="objId")  # not in the test split

    @property
    def id_stem(self) -> str | None:
        if self.path_id is None or self.object_id is None:
            return self.id or self.path_id
        return f"{self.path_id}_{self.object_id}"


class Box(BaseModel):
    visible_pos: list[int]  # the views that show the object


def read_sightings(file: Path) -> dict[tuple[str, str], list[str]]:
    """The viewpoints from which an object is visible, by scan and object."""
    sightings = defaultdict(list)
    for place, boxes in read_json(file, dict[str, dict[str, Box]]).items():
        scan, _, viewpoint = place.rpartition("_")
        for object_id, box in boxes.items():
            if box.visible_pos:
                sightings[scan, object_id].append(viewpoint)
    return sightings


class Reverie(Dataset):
    name = "reverie"
    max_steps = 15
    folders = ("REVERIE", "REVERIE/annotations", "annotations", "tasks/REVERIE/data")
    file_names = ("REVERIE_{split}.json", "REVERIE_{split}_enc.json")
    credit = "Qi et al. 2020 (REVERIE)"

    def read(self, file: Path, root: Path | None) -> list[Episode]:
        rows = read_json(file, list[ObjectRow])
        boxes = self._boxes_file(file, root)
        sightings = read_sightings(boxes) if any(row.object_id for row in rows) else {}
        episodes = []
        for row, id, text in instructions_of(rows):
            goals = sightings.get((row.scan, row.object_id or ""), [])
            if row.object_id and not goals:
                raise UserError(f"{boxes} shows object {row.object_id} of episode {id} from no viewpoint")
            episodes.append(Episode(id, row.scan, text, row.heading, row.path, tuple(sorted(goals))))
        return episodes

    def _boxes_file(self, file: Path, root: Path | None) -> Path:
        files = [file.parent / BOXES, *(root / folder / BOXES for folder in self.folders if root)]
        return next(filter(Path.is_file, files), files[0])

    def score(self, building: Building, episode: Episode, path: Sequence[str]) -> Scores:
        """Success is to end where the object is visible, and SPL compares with the reference path's length."""
        reference_m = path_length_m(building, episode.path)
        return score_path(building, episode, path, radius_m=0.0, optimal_m=reference_m)

    def submission_row(self, episode: Episode, trajectory: list[tuple[str, float, float]]) -> dict[str, Any]:
        return super().submission_row(episode, trajectory) | {"predObjId": None}  # no object is picked
