"""Renders a generated house as a building: its layout, credits and panoramas."""

from io import BytesIO
from pathlib import Path

from PIL import Image
from rich.console import Console
from rich.progress import track

from evolvenav_world.errors import UserError
from evolvenav_world.houses.house import House
from evolvenav_world.houses.render.files import write_whole
from evolvenav_world.houses.render.library import credits_page
from evolvenav_world.houses.render.requirements import check_requirements
from evolvenav_world.layout import Layout

JPEG_QUALITY = 86


def render_house(house: House, folder: Path, name: str, width: int = 2048, samples: int = 8) -> None:
    """Writes `building.json`, `CREDITS.md` and `panoramas/`. Panoramas that are there already are kept."""
    if width < 16 or width % 2 or samples < 1:
        raise UserError(f"width must be even and at least 16, and samples at least 1; got {width} and {samples}")
    check_requirements()
    from evolvenav_world.houses.render.camera import Camera  # loads Mitsuba, which the check has just made safe
    from evolvenav_world.houses.render.stage import build_stage

    layout, layout_path = house.layout(name), folder / "building.json"
    if layout_path.exists() and not _same_house(layout_path, layout):
        raise UserError(f"{folder} holds another building: choose an empty folder")
    stage = build_stage(house)
    write_whole(layout_path, layout.model_dump_json().encode())
    write_whole(folder / "CREDITS.md", credits_page(name, house.seed, stage.sources).encode())
    paths = {folder / "panoramas" / f"{viewpoint.id}.jpg": viewpoint.position for viewpoint in house.viewpoints}
    if missing := [path for path in paths if not path.exists()]:
        camera = Camera(stage, width, samples)
        for path in track(missing, description=f"Rendering {len(missing)} panoramas", console=Console(stderr=True)):
            jpeg = BytesIO()
            Image.fromarray(camera.shoot(paths[path])).save(jpeg, "JPEG", quality=JPEG_QUALITY, optimize=True)
            write_whole(path, jpeg.getvalue())


def _same_house(path: Path, layout: Layout) -> bool:
    try:
        return Layout.model_validate_json(path.read_bytes()).model_copy(update={"name": layout.name}) == layout
    except ValueError:
        return False
