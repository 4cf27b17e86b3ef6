"""`evolvenav houses`."""

import re
from pathlib import Path
from typing import Annotated

from typer import Option

from evolvenav_world.datasets.episodes import write_episodes
from evolvenav_world.errors import UserError


def houses(
    data: Annotated[Path, Option(metavar="DIR", help="The data root, whose buildings/ is written to.")],
    name: Annotated[str, Option(metavar="ID", help="The new building's id.")],
    seed: int = 0,
    storeys: Annotated[int, Option(min=1, max=2)] = 1,
    width: Annotated[int, Option(min=64, max=8192, help="Of a panorama, in pixels.")] = 2048,
    episodes: Annotated[int, Option(min=1, max=10_000)] = 100,
) -> None:
    """Generate a furnished house, render its panoramas and write episodes for it. The same command resumes."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", name):
        raise UserError(f"the name {name!r} may hold only lower-case letters, digits, - and _")
    from evolvenav_world.datasets.synthetic import demo_episodes
    from evolvenav_world.houses import generate_house
    from evolvenav_world.houses.render import render_house

    house, folder = generate_house(seed, storeys), data / "buildings" / name
    render_house(house, folder, f"{name.title()} House", width)
    if not (folder / "episodes.json").exists():
        write_episodes(folder / "episodes.json", demo_episodes(house, name, episodes))
    print(folder)
