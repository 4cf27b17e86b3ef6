"""The LLM's input, as a tree. A segment sees its ancestors and itself, and nothing else.

An episode's trunk is its instruction and its history. Each step branches off that with its candidates, and its
reasoning hangs from those. So a whole episode can be read in one pass, or piece by piece over one KV cache.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import TYPE_CHECKING, NamedTuple

from evolvenav_world.env.run_map import Candidate

if TYPE_CHECKING:
    from evolvenav_model.navillm.node_map import Node
    from evolvenav_model.prompting.evidence import Evidence

NO_TOKEN = -1


class Role(IntEnum):
    HISTORY = 0
    CANDIDATE = 1
    DECISION = 2
    CUE = 3


class SceneToken(NamedTuple):
    """Stands where the paper has <hist>, <cand> or <cls>. No text is ever turned into one."""

    role: Role
    candidate: Candidate
    evidence: "Evidence | None" = None
    arrived: bool = False  # of a stop's cue: whether it is at the goal, by the agent's own confidence
    node: "Node | None" = None  # for the paper's network


@dataclass(eq=False)
class Segment:
    parent: "Segment | None"
    token_ids: list[int] = field(default_factory=list)  # token ids, and NO_TOKEN where a scene stands alone
    scenes: dict[int, SceneToken] = field(default_factory=dict)  # by offset; added to the token's embedding
    mutual: bool = False  # its tokens see each other both ways
    unordered: bool = False  # its tokens share one position
    phrases: dict[int, int] = field(default_factory=dict)  # by offset, the number of the phrase that a token lies in
    choices: int = 0  # of a decision whose candidates are listed before it

    def __post_init__(self) -> None:
        self.first_position: int = self.parent.next_position if self.parent else 0

    def __len__(self) -> int:
        return len(self.token_ids)

    def __bool__(self) -> bool:
        return True

    @property
    def next_position(self) -> int:
        return self.first_position + (1 if self.unordered else len(self))

    def offsets(self, role: Role) -> list[int]:
        return [offset for offset, scene in self.scenes.items() if scene.role == role]
