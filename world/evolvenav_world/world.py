"""Every building and episode at hand: the demo's, the user's imports, and those under a data root."""

from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from evolvenav_world.datasets.episodes import READERS, DatasetName, Episode
from evolvenav_world.datasets.fgr2r import read_sub_instructions
from evolvenav_world.datasets.matterport import SUFFIX, load_scan
from evolvenav_world.env.building import Building
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import user_root

DEMO_ROOT = Path(__file__).parent / "demo"
DEMO_SPLITS = {"val_unseen": "episodes.json", "free": "free.json"}
SPLITS = ("val_unseen", "val_seen", "train", "test")


class BuildingSource(NamedTuple):
    """The file that makes a building exist."""

    file: Path
    modified_ns: int

    def load(self) -> Building:
        if self.file.name == "building.json":
            return Building.from_folder(self.file.parent)
        return load_scan(self.file.parent.parent, self.file.name.removesuffix(SUFFIX))


class World:
    """Files are read when they are first needed, and never written."""

    def __init__(self, root: Path | None = None):
        if root is not None and not root.is_dir():
            raise NotFoundError(f"the data root {root} is not a folder")
        if root is not None and not building_sources(root):
            raise NotFoundError(f"the data root {root} holds no building in connectivity/ or buildings/")
        self.root = root
        self._buildings: dict[BuildingSource, Building] = {}
        self._episodes: dict[tuple[DatasetName, str], dict[str, Episode]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Looks again for buildings. Of those with one id, the data root's counts, then the user's own."""
        own = building_sources(user_root()) | (building_sources(self.root) if self.root else {})
        self._sources = building_sources(DEMO_ROOT) | own
        self._files = split_files(self.root, hidden=own)

    @property
    def building_ids(self) -> list[str]:
        return list(self._sources)

    def building(self, id: str) -> Building:
        source = self._sources.get(id)
        if source is None:
            where = f" or under {self.root}" if self.root else ", and no --data root is given"
            raise NotFoundError(f"there is no building {id!r} in the demo, among those imported{where}")
        if source not in self._buildings:
            self._buildings[source] = source.load()
        return self._buildings[source]

    @property
    def splits(self) -> list[tuple[DatasetName, str]]:
        return [key for key, files in self._files.items() if all(file.is_file() for file in files)]

    def episodes(self, dataset: DatasetName, split: str) -> dict[str, Episode]:
        """A split's episodes by id, in the file's order."""
        key = (dataset, split)
        if key not in self._files:
            known = ", ".join(name for of, name in self._files if of == dataset)
            raise NotFoundError(
                f"{dataset} has no split {split!r}: choose from {known}" if known else f"{dataset} needs a --data root"
            )
        if key not in self._episodes:
            self._episodes[key] = read_split(dataset, self._files[key])
        return self._episodes[key]

    def episode(self, dataset: DatasetName, split: str, id: str) -> Episode:
        episodes = self.episodes(dataset, split)
        if id not in episodes:
            raise NotFoundError(f"{dataset} {split} has no episode {id!r}")
        episode = episodes[id]
        for viewpoint in (*episode.path, *episode.goals):
            self.building(episode.building).require(viewpoint)
        return episode

    def sub_instructions(self, split: str) -> dict[str, list[str]]:
        """By R2R episode id, the part of the instruction that FGR2R aligns with each move of the reference path."""
        if self.root is None:
            raise NotFoundError("FGR2R needs a --data root")
        return read_sub_instructions(self.root / "R2R" / f"FGR2R_{split}.json")


def read_split(dataset: DatasetName, files: list[Path]) -> dict[str, Episode]:
    episodes: dict[str, Episode] = {}
    for file in files:
        for episode in READERS[dataset](file):
            if episodes.setdefault(episode.id, episode) is not episode:
                raise UserError(f"{file} is malformed: a second episode has the id {episode.id!r}")
    return episodes


def building_sources(root: Path) -> dict[str, BuildingSource]:
    folders = {file.parent.name: file for file in sorted(root.glob("buildings/*/building.json"))}
    scans = {file.name.removesuffix(SUFFIX): file for file in sorted(root.glob(f"connectivity/[!.]*{SUFFIX}"))}
    return {
        id: BuildingSource(file, file.stat().st_mtime_ns) for id, file in (folders | scans).items() if file.is_file()
    }


def split_files(root: Path | None, hidden: Collection[str] = ()) -> dict[tuple[DatasetName, str], list[Path]]:
    """The files that each split is read from, whether or not they are there. `hidden` demo houses have none."""
    houses = [file.parent for file in _episode_files(DEMO_ROOT) if file.parent.name not in hidden]
    files: dict[tuple[DatasetName, str], list[Path]] = {
        ("demo", split): [house / name for house in houses] for split, name in DEMO_SPLITS.items()
    }
    if root is not None:
        files |= {("r2r", split): [_r2r_file(root, split)] for split in SPLITS}
        files |= {("cvdn", split): [root / "CVDN" / f"{split}.json"] for split in SPLITS}
        files["cvdn", "test"] = [root / "CVDN" / "test_cleaned.json"]
    if own := _episode_files(root or user_root()):
        files["demo", "own"] = own
    return files


def _r2r_file(root: Path, split: str) -> Path:
    """R2R's own file or, as in NaviLLM's folder, one that holds the same rows and more."""
    files = [root / "R2R" / name for name in (f"R2R_{split}.json", f"R2R_{split}_enc.json", f"FGR2R_{split}.json")]
    return next(filter(Path.is_file, files), files[0])


def _episode_files(root: Path) -> list[Path]:
    return sorted(root.glob("buildings/*/episodes.json"))
