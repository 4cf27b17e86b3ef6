"""Naming the instruction's own phrases. The LLM writes a capital letter for one, and that is spelled out.

So it can name anything that was asked for, with a vocabulary small enough to decode quickly.
"""

import re
from collections.abc import Sequence

from evolvenav_model.prompting.phrases import MAX_PHRASES
from evolvenav_world.views.landmarks import ROOMS, THINGS, landmarks_in

POINTERS = "ABCDEFGH"[:MAX_PHRASES]
_POINTER = re.compile(rf"(?<=[\[ ])[{POINTERS}]")


def spell_out(text: str, phrases: Sequence[str]) -> str:
    names = dict(zip(POINTERS, phrases, strict=False))
    return _POINTER.sub(lambda pointer: names.get(pointer[0], pointer[0]), text)


def same_thing(first: str, second: str) -> bool:
    """As "yellow bed" and "bed" are, or "sofa" and "couch"."""
    return first == second or bool(set(landmarks_in(first)) & set(landmarks_in(second)))


def unavailable(text: str, phrases: Sequence[str]) -> list[str]:
    """What may not come next in a list: a pointer to no phrase, and whatever has been named already."""
    if not text.endswith(("[", ",")):
        return []
    said = [name.strip() for name in spell_out(text, phrases).rpartition("[")[2].split(",")[:-1]]
    names = dict(zip(POINTERS, phrases, strict=False)) | {name: name for name in ROOMS + THINGS}
    repeats = [key for key, name in names.items() if any(same_thing(name, each) for each in said)]
    return [f" {key}" if said else key for key in (*POINTERS[len(phrases) :], *repeats)]
