"""`evolvenav data features`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from evolvenav_world.building import Building
from evolvenav_world.captions import write_captions
from evolvenav_world.errors import NotFoundError
from evolvenav_world.progress import console
from evolvenav_world.world import building_folders

Root = Annotated[Path, Option("--data", metavar="DIR", help="The data root, whose buildings/ is written to.")]


def features(data: Root) -> None:
    """Read words from the panoramas of each building that has no captions.json yet."""
    folders = building_folders(data)
    if not folders:
        raise NotFoundError(f"there is no building in {data / 'buildings'}")
    waiting = {folder: Building.from_folder(folder) for folder in folders if not (folder / "captions.json").exists()}
    if not waiting:
        console.print("Every building has its captions already.")
        return
    from evolvenav_model.tagger import Tagger

    tagger = Tagger()
    for folder, building in waiting.items():
        write_captions(folder / "captions.json", tagger.tag(building))
