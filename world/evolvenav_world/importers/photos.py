"""Equirectangular photos, with tables that give their positions, their links or both."""

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from evolvenav_world.env.layout import Position
from evolvenav_world.errors import UserError
from evolvenav_world.importers.album import Album
from evolvenav_world.importers.columns import ANGLES, COORDINATES, meaning_of
from evolvenav_world.importers.placing import CAMERA_HEIGHT_M
from evolvenav_world.importers.rows import Row, Table
from evolvenav_world.importers.source import Source, listing
from evolvenav_world.importers.tour import FORMATS, Hotspot, Scene, Tour, check_count

EARTH_RADIUS_M, EARTH_ECCENTRICITY_SQUARED = 6_378_137.0, 0.006_694_38  # WGS 84


def read_photos(tables: list[Table], album: Album, source: Source) -> Tour:
    """A row with `to` is a link, and any other is a photo. Several tables may describe one photo."""
    rows = [row for table in tables for row in table.rows if row.columns]
    links = [row for row in rows if _is_link(row)]
    described = [(album.add(row), row) for row in rows if not _is_link(row)]
    file = (described[0][1] if described else rows[0]).table.file
    origin = next((row for _, row in described if row.columns.keys() & COORDINATES), None)
    for id, row in described:
        _describe(album.scenes[id], row, origin)
    ways = [(album.id_of(row, row.text("from") or row.text("photo")), row) for row in links]
    ways += [(id, link) for id, row in described for link in _listed_links(row, album)]
    for id, row in ways:
        album.scenes[id].hotspots.append(_hotspot(album.id_of(row, row.text("to")), row, album.scenes[id]))
    check_count(file, len(album.scenes))
    _check_angles(file, [row for _, row in described + ways])
    _check_positions(file, album.scenes)
    _settle_headings(file, album.scenes, source)
    for table in tables:
        _report_columns(table, source)
    if unlisted := album.unlisted():
        source.warn(f"photos that no table names are left out: {listing(unlisted)}")
    return Tour(file, "", album.scenes)


def _is_link(row: Row) -> bool:
    """A table of photos may have a column `source` for something else."""
    return "to" in row.columns or ("from" in row.columns and "photo" not in row.columns)


def _describe(scene: Scene, row: Row, origin: Row | None) -> None:
    given: dict[str, Any] = {"position": _position(row, origin), "heading_rad": _one_angle(row)}
    for attribute, value in given.items():
        if (earlier := getattr(scene, attribute)) is None:
            setattr(scene, attribute, value)
        elif value is not None and not np.allclose(earlier, value, rtol=0, atol=1e-6):
            what = attribute.removesuffix("_rad")
            raise UserError(f"{row.place}: another table gives this photo another {what}: remove one of the two")
    if not scene.name or scene.name == row.text("name"):
        scene.name = row.text("name")
    elif "name" in row.columns:
        row.columns["name"].is_read = False


def _one_angle(row: Row) -> float | None:
    """Which way a photo's centre faces goes by several names. A stand-in for `heading` comes last."""
    columns = [column for column in ("heading", "bearing", "yaw") if column in row.columns]
    columns.sort(key=lambda column: meaning_of(row.columns[column].title).is_stand_in)
    return row.number(columns[0]) if columns else None


def _position(row: Row, origin: Row | None) -> Position | None:
    if "position" in row.columns and not row.columns.keys() & {"x", "y"}:
        row = _position_row(row)
    x, y = map(row.number, "xy")
    if x is None and y is None:
        if not origin or not row.columns.keys() & COORDINATES:
            return None
        x, y = _east_and_north_m(row, origin)
    if x is None or y is None:
        raise UserError(f"{row.place}: a position needs both x and y")
    z = row.number("z")
    return x, y, CAMERA_HEIGHT_M if z is None else z


def _position_row(row: Row) -> Row:
    """A `position` is an object, a list, or two or three numbers in one cell."""
    given, unit = row.columns["position"].value, meaning_of(row.columns["position"].title).unit
    if isinstance(given, str):
        given = re.split(r"\s*;\s*|,?\s+" if re.search(r"[;\s]", given.strip()) else ",", given.strip("()[] "))
    if isinstance(given, list) and len(given) in (2, 3) and all(re.search(r"\d", str(part)) for part in given):
        given = {f"{axis} ({unit})": part for axis, part in zip("xyz", given, strict=False)}
    if not isinstance(given, dict):
        return row
    row.value("position")
    return row.inner(given.items())


def _east_and_north_m(row: Row, origin: Row) -> tuple[float, float]:
    """From the first photo, on the plane that touches the Earth there."""
    (latitude_rad, longitude_rad), (origin_latitude_rad, origin_longitude_rad) = map(_coordinates_rad, (row, origin))
    squeeze = 1 - EARTH_ECCENTRICITY_SQUARED * math.sin(origin_latitude_rad) ** 2
    parallel_radius_m = EARTH_RADIUS_M / math.sqrt(squeeze) * math.cos(origin_latitude_rad)
    meridian_radius_m = EARTH_RADIUS_M * (1 - EARTH_ECCENTRICITY_SQUARED) / squeeze**1.5
    east_m = math.remainder(longitude_rad - origin_longitude_rad, math.tau) * parallel_radius_m
    return round(east_m, 3), round((latitude_rad - origin_latitude_rad) * meridian_radius_m, 3)


def _coordinates_rad(row: Row) -> tuple[float, float]:
    latitude_rad, longitude_rad = map(row.number, COORDINATES)
    if latitude_rad is None or longitude_rad is None or abs(latitude_rad) > math.pi / 2:
        raise UserError(f"{row.place}: a position needs a latitude within ±90° and a longitude")
    return latitude_rad, longitude_rad


def _listed_links(row: Row, album: Album) -> list[Row]:
    """A photo's `links`: names in one cell, or in JSON a list of names or of link rows."""
    links = row.value("links")
    links = links if isinstance(links, list) else album.names_in(row.text("links"))
    rows = [row.inner(link.items() if isinstance(link, dict) else [("to", link)]) for link in links]
    if strange := next((link for link in rows if link.cells and "to" not in link.columns), None):
        keys = listing([cell.title for cell in strange.cells])
        raise UserError(f"{row.place}: a link has {keys} and no `to`, so this may be another viewer's tour. {FORMATS}")
    return [link for link in rows if link.cells]


def _hotspot(target: str, row: Row, scene: Scene) -> Hotspot:
    """A `yaw` is from the photo's centre. So is a `bearing` or `heading`, unless the photo has a heading of its own."""
    yaw_rad, distance_m = row.number("yaw"), row.number("distance")
    if yaw_rad is None and (bearing_rad := _one_angle(row)) is not None:
        yaw_rad = bearing_rad - (scene.heading_rad or 0.0)
    if distance_m is not None and distance_m <= 0:
        raise UserError(f"{row.place}: the distance must be more than 0")
    return Hotspot(target, yaw_rad, distance_m)


def _check_angles(file: Path, rows: list[Row]) -> None:
    """Angles with no unit are degrees, unless all of them would be as likely in radians."""
    for column in ANGLES:
        read = [row for row in rows if column in row.columns and row.columns[column].is_read]
        degrees = [math.degrees(row.number(column) or 0) for row in read if not row.unit(column)]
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


def _settle_headings(file: Path, scenes: dict[str, Scene], source: Source) -> None:
    """A photo's own compass counts last, since a table's +y need not be north."""
    by_compass: list[str] = []
    unturned: list[str] = []
    has_headings = any(scene.heading_rad is not None for scene in scenes.values())
    for id, scene in scenes.items():
        has_yaws = any(spot.yaw_rad is not None for spot in scene.hotspots)
        if scene.position and scene.heading_rad is None and not has_yaws:
            scene.heading_rad = scene.heading_hint_rad
            (unturned if scene.heading_rad is None else by_compass).append(repr(id))
        elif has_headings:
            scene.heading_hint_rad = None
    if by_compass:
        source.warn(f"{file.name} gives no heading for {listing(by_compass)}: XMP's is used, with +y as north")
    if unturned:
        source.warn(f"{file.name} gives no heading for {listing(unturned)}: each is taken to face +y")


def _report_columns(table: Table, source: Source) -> None:
    for title in table.titles(is_read=True):
        column, _, is_stand_in = meaning_of(title)
        if is_stand_in and column == "heading":
            source.warn(f"{table.name}: the column {title!r} is read as the heading, which grows clockwise")
    if unused := table.titles(is_read=False):
        source.warn(f"{table.name}: these columns are not used: {listing([repr(title) for title in unused])}")
