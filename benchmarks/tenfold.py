"""Inputs at a multiple of their usual size."""

import json
import math
from collections.abc import Iterable
from itertools import cycle, islice, product
from pathlib import Path
from typing import Any

from evolvenav_backend.db.database import open_database
from evolvenav_backend.db.runs import Addition, RunStore
from evolvenav_backend.db.tables import RunRow
from evolvenav_backend.live_world import LiveWorld
from evolvenav_backend.schemas.steps import StepAnswer
from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.datasets.matterport import SUFFIX
from evolvenav_world.files import write_text
from evolvenav_world.views.captions import write_captions
from evolvenav_world.world import World

ID_STEP = 100_000  # above any path's or dialog's own


def write_root(root: Path, source: Path, factor: int) -> None:
    """Each scan and each episode of a data root, so many times under other names."""
    for folder, suffix in (("connectivity", SUFFIX), ("captions", ".json")):
        (root / folder).mkdir(parents=True)
        for file, copy in product((source / folder).glob(f"*{suffix}"), range(factor)):
            (root / folder / f"{copy}{file.name}").symlink_to(file.resolve())
    for pattern, key in (("R2R/R2R_*.json", "path_id"), ("CVDN/*.json", "inst_idx")):
        for file in source.glob(pattern):
            rows = product(range(factor), json.loads(file.read_text()))
            copies = [row | {"scan": f"{copy}{row['scan']}", key: copy * ID_STEP + row[key]} for copy, row in rows]
            write_text(root / file.relative_to(source), json.dumps(copies))


def write_grid(folder: Path, columns: int, rows: int) -> None:
    """A building with a viewpoint every 2 m."""
    alder, cells = World().building("alder"), {(x, y): f"p{x}-{y}" for x in range(columns) for y in range(rows)}
    viewpoints = [
        {"id": id, "position": (2 * x, 2 * y, 1.5)}
        | {"neighbors": [cells[cell] for cell in ((x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)) if cell in cells]}
        for (x, y), id in cells.items()
    ]
    write_text(folder / "building.json", json.dumps({"name": "Grid", "viewpoints": viewpoints}))
    write_captions(folder / "captions.json", dict(zip(cells.values(), cycle(map(alder.captions, alder.positions)))))


def store_copies(database: str, root: Path, run: dict[str, Any], episodes: Iterable[Episode], steps: int) -> None:
    """Of one run, under each episode's id in turn."""
    store, answers = RunStore(open_database(database)), [StepAnswer(**answer) for answer in run["steps"]]
    fields = {key: run[key] for key in ("instruction", "start", "dataset", "split", "checkpoint", "checkpoint_digest")}
    world, additions = LiveWorld(root), []
    for episode in islice(cycle(episodes), math.ceil(steps / len(answers))):
        place = {"episode": episode.id, "building": episode.building, "building_digest": world.digest(episode.building)}
        additions.append(
            Addition(RunRow(**fields, **place, heading_rad=0, max_steps=30), answers, None, None, (), False)
        )
    store.add(additions)
