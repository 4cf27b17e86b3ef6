"""`evolvenav import` and `evolvenav data features`."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Annotated

from rich.progress import Progress
from typer import Argument, Option

from evolvenav.options import Checkpoint, Data
from evolvenav.signals import unwinding_on_sigterm
from evolvenav_world.datasets.demo import DEMO_ROOT
from evolvenav_world.env.building import Building
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import user_root
from evolvenav_world.progress import console, progress_bar
from evolvenav_world.views.features import ENCODER_WIDTHS, write_features
from evolvenav_world.views.store import WORDS
from evolvenav_world.world import World, building_sources

Buildings = Annotated[
    list[str] | None,
    Option("--building", metavar="ID", help="May be repeated. By default, all of the data root that have panoramas."),
]


@unwinding_on_sigterm()
def import_tour(
    source: Annotated[Path, Argument(help="A Marzipano export, a Pannellum tour, or photos with a table. Or a zip.")],
    name: Annotated[str, Option(metavar="ID", help="The new building's id.")],
    data: Annotated[Path | None, Option(metavar="DIR", help="The data root to write to. By default, your own.")] = None,
    checkpoint: Checkpoint = None,
) -> None:
    """Turn a tour into a building, and compute what the agent sees in it."""
    from evolvenav_world.importers import import_building

    perception = _perception_of(checkpoint)

    def finish(building: Building) -> None:
        report = _task(bar, "looking")  # before torch is imported, which takes a while
        from evolvenav_model.perception.precompute import perceive

        perceive(building, perception, report)

    with progress_bar() as bar:
        folder, warnings = import_building(source, name, data, finish, _task(bar, "converting"))
    for warning in warnings:
        logging.warning(warning)
    print(folder)


@unwinding_on_sigterm()
def features(
    data: Data = None,
    building: Buildings = None,
    checkpoint: Checkpoint = None,
    encoder: Annotated[str | None, Option(metavar="NAME", help=" or ".join(ENCODER_WIDTHS))] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Also write image features as NaviLLM's HDF5.")] = None,
) -> None:
    """Compute from panoramas what an agent sees: words, or image features. The same command resumes."""
    if checkpoint and encoder:
        raise UserError("a checkpoint names its own encoder: give --checkpoint or --encoder, and not both")
    perception = encoder or _perception_of(checkpoint)
    if out and perception == WORDS:
        raise UserError("--out writes image features, so it needs an --encoder, or a --checkpoint that sees them")
    if out and out.exists():
        raise UserError(f"{out} exists already: remove it, or choose another file")
    buildings = chosen_buildings(data, building)
    if blind := [b for b in buildings if not b.has_panoramas and b.unperceived(perception)]:
        problem = f"{len(blind)} of {len(buildings)} buildings have no panoramas to read, such as {blind[0].id}"
        if building or blind == buildings:
            raise NotFoundError(problem)
        logging.warning(problem)
    buildings = [b for b in buildings if b not in blind]
    _perceive_all(buildings, perception)
    if out:
        write_features(out, perception, ((b.id, v, b.features(perception, v)) for b in buildings for v in b.positions))


def chosen_buildings(data: Path | None, ids: list[str] | None) -> list[Building]:
    """Those named, or else the data root's. Without one, the demo's and the user's own."""
    world = World(data)
    every = building_sources(data) if data else building_sources(DEMO_ROOT) | building_sources(user_root())
    return [world.building(id) for id in dict.fromkeys(ids or every)]


def _perceive_all(buildings: list[Building], perception: str) -> None:
    from evolvenav_model.perception.precompute import load_perceiver, perceive, waiting_for

    waiting = sum(len(waiting_for(building, perception)) for building in buildings)
    load = cache(load_perceiver)
    with progress_bar() as bar:
        task = bar.add_task("", total=waiting, visible=waiting > 0)
        for building in buildings:
            bar.update(task, description=building.id)
            perceive(building, perception, lambda done, total: bar.advance(task, min(done, 1)), load)
    if not waiting:
        console.print("Every panorama has been read already.")


def _perception_of(checkpoint: str | None) -> str:
    if checkpoint is None:
        return WORDS
    from evolvenav_model.checkpoints.checkpoint import read_manifest

    return read_manifest(checkpoint).agent.perception


def _task(bar: Progress, description: str) -> Callable[[int, int], None]:
    task = bar.add_task(description, total=None)
    return lambda done, total: bar.update(task, completed=done, total=total)
