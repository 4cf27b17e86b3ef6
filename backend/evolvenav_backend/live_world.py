"""The world of a server, whose files may change while it runs."""

from collections.abc import Iterable
from pathlib import Path

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.registry import DatasetName
from evolvenav_world.errors import ConflictError, UserError
from evolvenav_world.files import Stamp, stamp, user_root
from evolvenav_world.importers import remove_building
from evolvenav_world.world import BuildingSource, World


class LiveWorld(World):
    """Checks at each use whether a building or a split has been added, edited, replaced or removed."""

    def __init__(self, root: Path | None = None):
        self._own_folder = user_root() / "buildings"
        self._folders = [self._own_folder, *([root / "buildings", root / "connectivity"] if root else [])]
        self._digests: dict[BuildingSource, str] = {}
        self._split_stamps: dict[tuple[DatasetName, str], Stamp] = {}
        super().__init__(root)

    def refresh(self) -> None:
        folders_stamp = stamp(*self._folders)
        super().refresh()
        self._folders_stamp, current = folders_stamp, set(self._sources.values())
        for kept in (self._buildings, self._digests):
            for source in set(kept) - current:
                kept.pop(source, None)

    def source(self, id: str) -> BuildingSource:
        known = self._sources.get(id)
        if known is None or known != known.stamped() or self._folders_stamp != stamp(*self._folders):
            self.refresh()
        return super().source(id)

    def episodes(self, dataset: DatasetName, split: str) -> dict[str, Episode]:
        key = (dataset, split)
        if key not in self._files or self._folders_stamp != stamp(*self._folders):
            self.refresh()
        if (files := self._files.get(key)) and self._split_stamps.get(key) != (now := stamp(*files)):
            self._episodes.pop(key, None)
            self._split_stamps[key] = now
        return super().episodes(dataset, split)

    def digest(self, id: str) -> str:
        source = self.source(id)
        if (digest := self._digests.get(source)) is None:
            digest = self._digests[source] = source.digest()
        return digest

    def has_version(self, id: str, digest: str | None) -> bool:
        try:
            return self.digest(id) == digest
        except UserError:
            return False

    def current_versions(self, versions: Iterable[tuple[str, str | None]]) -> frozenset[tuple[str, str | None]]:
        """Those pairs of an id and a digest that are still a building's."""
        return frozenset(version for version in versions if self.has_version(*version))

    def is_imported(self, id: str) -> bool:
        """Whether it lies in the user's own folder. A data root may be shared, so the server never changes one."""
        return self.source(id).file.parent.parent.resolve() == self._own_folder.resolve()

    def delete(self, id: str) -> None:
        if not self.is_imported(id):
            raise ConflictError(f"building {id} belongs to the demo or the data root: only an import can be deleted")
        remove_building(self.source(id).file.parent)
        self.refresh()
