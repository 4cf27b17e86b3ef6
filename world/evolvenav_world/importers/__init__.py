"""Other people's tours and photos, turned into a building folder."""

import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from evolvenav_world.datasets.demo import DEMO_ROOT
from evolvenav_world.datasets.episodes import write_episodes
from evolvenav_world.env.building import Building
from evolvenav_world.errors import ConflictError, UserError
from evolvenav_world.files import scratch_folder, user_root, write_error, write_text
from evolvenav_world.importers.archive import unpacked
from evolvenav_world.importers.episodes import moved_to
from evolvenav_world.importers.formats import read_source
from evolvenav_world.importers.tour import Draft
from evolvenav_world.views.captions import write_captions
from evolvenav_world.views.embeddings import EMBEDDINGS_FILE, write_embeddings
from evolvenav_world.views.images import write_jpeg
from evolvenav_world.world import building_sources, check_positions

WORKERS = 4  # each may hold an 8K photo
SCRATCH_PREFIX = ".import-"


class Imported(NamedTuple):
    folder: Path
    warnings: list[str]  # one line each, about what was left out or assumed


def import_building(
    source: Path,
    id: str,
    root: Path | None,
    finish: Callable[[Building], None] | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> Imported:
    """Makes a folder under `root` or else the user's own. It appears whole, after `finish`, or not at all.

    `progress` is told how many panoramas are converted, and of how many.
    """
    folder = (root or user_root()) / "buildings" / id
    check_id(id, root)
    with _scratch(folder.parent) as scratch:
        staged = scratch / "buildings" / id
        with unpacked(source, scratch / "source") as place:
            draft, warnings = read_source(place)
            check_positions(draft.layout, source)
            _write(draft, id, staged, progress)
        if finish:
            finish(Building.from_folder(staged))
        check_id(id, root)
        staged.rename(folder)
    return Imported(folder, warnings)


def remove_building(folder: Path) -> None:
    """It goes at once, and never in part. Of a symbolic link, only the link goes."""
    try:
        with scratch_folder(folder.parent, SCRATCH_PREFIX) as scratch:
            folder.rename(scratch / "removed")
    except OSError as error:
        raise write_error(f"{folder} cannot be removed: {error.strerror}", error) from None


def check_id(id: str, root: Path | None) -> None:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,63}", id):
        raise UserError(f"the name {id!r} must be up to 64 letters, digits, - and _, and begin with a letter or digit")
    root = root or user_root()
    if id in building_sources(DEMO_ROOT):
        raise ConflictError(f"{id} is the name of a demo building: choose another")
    if id in building_sources(root) or (root / "buildings" / id).exists():
        raise ConflictError(f"there is a building {id} under {root} already: choose another name, or remove that one")


@contextmanager
def _scratch(buildings: Path) -> Iterator[Path]:
    """A folder on the same disk, so that one rename moves the building in. Folders made in vain are removed."""
    made = [folder for folder in (buildings, *buildings.parents) if not folder.exists()]
    try:
        buildings.mkdir(parents=True, exist_ok=True)
        with scratch_folder(buildings, SCRATCH_PREFIX) as scratch:
            yield scratch
    except OSError as error:
        raise write_error(f"the import into {buildings} failed: {error}", error) from None
    finally:
        with suppress(OSError):
            for folder in made:
                folder.rmdir()


def _write(draft: Draft, id: str, folder: Path, progress: Callable[[int, int], object]) -> None:
    layout = draft.layout.model_copy(update={"name": draft.layout.name or id})
    write_text(folder / "building.json", layout.model_dump_json(indent=1, exclude_unset=True) + "\n")
    if draft.captions:
        write_captions(folder / "captions.json", draft.captions)
    if draft.embeddings:
        write_embeddings(folder / EMBEDDINGS_FILE, draft.embeddings)
    for name, episodes in (draft.episode_files or {}).items():
        write_episodes(folder / name, moved_to(id, episodes))
    pool = ThreadPoolExecutor(WORKERS)
    try:
        jobs = pool.map(lambda v: write_jpeg(folder / "panoramas" / f"{v}.jpg", draft.pictures[v]()), draft.pictures)
        for done, _ in enumerate(jobs, 1):
            progress(done, len(draft.pictures))
    finally:
        pool.shutdown(cancel_futures=True)
