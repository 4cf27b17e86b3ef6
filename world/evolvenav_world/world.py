"""Every building and episode at hand: the demo's, the user's imports, and those under a data root."""

import hashlib
import json
from pathlib import Path
from typing import NamedTuple

from evolvenav_world.datasets.demo import DEMO_ROOT
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.fgr2r import read_sub_instructions
from evolvenav_world.datasets.matterport import graph_files, load_scan, scan_files
from evolvenav_world.datasets.registry import DATASETS, DatasetName, get_dataset
from evolvenav_world.env.building import Building
from evolvenav_world.env.layout import Layout
from evolvenav_world.env.run_map import check_instruction
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.evaluation.metrics import require_reachable
from evolvenav_world.files import Stamp, read_text, stamp, user_root
from evolvenav_world.views.embeddings import EMBEDDINGS_FILE

MAX_COORDINATE_M = 1e8  # map projections of the Earth stay within it


class BuildingSource(NamedTuple):
    """The file that makes a building exist."""

    file: Path
    root: Path
    stamp: Stamp = ()  # of its parts, when it was found

    @property
    def is_folder(self) -> bool:
        return self.file.name == "building.json"

    @property
    def parts(self) -> tuple[Path, ...]:
        """The graph, the captions, the folder of panoramas and any embeddings, whether or not they are there."""
        if self.is_folder:
            return self.file, *map(self.file.with_name, ("captions.json", "panoramas", EMBEDDINGS_FILE))
        return self.file, *scan_files(self.root, self.file)

    def stamped(self) -> "BuildingSource":
        return self._replace(stamp=stamp(*self.parts))

    def load(self) -> Building:
        building = Building.from_folder(self.file.parent) if self.is_folder else load_scan(self.root, self.file)
        check_positions(building.layout, self.file)
        return building

    def digest(self) -> str:
        """SHA-256 of the graph, the captions, and the sizes of a folder's panoramas. A copy has the same."""
        graph, captions, panoramas = self.parts[:3]
        texts = [read_text(graph), read_text(captions) if captions.exists() else ""]
        photos = sorted(panoramas.glob("[!.]*.jpg")) if self.is_folder else []
        sizes = [(photo.name, photo.stat().st_size) for photo in photos if photo.is_file()]
        return hashlib.sha256(json.dumps([texts, sizes]).encode()).hexdigest()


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

    def source(self, id: str) -> BuildingSource:
        source = self._sources.get(id)
        if source is None:
            where = f" or under {self.root}" if self.root else ", and no --data root is given"
            raise NotFoundError(f"there is no building {id!r} in the demo, among those imported{where}")
        return source

    def building(self, id: str) -> Building:
        source = self.source(id)
        if (building := self._buildings.get(source)) is None:
            building = self._buildings[source] = source.load()
        return building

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
        if (episodes := self._episodes.get(key)) is None:
            episodes = self._episodes[key] = read_split(dataset, self._files[key], self.root)
        return episodes

    def is_whole(self, dataset: DatasetName, split: str) -> bool:
        """A split that lacks a second file is left out of a list of several, as one that lacks its own is."""
        try:
            self.episodes(dataset, split)
        except NotFoundError:
            return False
        return True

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


def check_positions(layout: Layout, source: Path) -> None:
    for viewpoint in layout.viewpoints:
        if (farthest_m := max(map(abs, viewpoint.position))) > MAX_COORDINATE_M:
            raise UserError(
                f"{source} puts viewpoint {viewpoint.id} {farthest_m:.3g} m from the origin, "
                f"and the limit is {MAX_COORDINATE_M / 1000:,.0f} km"
            )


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
    return {id: BuildingSource(file, root).stamped() for id, file in files.items() if file.is_file()}


def split_files(root: Path | None) -> dict[tuple[DatasetName, str], list[Path]]:
    """The files that each split is read from, whether or not they are there."""
    return {
        (name, split): files for name, dataset in DATASETS.items() for split, files in dataset.split_files(root).items()
    }
