"""What an instruction asks for, without its wording."""

import re
from typing import NamedTuple

# Each intent, and the one way in which a searching agent is told it.
PLAIN_WORDING = {
    "route": "{}",
    "find": "find the {}",
    "other": "find the other {}",
    "further": "keep going to the {}",
    "back_to": "go back to the {}",
    "back_to_start": "go back to the start",
    "nonsense": "hello",
    "stay": "stay here",
    "front": "go one step forward",
    "two_front": "go forward two steps",
    "left": "go left once",
    "right": "go right once",
    "behind": "go backwards once",
    "leave": "leave this room",
    "up": "go up the stairs",
    "down": "go down the stairs",
    "hall_end": "go to the end of the hallway",
    "door_front": "go through the door ahead",
    "door_left": "go through the door on the left",
    "door_right": "go through the door on the right",
    "door_behind": "go through the door behind you",
}
WITH_A_GOAL = ("find", "other", "further", "back_to")

_PLAIN = re.compile("|".join(text.format(".*[^.]") for intent, text in PLAIN_WORDING.items() if intent != "route"))


def is_plain(text: str) -> bool:
    """Whether it is worded as a restated request or order is: with no full stop."""
    return bool(_PLAIN.fullmatch(text))


class Gist(NamedTuple):
    intent: str
    words: str = ""  # those that describe the goal, without an article. Of a route, all of them

    @property
    def plainly(self) -> str:
        text = PLAIN_WORDING[self.intent].format(self.words)
        return f"{text}." if self.intent == "route" and is_plain(text) else text
