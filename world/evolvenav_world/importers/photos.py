"""Equirectangular photos, with tables that give their positions, their links or both."""

import math
from pathlib import Path

import numpy as np

from evolvenav_world.env.layout import Position
from evolvenav_world.errors import UserError
from evolvenav_world.importers.album import Album
from evolvenav_world.importers.placing import CAMERA_HEIGHT_M
from evolvenav_world.importers.tables import ANGLES, Row, make_row
from evolvenav_world.importers.tour import Hotspot, Scene, Tour, check_count


def read_photos(file: Path, rows: list[Row], top: Path) -> Tour:
    """`rows` are those of all tables beside `file`. A row with `from` or `to` is a link, and any other is a photo."""
    album = Album(file.parent, top)
    links = [row for row in rows if row.cells.keys() & {"from", "to"}]
    listed = {album.add(row): row for row in rows if not row.cells.keys() & {"from", "to"}}
    for id, row in listed.items():
        scene = album.scenes[id]
        scene.name, scene.position = row.text("name"), _position(row)
        scene.heading_rad = _one_angle(row)
        links += _listed_links(row, album)
    for row in links:
        here = album.id_of(row, row.text("from"))
        album.scenes[here].hotspots.append(_hotspot(album.id_of(row, row.text("to")), row, album.scenes[here]))
    check_count(file, len(album.scenes))
    _check_angles(file, [*listed.values(), *links])
    _check_positions(file, album.scenes)
    return Tour(file, "", album.scenes)


def _check_angles(file: Path, rows: list[Row]) -> None:
    """Angles with no unit are degrees, unless all of them would be as likely in radians."""
    for column in ANGLES:
        degrees = [math.degrees(row.number(column) or 0) for row in rows if row.is_bare(column)]
        if len(degrees) > 1 and 1.5 < max(map(abs, degrees)) < 6.3 and any(round(d, 6) % 1 for d in degrees):
            raise UserError(f"{file} has a {column} that may be in radians: call it {column}_rad or {column}_deg")


def _check_positions(file: Path, scenes: dict[str, Scene]) -> None:
    positions = [scene.position for scene in scenes.values() if scene.position]
    if not positions:
        return
    if unplaced := [id for id, scene in scenes.items() if not scene.position]:
        raise UserError(f"{file} gives no position for {unplaced[0]!r}: give one for every photo, or for none")
    _, y_range_m, z_range_m = np.ptp(positions, axis=0)
    if len(positions) > 2 and y_range_m < 0.3 and z_range_m > 2:
        raise UserError(f"{file} seems to give heights as y, and z must be up: swap the two")


def _one_angle(row: Row) -> float | None:
    """Which way a photo's centre faces goes by several names."""
    return next((row.number(column) for column in ("heading", "bearing", "yaw") if column in row.cells), None)


def _position(row: Row) -> Position | None:
    if isinstance(given := row.cells.get("position"), list | dict):
        row = make_row(row.place, given.items() if isinstance(given, dict) else zip("xyz", given, strict=False))
    x, y, z = map(row.number, "xyz")
    if x is None and y is None:
        return None
    if x is None or y is None:
        raise UserError(f"{row.place}: a position needs both x and y")
    return x, y, CAMERA_HEIGHT_M if z is None else z


def _listed_links(row: Row, album: Album) -> list[Row]:
    """A photo's `links`: names in one cell, or in JSON a list of names or of link rows."""
    links = row.cells.get("links", [])
    links = links if isinstance(links, list) else album.names_in(str(links))
    origin = {"from": row.text("photo") or row.text("id") or row.text("name")}
    cells = (origin | (link if isinstance(link, dict) else {"to": link}) for link in links)
    return [make_row(row.place, link.items()) for link in cells]


def _hotspot(target: str, row: Row, scene: Scene) -> Hotspot:
    """A `yaw` is from the photo's centre. So is a `bearing` or `heading`, unless the photo has a heading of its own."""
    yaw_rad, distance_m = row.number("yaw"), row.number("distance")
    if yaw_rad is None and (bearing_rad := _one_angle(row)) is not None:
        yaw_rad = bearing_rad - (scene.heading_rad or 0.0)
    if distance_m is not None and distance_m <= 0:
        raise UserError(f"{row.place}: the distance must be more than 0")
    return Hotspot(target, yaw_rad, distance_m)
