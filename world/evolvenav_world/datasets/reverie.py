"""REVERIE (Qi et al. 2020), navigation only: go to where a remote object is visible."""

import json
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from evolvenav_world.datasets.dataset import Dataset, PublicFile
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.r2r import PathRow, instructions_of
from evolvenav_world.env.building import Building
from evolvenav_world.errors import UserError
from evolvenav_world.evaluation.metrics import Scores, path_length_m, score_path
from evolvenav_world.files import read_json

COMMIT = "0fe0955705c4c998729c33f59b1a4e965ab86e27"
FILES = f"https://raw.githubusercontent.com/YuankaiQi/REVERIE/{COMMIT}/tasks/REVERIE"
BOXES = ("BBoxes.json", "BBox")  # one file, or REVERIE's own folder with a file for each viewpoint


class ObjectRow(PathRow):
    id: str | None = None
    object_id: str | None = Field(None, alias="objId")  # not in the test split

    @property
    def id_stem(self) -> str | None:
        if self.path_id is None or self.object_id is None:
            return self.id or self.path_id
        return f"{self.path_id}_{self.object_id}"


class ObjectBox(BaseModel):
    visible_pos: list[int]  # the views that show the object


def _read_boxes(path: Path) -> Iterable[tuple[str, dict[str, ObjectBox]]]:
    """The boxes by object, for each `<scan>_<viewpoint>`."""
    shape = dict[str, dict[str, ObjectBox]]
    if not path.is_dir():
        return read_json(path, shape).items()
    return ((file.stem, boxes) for file in path.glob("[!.]*.json") for boxes in read_json(file, shape).values())


def read_sightings(path: Path) -> dict[tuple[str, str], list[str]]:
    """The viewpoints from which an object is visible, by scan and object."""
    sightings = defaultdict(list)
    for place, boxes in _read_boxes(path):
        scan, _, viewpoint = place.rpartition("_")
        for object_id, box in boxes.items():
            if box.visible_pos:
                sightings[scan, object_id].append(viewpoint)
    return sightings


def compact_rows(download: Path) -> str:
    """Without white space, and without `instructions_l`, which repeats the instructions word by word."""
    rows = read_json(download, list[dict[str, Any]])
    kept = [{key: value for key, value in row.items() if key != "instructions_l"} for row in rows]
    return json.dumps(kept, separators=(",", ":"))


def boxes_from_archive(download: Path) -> str:
    """Joins the files of the repository's BBox folder into one, as NaviLLM and DUET have it."""
    joined = {}
    with zipfile.ZipFile(download) as archive:
        for name in sorted(archive.namelist()):
            if "/data/BBox/" in name and name.endswith(".json"):
                [joined[Path(name).stem]] = json.loads(archive.read(name)).values()
    return json.dumps(joined, separators=(",", ":"))


class Reverie(Dataset):
    name = "reverie"
    max_steps = 15
    success_radius_m = 0.0
    folders = ("REVERIE", "REVERIE/annotations", "annotations", "tasks/REVERIE/data")
    file_names = ("REVERIE_{split}.json", "REVERIE_{split}_enc.json", "REVERIE_{split}_enc.jsonl")
    downloads = (
        PublicFile(
            "REVERIE/REVERIE_train.json",
            f"{FILES}/data_v2/REVERIE_train.json",
            "24a65be9cfda02444adf0e41102f3c0f61a735d368780c705cd6e83b76b70418",
            compact_rows,
        ),
        PublicFile(
            "REVERIE/REVERIE_val_seen.json",
            f"{FILES}/data/REVERIE_val_seen.json",
            "88de3d803d7ba4e6ea27f73d8642519d0439e952feac604d6def22734c3bec29",
            compact_rows,
        ),
        PublicFile(
            "REVERIE/REVERIE_val_unseen.json",
            f"{FILES}/data/REVERIE_val_unseen.json",
            "c97f4b2aa6fa578f97d4989fa87b2950db99c624128dca048f5b23821f0bd7ae",
            compact_rows,
        ),
        PublicFile(
            "REVERIE/REVERIE_test.json",
            f"{FILES}/data/REVERIE_test.json",
            "92aa90256579283467577b0608e9a8aa2068f7bac73e5cdf514ffed2fc812e91",
            compact_rows,
        ),
        PublicFile(
            "REVERIE/BBoxes.json",
            f"https://github.com/YuankaiQi/REVERIE/archive/{COMMIT}.zip",
            "d4fa72a4ea71c6bcc69eaf7e143cb26806a69b8c7332eebebb8241f88cc34f2f",
            boxes_from_archive,
        ),
    )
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
        folders = [file.parent, *(root / folder for folder in self.folders if root)]
        places = [folder / name for folder in folders for name in BOXES]
        return next(filter(Path.exists, places), places[0])

    def score(self, building: Building, episode: Episode, path: Sequence[str]) -> Scores:
        """Success is to end where the object is visible, and SPL compares with the reference path's length."""
        reference_m = path_length_m(building, episode.path)
        return score_path(building, episode, path, self.success_radius_m, optimal_m=reference_m)

    def submission_row(self, episode: Episode, trajectory: list[tuple[str, float, float]]) -> dict[str, Any]:
        return super().submission_row(episode, trajectory) | {"predObjId": None}  # no object is picked
