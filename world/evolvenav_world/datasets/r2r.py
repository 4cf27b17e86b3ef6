"""Room-to-Room (Anderson et al. 2018): step-by-step instructions, three for each path."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Self, TypeVar

from pydantic import BaseModel, FiniteFloat, model_validator

from evolvenav_world.datasets.dataset import Dataset, PublicFile
from evolvenav_world.datasets.episodes import Episode, ViewpointPath
from evolvenav_world.files import read_json

FGR2R = "https://raw.githubusercontent.com/YicongHong/Fine-Grained-R2R/7800fd3016637254939dcdf07aca8da837e36869"
SCORED_INSTRUCTIONS = 3


class PathRow(BaseModel, coerce_numbers_to_str=True):
    """A path with all its `instructions` or, as NavGPT and others keep them, with one `instruction`."""

    path_id: str | None = None
    instr_id: str | None = None
    scan: str
    heading: FiniteFloat
    path: ViewpointPath
    instructions: list[str] | None = None
    instruction: str | None = None

    @property
    def id_stem(self) -> str | None:
        return self.path_id

    @property
    def texts(self) -> list[str]:
        return (self.instructions or []) if self.instruction is None else [self.instruction]

    @model_validator(mode="after")
    def is_complete(self) -> Self:
        if self.instructions is None and self.instruction is None:
            raise ValueError("it has neither 'instructions' nor 'instruction'")
        if self.id_stem is None and (self.instr_id is None or len(self.texts) > 1):
            raise ValueError("it has no 'path_id'")
        return self


Row = TypeVar("Row", bound=PathRow)


def instructions_of(rows: Sequence[Row]) -> Iterator[tuple[Row, str, str]]:
    """Each instruction's row, id and text."""
    seen: Counter[str | None] = Counter()
    for row in rows:
        first = 0 if row.instruction is None else seen[row.id_stem]
        seen[row.id_stem] += len(row.texts)
        own_id = row.instr_id if len(row.texts) == 1 else None
        for index, text in enumerate(row.texts, first):
            yield row, own_id or f"{row.id_stem}_{index}", text.strip()


class R2R(Dataset):
    name = "r2r"
    max_steps = 15
    folders = ("R2R", "R2R/annotations", "annotations", "tasks/R2R/data")
    file_names = (
        "R2R_{split}.json",
        "R2R_{split}_enc.json",
        "FGR2R_{split}.json",
        "R2R_{split}.jsonl",
        "R2R_{split}_enc.jsonl",
    )
    downloads = (
        PublicFile(
            "R2R/R2R_train.json",
            f"{FGR2R}/source/R2R-original/R2R_train.json",
            "f640b790f93a2574ba642518b2feafbf49db08c700bc0327bfa751b97506e5ef",
        ),
        PublicFile(
            "R2R/R2R_val_seen.json",
            f"{FGR2R}/source/R2R-original/R2R_val_seen.json",
            "755633db9d5e64d5ca71d329c5046bb722781a09f0d1d501d7e8d094c83652ec",
        ),
        PublicFile(
            "R2R/R2R_val_unseen.json",
            f"{FGR2R}/source/R2R-original/R2R_val_unseen.json",
            "1cc730adc1c098998ac9191462849fc725e0c5336984a35bfbac7d5f044e682c",
        ),
        PublicFile(
            "R2R/R2R_test.json",
            f"{FGR2R}/source/R2R-original/R2R_test.json",
            "f7e28b527ab7fd209010439b327269c18d315888c68ecc81486ef20d58046f10",
        ),
        PublicFile(
            "R2R/FGR2R_val_seen.json",
            f"{FGR2R}/data/FGR2R_val_seen.json",
            "7e8c4b516ac896b340c3e2d5e898343359b5748f687d74718a23cbf4acf6e166",
        ),
        PublicFile("R2R/FGR2R_train.json", f"{FGR2R}/data/FGR2R_train.json"),
    )
    credit = "Anderson et al. 2018 (the graphs and R2R), Hong et al. 2020 (FGR2R)"

    def read(self, file: Path, root: Path | None) -> list[Episode]:
        episodes = []
        for row, id, text in instructions_of(read_json(file, list[PathRow])):
            stem, _, index = id.rpartition("_")
            is_extra = stem.isdecimal() and index.isdecimal() and int(index) >= SCORED_INSTRUCTIONS
            goals = row.path[1:][-1:]  # a test path holds the start alone
            episodes.append(Episode(id, row.scan, text, row.heading, row.path, goals, scored=not is_extra))
        return episodes
