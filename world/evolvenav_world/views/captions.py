"""Words about a panorama: one caption for each of 8 headings and 3 elevations."""

import json
import math
import re
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from evolvenav_world.files import read_json, write_text

SLOT_COUNT = 8
SLOT_STEP_RAD = math.tau / SLOT_COUNT
SLOT_FORM = re.compile(r"down: ?(.*)\nmiddle: ?(.*)\ntop: ?(.*)")


class Slot(NamedTuple):
    """What is seen around one heading. Slot i is centred on 45° · i."""

    down: str
    middle: str
    top: str


Captions = dict[str, tuple[Slot, ...]]  # by viewpoint


def _parse(texts: list[str]) -> tuple[Slot, ...]:
    matches = [SLOT_FORM.fullmatch(text.strip()) for text in texts]
    if not all(matches):
        raise ValueError("each caption needs three lines, which begin 'down:', 'middle:' and 'top:'")
    return tuple(Slot(*match.groups()) for match in matches if match)


_Stored = Annotated[list[str], Field(min_length=SLOT_COUNT, max_length=SLOT_COUNT), AfterValidator(_parse)]


def read_captions(path: Path) -> Captions:
    return read_json(path, dict[str, _Stored])  # type: ignore[arg-type]


def write_captions(path: Path, captions: Captions) -> None:
    stored = {
        viewpoint: [f"down: {slot.down}\nmiddle: {slot.middle}\ntop: {slot.top}" for slot in slots]
        for viewpoint, slots in captions.items()
    }
    write_text(path, json.dumps(stored, indent=1) + "\n")


def _view_weights(view: int) -> list[tuple[int, float]]:
    row, column = divmod(view, 12)
    before, past = divmod(column * SLOT_COUNT, 12)
    shares = [(before, 1 - past / 12), (before + 1, past / 12)]
    return [
        (3 * (slot % SLOT_COUNT) + level, share * (1.0 if level == row else 0.5))
        for slot, share in shares
        for level in range(3)
        if share
    ]


# For each of the 36 views, (caption index, weight) over the two nearest slots. The view's own row counts double.
VIEW_CAPTIONS = [_view_weights(view) for view in range(36)]


def view_captions(slots: tuple[Slot, ...], view: int) -> list[tuple[str, float]]:
    return [(slots[index // 3][index % 3], weight) for index, weight in VIEW_CAPTIONS[view]]
