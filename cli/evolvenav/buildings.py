"""`evolvenav houses` and `evolvenav data features`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from evolvenav_world.building import Building
from evolvenav_world.captions import write_captions
from evolvenav_world.episodes import write_episodes
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.progress import console
from evolvenav_world.world import building_folders

Root = Annotated[Path, Option("--data", metavar="DIR", help="The data root, whose buildings/ is written to.")]


def houses(
    data: Root,
    name: Annotated[str, Option(metavar="ID", help="The new building's id.")],
    seed: int = 0,
    storeys: Annotated[int, Option(min=1, max=2)] = 1,
    width: Annotated[int, Option(min=64, max=8192, help="Of a panorama, in pixels.")] = 2048,
    episodes: Annotated[int, Option(min=1, max=10_000)] = 100,
) -> None:
    """Generate a furnished house, render its panoramas and write episodes for it. The same command resumes."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
        raise UserError(f"the name {name!r} may hold only lower-case letters, digits, - and _")
    from evolvenav_world.houses import generate_house
    from evolvenav_world.houses.render import render_house
    from evolvenav_world.synthetic import demo_episodes

    house, folder = generate_house(seed, storeys), data / "buildings" / name
    render_house(house, folder, f"{name.title()} House", width)
    if not (folder / "episodes.json").exists():
        write_episodes(folder / "episodes.json", demo_episodes(house, name, episodes))
    print(folder)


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
