"""Times imports and perception, on small and large inputs:  python benchmarks/imports.py [TOUR]"""

import json
import math
import random
import sys
from functools import partial
from itertools import count, product
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from evolvenav_world.importers import import_building
from evolvenav_world.views.features import SIGLIP
from evolvenav_world.views.projections import cube_to_panorama
from evolvenav_world.world import World
from harness import report, report_command


def grid_tour(folder: Path, side: int, photo: Image.Image) -> Path:
    """A Pannellum tour of side × side scenes, each with a north of its own and bearings that are 3° off."""
    rng, scenes = random.Random(0), {}
    for x, y in product(range(side), range(side)):
        north, ways = rng.uniform(0, 360), [(0, 1), (1, 0), (0, -1), (-1, 0)]
        spots = [
            {"sceneId": f"{x + dx}_{y + dy}", "yaw": math.degrees(math.atan2(dx, dy)) - north + rng.gauss(0, 3)}
            for dx, dy in ways
            if 0 <= x + dx < side and 0 <= y + dy < side
        ]
        scenes[f"{x}_{y}"] = {"panorama": "photo.jpg", "hotSpots": spots}
    folder.mkdir()
    photo.save(folder / "photo.jpg")
    (folder / "tour.json").write_text(json.dumps({"scenes": scenes}))
    return folder


def main(scratch: Path) -> None:
    alder, numbers = World().building("alder"), count()
    photo = Image.open(alder.panorama(alder.start()[0])).convert("RGB")
    tours = {
        "25 photos of 8192×4096": grid_tour(scratch / "sharp", 5, photo.resize((8192, 4096))),
        "1,936 photos of 128×64": grid_tour(scratch / "many", 44, photo.resize((128, 64))),
    } | {Path(tour).name: Path(tour) for tour in sys.argv[1:]}
    for name, tour in tours.items():
        report(f"convert {name}", lambda tour=tour: import_building(tour, f"b{next(numbers)}", scratch), 1)
    report("a skybox to a panorama", partial(cube_to_panorama, 6 * [photo.resize((512, 512))]), 5)
    for side in (2, 6):
        (root := scratch / f"root{side}").mkdir()
        run, tour = partial(report_command, root), grid_tour(scratch / f"tour{side}", side, photo)
        run(f"import, {side**2} panoramas with their words", "import", tour, "--name=tour", "--data", root)
        run(f"data features, {side**2} panoramas", "data", "features", "--encoder", SIGLIP, "--data", root)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
