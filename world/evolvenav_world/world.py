"""Every building and episode at hand: the demo's, the user's imports, and those under a data root."""

from pathlib import Path
from typing import NamedTuple

from evolvenav_world.datasets.demo import DEMO_ROOT
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.fgr2r import read_sub_instructions
from evolvenav_world.datasets.matterport import graph_files, load_scan
from evolvenav_world.datasets.registry import DATASETS, DatasetName, get_dataset
from evolvenav_world.env.building import Building
from evolvenav_world.env.run_map import check_instruction
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.evaluation.metrics import require_reachable
from evolvenav_world.files import user_root


class BuildingSource(NamedTuple):
    """The file that makes a building exist."""

    file: Path
    modified_ns: int
    root: Path

    def load(self) -> Building:
        if self.file.name == "building.json":
            return Building.from_folder(self.file.parent)
        return load_scan(self.root, self.file)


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
        self._added: dict[tuple[DatasetName, str], list[Path]] = {}
        self.refresh()

    def refresh(self) -> None:
        """Looks again for buildings. Of those with one id, the data root's counts, then the user's own."""
        own = building_sources(user_root()) | (building_sources(self.root) if self.root else {})
        self._sources = building_sources(DEMO_ROOT) | own
        self._files = split_files(self.root) | self._added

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

    @property
    def usual_splits(self) -> list[tuple[DatasetName, str]]:
        """Without those under other names, such as augmented data, which may be very large."""
        return [(dataset, split) for dataset, split in self.splits if split in DATASETS[dataset].usual_splits]

    def add_split(self, dataset: DatasetName, split: str, file: Path) -> None:
        """Makes a file in the dataset's format a split, in place of any with that name."""
        self._files[dataset, split] = self._added[dataset, split] = [file]
        self._episodes.pop((dataset, split), None)

    def episodes(self, dataset: DatasetName, split: str) -> dict[str, Episode]:
        """A split's episodes by id, in the file's order."""
        key = (get_dataset(dataset).name, split)
        if key not in self._files:
            known = ", ".join(name for of, name in self._files if of == dataset)
            raise NotFoundError(
                f"{dataset} has no split {split!r}: choose from {known}" if known else f"{dataset} needs a --data root"
            )
        if key not in self._episodes:
            self._episodes[key] = read_split(dataset, self._files[key], self.root)
        return self._episodes[key]

    def episode(self, dataset: DatasetName, split: str, id: str) -> Episode:
        episodes = self.episodes(dataset, split)
        if id not in episodes:
            raise NotFoundError(f"{dataset} {split} has no episode {id!r}")
        episode = episodes[id]
        for viewpoint in (*episode.path, *episode.goals):
            self.building(episode.building).require(viewpoint)
        return episode

    def tasks(self, dataset: DatasetName, split: str) -> list[tuple[Building, Episode]]:
        """Each episode of a split with its building, checked against that building's graph."""
        tasks = [(self.building(episode.building), episode) for episode in self.episodes(dataset, split).values()]
        for building, episode in tasks:
            check_episode(building, episode)
        return tasks

    def sub_instructions(self, split: str) -> dict[str, list[str]]:
        """By R2R episode id, the part of the instruction that FGR2R aligns with each move of the reference path."""
        if self.root is None:
            raise NotFoundError("FGR2R needs a --data root")
        return read_sub_instructions(self.root / "R2R" / f"FGR2R_{split}.json")


def check_episode(building: Building, episode: Episode) -> None:
    try:
        check_instruction(episode.instruction)
        building.edges_of(episode.path)
        building.edges_of(episode.earlier.path if episode.earlier else ())
        for goal in episode.goals:
            building.require(goal)
    except UserError as error:
        raise UserError(f"episode {episode.id}: {error}") from None
    if episode.goals and episode.path[-1] not in episode.goals:
        require_reachable(building, episode)


def read_split(dataset: DatasetName, files: list[Path], root: Path | None) -> dict[str, Episode]:
    episodes: dict[str, Episode] = {}
    for file in files:
        for episode in get_dataset(dataset).read(file, root):
            if episodes.setdefault(episode.id, episode) is not episode:
                raise UserError(f"{file} is malformed: a second episode has the id {episode.id!r}")
    return episodes


def building_sources(root: Path) -> dict[str, BuildingSource]:
    folders = {file.parent.name: file for file in sorted(root.glob("buildings/*/building.json"))}
    files = folders | graph_files(root)
    return {id: BuildingSource(file, file.stat().st_mtime_ns, root) for id, file in files.items() if file.is_file()}


def split_files(root: Path | None) -> dict[tuple[DatasetName, str], list[Path]]:
    """The files that each split is read from, whether or not they are there."""
    return {
        (name, split): files for name, dataset in DATASETS.items() for split, files in dataset.split_files(root).items()
    }
