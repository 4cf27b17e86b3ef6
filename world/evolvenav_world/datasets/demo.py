"""Episodes in the project's own format, kept in their buildings' folders: the demo's, and a user's own."""

from pathlib import Path

from evolvenav_world.datasets.dataset import Dataset
from evolvenav_world.datasets.episodes import Episode, read_episodes
from evolvenav_world.files import user_root

DEMO_ROOT = Path(__file__).parent.parent / "demo"
HOUSE_SPLITS = {"val_unseen": "episodes.json", "free": "free.json"}
REQUEST_SPLITS = ("requests", "tuning", "follow_ups")  # a data root's files take the place of the demo's
OWN_SPLIT = "own"


class Demo(Dataset):
    name = "demo"
    usual_splits = (*HOUSE_SPLITS, *REQUEST_SPLITS, OWN_SPLIT)

    def read(self, file: Path, root: Path | None) -> list[Episode]:
        return read_episodes(file)

    def split_files(self, root: Path | None) -> dict[str, list[Path]]:
        """Of a user's building, `episodes.json` is in the split `own`, and `episodes_NAME.json` in the split NAME."""
        own_root = root or user_root()
        splits = {split: _in_houses(name, root) for split, name in HOUSE_SPLITS.items()}
        for split in REQUEST_SPLITS:
            name = f"{split}.json"
            splits[split] = (_in_buildings(root, name) if root else []) or _in_houses(name, root)
        own = {OWN_SPLIT: _in_buildings(own_root, "episodes.json")}
        for file in _in_buildings(own_root, "episodes_?*.json"):
            own.setdefault(file.stem.removeprefix("episodes_"), []).append(file)
        return {split: files for split, files in (splits | own).items() if files}


def _in_buildings(root: Path, name: str) -> list[Path]:
    return sorted(root.glob(f"buildings/*/{name}"))


def _in_houses(name: str, root: Path | None) -> list[Path]:
    """A user's building hides the demo's house of the same id, and its episodes."""
    own = [file for each in (root, user_root()) if each for file in _in_buildings(each, "building.json")]
    hidden = {file.parent.name for file in own}
    return [file for file in _in_buildings(DEMO_ROOT, name) if file.parent.name not in hidden]
