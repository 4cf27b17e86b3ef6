"""The furniture that houses are made of: `models.csv`, a selection from Debian's `sweethome3d-furniture`."""

import csv
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Model(NamedTuple):
    kind: str  # the role that it plays in a room; models of one kind stand in for each other
    word: str  # what a person would call it
    source: str  # its id in the Debian package, or empty if the renderer builds it
    width_m: float
    depth_m: float
    height_m: float


@cache
def models_of(kind: str) -> list[Model]:
    rows = csv.reader(files(__package__).joinpath("models.csv").read_text(encoding="utf-8").splitlines())
    return [Model(kind, word, source, *map(float, size)) for role, word, source, *size in rows if role == kind]
