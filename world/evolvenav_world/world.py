"""Every building and episode at hand: the demo's, and those under a user's data root."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from evolvenav_world.building import Building
from evolvenav_world.episodes import READERS, Dataset, Episode
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.matterport import load_scan, scan_ids

DEMO_ROOT = Path(__file__).parent / "demo"
SPLITS = ("val_unseen", "val_seen", "train", "test")


class World:
    """Files are read when they are first needed, and never written."""

    def __init__(self, root: Path | None = None):
        self.root = root
        self._sources = _folder_sources(DEMO_ROOT)
        self._files: dict[tuple[Dataset, str], list[Path]] = {("demo", "val_unseen"): _episode_files(DEMO_ROOT)}
        self._buildings: dict[str, Building] = {}
        self._episodes: dict[tuple[Dataset, str], dict[str, Episode]] = {}
        if root is not None:
            self._add_root(root)

    def _add_root(self, root: Path) -> None:
        if not root.is_dir():
            raise NotFoundError(f"the data root {root} is not a folder")
        found = _folder_sources(root) | {scan: partial(load_scan, root, scan) for scan in scan_ids(root)}
        if not found:
            raise NotFoundError(f"the data root {root} holds no building in connectivity/ or buildings/")
        if taken := found.keys() & self._sources.keys():
            raise UserError(f"the building {min(taken)} under {root} has the id of a demo building: rename it")
        self._sources |= found
        self._files |= {("r2r", split): [root / "R2R" / f"R2R_{split}.json"] for split in SPLITS}
        self._files |= {("cvdn", split): [root / "CVDN" / f"{split}.json"] for split in SPLITS}
        self._files["cvdn", "test"] = [root / "CVDN" / "test_cleaned.json"]
        if own := _episode_files(root):
            self._files["demo", "own"] = own

    @property
    def building_ids(self) -> list[str]:
        return list(self._sources)

    def building(self, id: str) -> Building:
        if id not in self._sources:
            where = f"in the demo or under {self.root}" if self.root else "in the demo, and no --data root is given"
            raise NotFoundError(f"there is no building {id!r} {where}")
        if id not in self._buildings:
            self._buildings[id] = self._sources[id]()
        return self._buildings[id]

    @property
    def splits(self) -> list[tuple[Dataset, str]]:
        return [key for key, files in self._files.items() if all(file.is_file() for file in files)]

    def episodes(self, dataset: Dataset, split: str) -> dict[str, Episode]:
        """A split's episodes by id, in the file's order."""
        key = (dataset, split)
        if key not in self._files:
            known = ", ".join(name for of, name in self._files if of == dataset)
            raise NotFoundError(
                f"{dataset} has no split {split!r}: choose from {known}" if known else f"{dataset} needs a --data root"
            )
        if key not in self._episodes:
            self._episodes[key] = _read_split(dataset, self._files[key])
        return self._episodes[key]

    def episode(self, dataset: Dataset, split: str, id: str) -> Episode:
        episodes = self.episodes(dataset, split)
        if id not in episodes:
            raise NotFoundError(f"{dataset} {split} has no episode {id!r}")
        episode = episodes[id]
        for viewpoint in (*episode.path, *episode.goals):
            self.building(episode.building).require(viewpoint)
        return episode


def _read_split(dataset: Dataset, files: list[Path]) -> dict[str, Episode]:
    episodes: dict[str, Episode] = {}
    for file in files:
        for episode in READERS[dataset](file):
            if episodes.setdefault(episode.id, episode) is not episode:
                raise UserError(f"{file} is malformed: a second episode has the id {episode.id!r}")
    return episodes


def building_folders(root: Path) -> list[Path]:
    return [file.parent for file in sorted(root.glob("buildings/*/building.json"))]


def _folder_sources(root: Path) -> dict[str, Callable[[], Building]]:
    return {folder.name: partial(Building.from_folder, folder) for folder in building_folders(root)}


def _episode_files(root: Path) -> list[Path]:
    return sorted(root.glob("buildings/*/episodes.json"))
