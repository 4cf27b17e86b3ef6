"""The paper's sentence for a step's reasoning: writing it, and reading it back."""

import re
from collections.abc import Sequence

from evolvenav_world.geometry import DIRECTIONS, Direction
from evolvenav_world.landmarks import ROOMS, THINGS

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

_MOVE = re.compile(rf"\[(.*)\] ({'|'.join(PHRASES.values())}) me")


def move_sentence(landmarks: Sequence[str], direction: Direction) -> str:
    return f"I should go to an observation with [{', '.join(landmarks)}] {PHRASES[direction]} me."


def read_sentence(text: str) -> tuple[list[str], Direction | None]:
    """The landmarks and the direction that a text states. One that is not about a move states none."""
    match = _MOVE.search(text)
    if not match:
        return [], None
    landmarks = [name.strip() for name in match[1].split(",") if name.strip()]
    return landmarks, next(direction for direction, phrase in PHRASES.items() if phrase == match[2])


def sample_sentences() -> list[str]:
    """Between them, these hold every token that a label can hold."""
    landmarks = [move_sentence([name, name], "front") for name in ROOMS + THINGS]
    moves = [move_sentence([], direction) for direction in DIRECTIONS]
    return [*landmarks, *moves, STOP_SENTENCE, GIVE_UP_SENTENCE, *VERDICTS]
