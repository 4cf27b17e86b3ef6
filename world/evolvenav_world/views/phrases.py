"""`t2t_landmarks/`: the noun phrases of a caption of each of a panorama's 36 views."""

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from evolvenav_world.errors import UserError
from evolvenav_world.files import read_json, write_text

DETERMINERS = re.compile(
    r"^(?:(?:an?|the|some|this|that|these|those|its|their|another|one|two|three|four|several|many)(?: |$))+"
)
# The authors' five, and then what captioners say of any picture.
EMPTY_WORDS = re.compile(
    r"(?:^| )(?:floor|wall|ceiling|house|inside|home|image|photo|view|scene|side|middle|cent(?:er|re)|corner|top|bottom"
    r"|left|right|front|end|background|foreground|it|which|lot|object|scheme|design)s?$|^(?:rooms?|close)$"
)


def kept_phrases(phrases: Iterable[str]) -> list[str]:
    """The paper's filtering: no articles, no phrase about something that every view has, and no repeats."""
    bare = (DETERMINERS.sub("", " ".join(phrase.lower().split())) for phrase in phrases)
    return list(dict.fromkeys(phrase for phrase in bare if phrase and not EMPTY_WORDS.search(phrase)))


def phrases_file(folder: Path, building: str, viewpoint: str) -> Path:
    return folder / building / viewpoint / f"{building}_{viewpoint}.json"


def read_phrases(path: Path) -> list[list[str]]:
    """Filtered, view by view."""
    stored = read_json(path, dict[int, list[str]])
    if missing := set(range(36)) - stored.keys():
        raise UserError(f"{path} is malformed: it lacks view {min(missing)}")
    return [kept_phrases(stored[view]) for view in range(36)]


def write_phrases(path: Path, views: Sequence[Sequence[str]]) -> None:
    write_text(path, json.dumps(dict(enumerate(views))) + "\n")
