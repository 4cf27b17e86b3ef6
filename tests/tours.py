"""Small tours in each format. A picture's colour is the direction that it looks in, so any slip in geometry shows."""

import json
import math

import numpy as np
from PIL import Image

from evolvenav_world.env.building import Building
from evolvenav_world.env.geometry import bearing, wrap
from evolvenav_world.importers import import_building
from evolvenav_world.importers.formats import read_source

PLACES = {"hall": (0, 0, 1.5), "kitchen": (0, 2.5, 1.5), "study": (2.5, 2.5, 1.5), "porch": (2.5, 0, 1.5)}
NORTHS_DEG = {"hall": 0, "kitchen": 70, "study": 200, "porch": 310}  # where each picture's centre faces
EDGES = [("hall", "kitchen"), ("kitchen", "study"), ("study", "porch"), ("porch", "hall")]
LINKS = EDGES + [edge[::-1] for edge in EDGES]


def yaw_rad(here, there):
    return wrap(bearing(PLACES[here], PLACES[there])[0] - math.radians(NORTHS_DEG[here]))


def painted(x, y, z):
    rays = np.stack(np.broadcast_arrays(x, y, z), -1)
    return Image.fromarray(((rays / np.linalg.norm(rays, axis=-1, keepdims=True) + 1) * 127.5).round().astype(np.uint8))


def sphere(width=128):
    across, down = np.meshgrid((np.arange(width) + 0.5) / width, (np.arange(width // 2) + 0.5) / (width // 2))
    heading, elevation = (across - 0.5) * math.tau, (0.5 - down) * math.pi
    return painted(np.sin(heading) * np.cos(elevation), np.cos(heading) * np.cos(elevation), np.sin(elevation))


def face(letter, side):
    """With x to the right, y ahead and z up. The ceiling's lower edge and the floor's upper edge touch the front."""
    u, v = np.meshgrid(*2 * [(np.arange(side) + 0.5) / side * 2 - 1])
    rays = {"f": (u, 1, -v), "r": (1, -u, -v), "b": (-u, -1, -v), "l": (-1, u, -v), "u": (u, v, 1), "d": (u, -v, -1)}
    return painted(*rays[letter])


def ray_at(image, heading_rad, elevation_rad=0.0):
    column, row = (heading_rad / math.tau + 0.5) % 1 * image.width, (0.5 - elevation_rad / math.pi) * image.height
    return np.array(image.getpixel((int(column), int(row)))) / 127.5 - 1


def save(image, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    image.save(path, quality=95)


def save_tiles(side, tile, path_of):
    for letter in "frblud":
        whole = face(letter, side)
        for top in range(0, side, tile):
            for left in range(0, side, tile):
                box = (left, top, min(left + tile, side), min(top + tile, side))
                save(whole.crop(box), path_of(letter, top // tile, left // tile))


def marzipano(folder, links=LINKS):
    levels = [{"tileSize": 16, "size": 16, "fallbackOnly": True}] + [{"tileSize": 32, "size": n} for n in (32, 64)]
    scenes = []
    for id in PLACES:
        spots = [{"yaw": yaw_rad(a, b), "pitch": 0.5, "target": b} for a, b in links if a == id]
        scenes.append({"id": id, "name": id.title(), "levels": levels, "linkHotspots": spots})
        for level in (1, 2):
            tiles = folder / "tiles" / id / str(level)
            save_tiles(32 * level, 32, lambda f, y, x, tiles=tiles: tiles / f / str(y) / f"{x}.jpg")
    (folder / "data.js").write_text(f"var APP_DATA = {json.dumps({'scenes': scenes, 'name': 'Flat'}, indent=2)};\n")
    return folder


def pannellum(folder):
    """Writes a picture of each kind, and returns the configuration."""
    save(sphere(), folder / "images" / "the hall.jpg")
    save(sphere(180).crop((0, 5, 180, 75)), folder / "images" / "porch.png")
    for letter in "frblud":
        save(face(letter, 32), folder / "images" / f"{letter}.jpg")
    save_tiles(48, 32, lambda f, y, x: folder / "images" / "study" / "2" / f"{f}{y}_{x}.jpg")
    tiles = {"basePath": "study", "path": "/%l/%s%y_%x", "extension": "jpg"}
    scenes = {
        "hall": {"panorama": "the%20hall.jpg"},
        "kitchen": {"type": "cubemap", "cubeMap": [f"{letter}.jpg" for letter in "frblud"]},
        "study": {"type": "multires", "multiRes": tiles | {"tileResolution": 32, "maxLevel": 3, "cubeResolution": 96}},
        "porch": {"panorama": "/images/porch.png", "vaov": 140, "vOffset": 10},
    }
    for id, scene in scenes.items():
        spots = [{"type": "scene", "yaw": math.degrees(yaw_rad(a, b)), "sceneId": b} for a, b in LINKS if a == id]
        scene |= {"title": id.title(), "hotSpots": [*spots, {"type": "info", "yaw": 3, "text": "A note"}]}
    return {"default": {"firstScene": "study", "basePath": "images/"}, "scenes": scenes}


def photos(folder, **tables):
    for id in PLACES:
        save(sphere(), folder / f"{id}.jpg")
    for name, text in tables.items():
        (folder / name.replace("_", ".")).write_text(text, newline="")
    return folder


def imported(source, root, id="flat"):
    return Building.from_folder(import_building(source, id, root).folder)


def drafted(source):
    """The layout and the warnings, with no picture converted."""
    draft, warnings = read_source(source)
    return draft.layout, warnings


def assert_links_lie_on_their_doors(building, links=LINKS):
    for here, there in links:
        image, heading_rad, yaw = (
            Image.open(building.panorama(here)),
            building.links[here][there].heading_rad,
            yaw_rad(here, there),
        )
        for up in (-0.95, 0, 1.2):
            expected = (math.sin(yaw) * math.cos(up), math.cos(yaw) * math.cos(up), math.sin(up))
            np.testing.assert_allclose(ray_at(image, heading_rad, up), expected, atol=0.08)


def assert_has_the_flats_shape(building):
    for here, there in LINKS:
        straight_rad = bearing(building.positions[here], building.positions[there])[0]
        assert abs(wrap(building.links[here][there].heading_rad - straight_rad)) < 0.02
    for here, there in [*EDGES, ("hall", "study")]:
        solved_m = math.dist(building.positions[here], building.positions[there])
        assert math.isclose(solved_m, math.dist(PLACES[here], PLACES[there]), abs_tol=0.05)
