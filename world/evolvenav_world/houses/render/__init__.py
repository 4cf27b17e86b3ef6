"""Renders a generated house as a building: its layout, credits and panoramas."""

from pathlib import Path

from PIL import Image

from evolvenav_world.env.layout import Layout
from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json, replacing, write_text
from evolvenav_world.houses.house import House
from evolvenav_world.houses.render.library import credits_page
from evolvenav_world.houses.render.requirements import check_requirements
from evolvenav_world.progress import progress_bar

JPEG_QUALITY = 86


def render_house(house: House, folder: Path, name: str, width: int = 2048, samples: int = 8) -> None:
    """Writes `building.json`, `CREDITS.md` and `panoramas/`. Panoramas that are there already are kept."""
    layout, layout_path = house.layout(name), folder / "building.json"
    if layout_path.exists() and read_json(layout_path, Layout) != layout:
        raise UserError(f"{folder} holds another building: choose another name")
    check_requirements()
    from evolvenav_world.houses.render.camera import Camera  # loads Mitsuba, which the check has just made safe
    from evolvenav_world.houses.render.stage import build_stage

    stage = build_stage(house)
    write_text(layout_path, layout.model_dump_json() + "\n")
    write_text(folder / "CREDITS.md", credits_page(name, house.seed, stage.sources))
    positions = {folder / "panoramas" / f"{viewpoint.id}.jpg": viewpoint.position for viewpoint in house.viewpoints}
    if missing := [path for path in positions if not path.exists()]:
        camera = Camera(stage, width, samples)
        with progress_bar() as progress:
            for path in progress.track(missing, description="rendering"):
                with replacing(path) as scratch:
                    image = Image.fromarray(camera.shoot(positions[path]))
                    image.save(scratch, "JPEG", quality=JPEG_QUALITY, optimize=True)
