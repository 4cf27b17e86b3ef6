"""Fine-Grained R2R (Hong et al. 2020): instructions cut into parts, each aligned with a stretch of the path."""

import ast
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator

from evolvenav_world.files import read_json


def _literal(text: object) -> object:
    try:
        return ast.literal_eval(text) if isinstance(text, str) else text
    except (SyntaxError, ValueError):
        raise ValueError("this is not a Python literal") from None


class AlignedPath(BaseModel):
    path_id: int
    path: list[str]
    new_instructions: Annotated[list[list[list[str]]], BeforeValidator(_literal)]  # instructions, parts, words
    chunk_view: list[list[tuple[int, int]]] = []  # each part's first and last viewpoint, from 1; not in the test split


def read_sub_instructions(file: Path) -> dict[str, list[str]]:
    """One text for each move, by episode id. An instruction is left out if its parts do not cover its path."""
    found = {}
    for row in read_json(file, list[AlignedPath]):
        for index, (parts, spans) in enumerate(zip(row.new_instructions, row.chunk_view, strict=False)):
            texts = {
                move: " ".join(words)
                for words, (first, last) in zip(parts, spans, strict=False)
                for move in range(first, min(last, len(row.path)))
            }
            if texts and sorted(texts) == list(range(1, len(row.path))):
                found[f"{row.path_id}_{index}"] = [texts[move] for move in sorted(texts)]
    return found
