"""What the titles of a table's columns mean."""

import math
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# Each column's names, in lower case and without spaces or units.
COLUMNS = {
    "photo": ("photo", "file", "filename", "image", "panorama", "pano", "path"),
    "id": ("id", "viewpoint", "scene"),
    "name": ("name", "title", "label"),
    "x": ("x",), "y": ("y",), "z": ("z",), "position": ("position",),
    "heading": ("heading", "north"),
    "links": ("links", "neighbors", "neighbours"),
    "from": ("from", "source"), "to": ("to", "target"),
    "yaw": ("yaw",), "bearing": ("bearing",),
    "distance": ("distance", "length"),
}  # fmt: skip

# These stand in only where the column is absent and, if it holds numbers, the cell is one.
STAND_INS = {
    "photo": ("imagepath", "imagename", "imagefile", "filepath", "photoname", "photofile", "picture", "img"),
    "name": ("room", "roomname"),
    "x": ("posx", "xpos", "positionx", "xposition", "easting"),
    "y": ("posy", "ypos", "positiony", "yposition", "northing"),
    "z": ("posz", "zpos", "positionz", "zposition", "altitude", "alt", "gpsaltitude"),
    "latitude": ("latitude", "lat", "gpslatitude"),
    "longitude": ("longitude", "lon", "lng", "long", "gpslongitude"),
    "heading": ("azimuth", "compass", "compassheading", "direction", "rotation", "northoffset", "gpsimgdirection"),
    "links": ("linksto", "linkedto", "connectsto", "adjacent"),
    "distance": ("dist",),
}

ANGLES, COORDINATES, LENGTHS = ("heading", "yaw", "bearing"), ("latitude", "longitude"), ("x", "y", "z", "distance")
LENGTH_UNITS = {"m": 1.0, "metres": 1.0, "meters": 1.0, "cm": 0.01, "mm": 0.001, "ft": 0.3048, "feet": 0.3048}
ANGLE_UNITS = dict.fromkeys(("deg", "degrees", "°"), math.radians(1)) | {"rad": 1.0, "radians": 1.0}
COLUMN_OF = {name: column for names_of in (COLUMNS, STAND_INS) for column, names in names_of.items() for name in names}


class Meaning(NamedTuple):
    column: str | None
    unit: str
    is_stand_in: bool


@lru_cache(1024)
def meaning_of(title: str) -> Meaning:
    """Of a title such as `Heading (rad)`, `x_cm` or `file_name`."""
    before, *bracketed = (re.findall(r"[^\W_]+|°", part) for part in re.split(r"[(\[]", title.lower(), maxsplit=1))
    if bracketed and bracketed[0]:
        unit = bracketed[0][-1]
    else:
        unit = before.pop() if len(before) > 1 and before[-1] in LENGTH_UNITS | ANGLE_UNITS else ""
    name = "".join(before)
    if bracketed and before and name not in COLUMN_OF:
        name = before[0]
    column = COLUMN_OF.get(name)
    return Meaning(column, unit, name not in COLUMNS.get(column or "", ()))


def units_in(cells: list[str]) -> list[str] | None:
    """A row such as `,cm,cm,(°)` below the header. None if the row is anything else."""
    units = [cell.lower().strip("()[]-–") for cell in cells]
    return units if any(units) and set(units) <= {"", *LENGTH_UNITS, *ANGLE_UNITS} else None


def is_header(titles: Iterable[str]) -> bool:
    columns = {meaning_of(title).column for title in titles} - {None}
    pairs = ({"from", "to"}, {"x", "y"}, set(COORDINATES))
    return any(pair <= columns for pair in pairs) or bool(columns & {"photo", "id", "name"} and len(columns) > 1)
