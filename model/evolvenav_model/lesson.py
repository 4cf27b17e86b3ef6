"""What training makes of one step. The trainer logs such lessons, and the server shows them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from evolvenav_world.datasets.episodes import Episode
from evolvenav_world.env.building import Building
from evolvenav_world.env.run_map import RunMap

Fate = Literal["kept", "wrong_action", "unusable_text"]


@dataclass(frozen=True)
class Reflection:
    outputs: list[str]  # the label and a wrong move's, in the order in which the agent reads them
    right: int  # the label's index
    probabilities: list[float]  # the agent's, for each


@dataclass(frozen=True)
class Lesson:
    target: str  # the viewpoint that is taught, or "stop"
    from_expert: bool  # if not, no goal is known, and the target is the move that was taken
    label: str  # stage 1's sentence about the target
    choice: str  # the agent's own likeliest
    own: str  # its reasoning about that
    fate: Fate  # whether stage 2 may take `own` as a self-enriched label
    reflection: Reflection | None  # None if no move leads another way


Tutor = Callable[[Building, Episode, RunMap, str | None], Lesson]  # the last is a target in place of the expert's
