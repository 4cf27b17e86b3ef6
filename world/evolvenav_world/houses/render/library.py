"""The catalogues of Debian's `sweethome3d-furniture`: where each model is, who made it, and its licence."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zipfile import ZipFile

from evolvenav_world.errors import UserError

FOLDER = Path("/usr/share/sweethome3d/furniture")
CC_BY = "[CC BY 3.0](https://creativecommons.org/licenses/by/3.0/)"
LICENCES = {
    "BlendSwap-CC-0": "[CC0 1.0](https://creativecommons.org/publicdomain/zero/1.0/)",
    "BlendSwap-CC-BY": CC_BY,
    "KatorLegaz": "[CC BY 3.0 US](https://creativecommons.org/licenses/by/3.0/us/)",
    "Scopia": CC_BY,
}


class Entry(NamedTuple):
    name: str
    creator: str
    archive: Path
    member: str  # the OBJ file in the archive
    rotation: tuple[float, ...]  # 3×3 by rows; turns the model upright, y up and facing +z


def archives() -> list[Path]:
    return [path for path in sorted(FOLDER.glob("*.sh3f")) if path.stem in LICENCES]


def entry(source: str) -> Entry:
    if source not in _entries():
        raise UserError(f"the furniture package has no model {source!r}: sudo apt install sweethome3d-furniture")
    return _entries()[source]


@cache
def _entries() -> dict[str, Entry]:
    entries = {}
    for archive in archives():
        with ZipFile(archive) as zipped:
            text = zipped.read("PluginFurnitureCatalog.properties").decode("unicode_escape")
        models: dict[str, dict[str, str]] = defaultdict(dict)
        for key, number, value in re.findall(r"^(\w+)#(\d+)=([^\r\n]*)", text, re.MULTILINE):
            models[number][key] = value
        for model in models.values():
            rotation = tuple(map(float, model.get("modelRotation", "1 0 0 0 1 0 0 0 1").split()))
            entries[model["id"]] = Entry(model["name"], model["creator"], archive, model["model"][1:], rotation)
    return entries


def credits_page(name: str, seed: int, sources: set[str]) -> str:
    rows = [
        f"| {model.name} | `{source}` | {model.creator} | {LICENCES[model.archive.stem]} |\n"
        for model, source in sorted((entry(source), source) for source in sources)
    ]
    return (
        f"# Credits for {name}\n\n"
        f"The house is generated, from seed {seed}. Its furniture and trees are these models from the\n"
        "[Sweet Home 3D libraries](http://www.sweethome3d.com/importModels.jsp), as packaged in Debian's\n"
        "`sweethome3d-furniture`. Some are resized or recoloured. The generator draws everything else.\n\n"
        "| Model | Catalogue id | Creator | Licence |\n|---|---|---|---|\n" + "".join(rows)
    )
