"""What a dataset is: its files, how to read them, its step limit, its metrics and its leaderboard's rows."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from evolvenav_world.datasets.episodes import DEFAULT_MAX_STEPS, Episode
from evolvenav_world.env.building import Building
from evolvenav_world.evaluation.metrics import SUCCESS_RADIUS_M, Scores, score_path


class PublicFile(NamedTuple):
    """A file that anyone may download."""

    path: str  # in a data root
    url: str
    sha256: str | None = None  # of the file as it is kept
    convert: Callable[[Path], str] | None = None  # from what the address serves to the text that is kept


class Dataset(ABC):
    name: str
    max_steps: int = DEFAULT_MAX_STEPS
    success_radius_m: float = SUCCESS_RADIUS_M
    metrics: tuple[str, ...] = ("sr", "spl")  # those that papers report
    main_metric: str = "spl"  # picks the best checkpoint
    usual_splits: tuple[str, ...] = ("val_unseen", "val_seen", "train", "test")
    folders: tuple[str, ...] = ()  # of a data root, where its files may lie. The first is preferred
    file_names: tuple[str, ...] = ()  # with "{split}" in each. The first is preferred
    split_pattern: str = r".+"
    downloads: tuple[PublicFile, ...] = ()  # for `data fetch`
    credit: str = ""  # whom to cite

    @abstractmethod
    def read(self, file: Path, root: Path | None) -> list[Episode]:
        """`root` is the data root, for a dataset that needs a second file."""

    def split_files(self, root: Path | None) -> dict[str, list[Path]]:
        """The files of each split that is there, and where those of the usual splits are expected."""
        if root is None:
            return {}
        found: dict[str, list[Path]] = {}
        for folder in self.folders:
            for split, file in self._splits_in(root / folder):
                found.setdefault(split, [file])
        return {split: [root / self.expected_file(split)] for split in self.usual_splits} | found

    def _splits_in(self, folder: Path) -> list[tuple[str, Path]]:
        """Of the names that fit a file, the one that leaves the shortest split counts: `_enc` is no part of a split."""
        patterns = [re.escape(name).replace(r"\{split\}", f"({self.split_pattern})") for name in self.file_names]
        ranked = []
        for file in filter(Path.is_file, folder.glob("[!.]*")):
            matches = [re.fullmatch(pattern, file.name) for pattern in patterns]
            if fits := [(len(match[1]), rank, match[1]) for rank, match in enumerate(matches) if match]:
                _, rank, split = min(fits)
                ranked.append((rank, split, file))
        return [(split, file) for _, split, file in sorted(ranked)]

    def expected_file(self, split: str) -> Path:
        return Path(self.folders[0], self.file_names[0].format(split=split))

    def destinations(self, building: Building, episode: Episode) -> tuple[str, ...]:
        """The goals that success is measured to."""
        return episode.goals

    def score(self, building: Building, episode: Episode, path: Sequence[str]) -> Scores:
        """The metrics of one walk, for an episode that has goals."""
        return score_path(building, episode, path, self.success_radius_m)

    def submission_row(self, episode: Episode, trajectory: list[tuple[str, float, float]]) -> dict[str, Any]:
        return {"instr_id": episode.id, "trajectory": trajectory}
