"""What a data root has, lacks and gets wrong."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from evolvenav_world.datasets.fgr2r import read_sub_instructions
from evolvenav_world.datasets.public import differs, public_files
from evolvenav_world.datasets.registry import DatasetName
from evolvenav_world.env.building import Building
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import read_json
from evolvenav_world.views.features import ENCODER_WIDTHS, EVA
from evolvenav_world.views.phrases import phrases_file
from evolvenav_world.views.store import WORDS
from evolvenav_world.world import building_sources, check_episode, read_split, split_files

FETCH = "evolvenav data fetch"
REMEDIES = {
    "panoramas": "Matterport3D's matterport_skybox_images, on request: https://github.com/niessner/Matterport",
    "captions": f"{FETCH}, or evolvenav data features",
    **{encoder: f"evolvenav data features --encoder {encoder}" for encoder in ENCODER_WIDTHS},
    EVA: f"eva_features/ of https://github.com/zd11024/NaviLLM, or evolvenav data features --encoder {EVA}",
    "t2t_landmarks": "the landmark data of https://github.com/expectorlin/EvolveNav, or evolvenav data landmarks",
    "room labels": "made from Matterport3D's region annotation; optional, for written training instructions",
}

Status = Literal["ok", "missing", "partial", "broken"]
Assessment = tuple[Status, str]


class Finding(NamedTuple):
    item: str
    status: Status
    detail: str
    remedy: str  # where to get it; empty if all is well


def take_inventory(root: Path) -> Iterator[Finding]:
    if not root.is_dir():
        raise NotFoundError(f"the data root {root} is not a folder")
    buildings: dict[str, Building] = {}
    yield _finding("buildings", partial(_load_buildings, root, buildings))
    for (dataset, split), files in split_files(root).items():
        if all(file.is_relative_to(root) for file in files):
            yield _finding(f"{dataset} {split}", partial(_episodes, root, dataset, files, buildings))
    yield _finding("FGR2R train", partial(_sub_instructions, root / "R2R" / "FGR2R_train.json"))
    lacking: dict[str, Callable[[Building], list[str]]] = {
        "panoramas": _without_panoramas,
        "captions": partial(Building.unperceived, perception=WORDS),
        **{encoder: partial(Building.unperceived, perception=encoder) for encoder in ENCODER_WIDTHS},
        "t2t_landmarks": partial(_without_phrases, root),
    }
    for item, lacks in lacking.items():
        yield _finding(item, partial(_coverage, buildings, lacks))
    yield _finding("room labels", partial(_room_labels, root / "train_room_labels.json"))
    yield _finding("checksums", partial(_checksums, root))


def _finding(item: str, look: Callable[[], Assessment]) -> Finding:
    try:
        status, detail = look()
    except UserError as error:
        status, detail = "missing" if isinstance(error, NotFoundError) else "broken", str(error)
    remedy = REMEDIES.get(item, f"remove what is wrong, and run {FETCH}" if status == "broken" else FETCH)
    return Finding(item, status, detail, "" if status == "ok" else remedy)


def _load_buildings(root: Path, buildings: dict[str, Building]) -> Assessment:
    problems = []
    for id, source in building_sources(root).items():
        try:
            buildings[id] = source.load()
        except UserError as error:
            problems.append(str(error))
    if problems:
        return "broken", f"{len(problems)} cannot be read: {problems[0]}"
    viewpoints = sum(len(building.positions) for building in buildings.values())
    return ("ok", f"{len(buildings)}, with {viewpoints:,} viewpoints") if buildings else ("missing", "none")


def _episodes(root: Path, dataset: DatasetName, files: list[Path], buildings: dict[str, Building]) -> Assessment:
    episodes = read_split(dataset, files, root).values()
    for episode in episodes:
        if building := buildings.get(episode.building):
            try:
                check_episode(building, episode)
            except UserError as error:
                return "broken", f"{files[0].name}: {error}"
    scored = sum(episode.scored for episode in episodes)
    detail = f"{scored:,} episodes in {files[0].name}"
    if unscored := len(episodes) - scored:
        detail += f", and {unscored:,} more that are not scored"
    if absent := {episode.building for episode in episodes} - buildings.keys():
        return "partial", f"{detail}, but {len(absent)} of their buildings are missing, such as {min(absent)}"
    return "ok", detail


def _sub_instructions(file: Path) -> Assessment:
    return "ok", f"{len(read_sub_instructions(file)):,} instructions are aligned with their paths"


def _room_labels(file: Path) -> Assessment:
    return "ok", f"of {len(read_json(file, dict[str, dict[str, str]]))} buildings"


def _coverage(buildings: dict[str, Building], lacks: Callable[[Building], list[str]]) -> Assessment:
    total = sum(len(building.positions) for building in buildings.values())
    gaps = [(id, viewpoint) for id, building in buildings.items() for viewpoint in lacks(building)]
    if len(gaps) == total:
        return "missing", "of no viewpoint"
    if gaps:
        return "partial", f"of {total - len(gaps):,} of {total:,} viewpoints: not of {gaps[0][1]} in {gaps[0][0]}"
    return "ok", f"of all {total:,} viewpoints"


def _without_panoramas(building: Building) -> list[str]:
    panoramas = building.store.panoramas
    return [viewpoint for viewpoint in building.positions if not panoramas or not panoramas.has(viewpoint)]


def _without_phrases(root: Path, building: Building) -> list[str]:
    present = [v for v in building.positions if phrases_file(root / "t2t_landmarks", building.id, v).is_file()]
    for viewpoint in present:
        building.store.phrases(viewpoint)
    return [viewpoint for viewpoint in building.positions if viewpoint not in present]


def _checksums(root: Path) -> Assessment:
    """A file that differs may only be spelt otherwise, so it does not count as broken."""
    present = [file for file in public_files() if file.sha256 and (root / file.path).is_file()]
    if other := [file.path for file in present if differs(file, root / file.path)]:
        return "partial", f"{len(other)} of {len(present)} files differ from the public ones, such as {other[0]}"
    return ("ok", f"{len(present)} files are the public ones") if present else ("missing", "no public file")
