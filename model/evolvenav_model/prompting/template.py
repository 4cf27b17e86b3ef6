"""The paper's sentence for a step's reasoning: writing it, and reading it back."""

import re
from collections.abc import Callable, Sequence

from evolvenav_world.env.geometry import DIRECTIONS, Direction
from evolvenav_world.env.run_map import Candidate
from evolvenav_world.views.landmarks import ROOMS, THINGS

PHRASES: dict[Direction, str] = {
    "front": "in front of",
    "left": "to the left of",
    "right": "to the right of",
    "behind": "behind",
    "above": "above",
    "below": "below",
}
STOP_SENTENCE = "I should stop here, since what I see matches the goal."
GIVE_UP_SENTENCE = "I should stop here, since I cannot find the goal."
VERDICTS = ("Output 1.", "Output 2.")  # the answers of the reflection task

_LANDMARKS = re.compile(r"\[(.*)\]")
_DIRECTION = re.compile(rf"\b({'|'.join(PHRASES.values())}) me\b")


def landmarks_towards(
    candidate: Candidate, candidates: Sequence[Candidate], in_view: Callable[[int], list[str]] | None = None
) -> list[str]:
    """The landmarks in a move's own view, then those in the views of other moves in the same direction.

    `in_view` gives a view's landmarks. By default they come from the panorama where the move begins.
    """
    in_view = in_view or candidate.here.landmarks
    moves = [candidate, *(other for other in candidates if other.direction == candidate.direction)]
    views = dict.fromkeys(move.departure_view for move in moves)
    return list(dict.fromkeys(name for view in views for name in in_view(view)))


def move_sentence(landmarks: Sequence[str] | None, direction: Direction | None) -> str:
    """The paper's ablations leave out one part or the other."""
    what = "" if landmarks is None else f" with [{', '.join(landmarks)}]"
    return f"I should go to an observation{what}{f' {PHRASES[direction]} me' if direction else ''}."


def stop_sentence(arrived: bool, names: Sequence[str] = ()) -> str:
    """`names` are what was found, or what was not."""
    if not names:
        return STOP_SENTENCE if arrived else GIVE_UP_SENTENCE
    return f"I should stop here, since I {'see' if arrived else 'cannot find'} [{', '.join(names)}]."


def gives_up(text: str) -> bool:
    return text.strip().startswith("I should stop here, since I cannot find")


def read_sentence(text: str) -> tuple[list[str], Direction | None]:
    """The landmarks and the direction that a text states. What it could not find is no landmark."""
    if gives_up(text):
        return [], None
    listed, phrase = _LANDMARKS.search(text), _DIRECTION.search(_LANDMARKS.sub("", text))
    landmarks = [name.strip() for name in listed[1].split(",") if name.strip()] if listed else []
    return landmarks, next((direction for direction in PHRASES if phrase and PHRASES[direction] == phrase[1]), None)


def sample_sentences(pointers: str = "") -> list[str]:
    """Between them, these hold every token that a label can hold."""
    landmarks = [move_sentence([name, name], "front") for name in ROOMS + THINGS]
    moves = [move_sentence([], direction) for direction in (*DIRECTIONS, None)]
    stops = [stop_sentence(arrived, [pointer, pointer]) for arrived in (True, False) for pointer in pointers]
    return [*landmarks, *moves, *stops, STOP_SENTENCE, GIVE_UP_SENTENCE, *VERDICTS]
