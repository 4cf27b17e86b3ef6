"""The paper's prompt, token for token as its authors build it, cut into segments that later steps can share.

They split a prompt at its placeholders, drop the white space beside each, and tokenize every piece on its own.
"""

from collections.abc import Sequence
from random import Random

from evolvenav_model.config import AgentConfig
from evolvenav_model.navillm.node_map import NodeMap
from evolvenav_model.navillm.wording import Wording, around_fields, filled
from evolvenav_model.prompting.prompt import Prompt
from evolvenav_model.prompting.segments import Role, SceneToken, Segment
from evolvenav_model.prompting.tokenizer import Tokenizer
from evolvenav_world.datasets.episodes import read_dialog
from evolvenav_world.env.run_map import Candidate, RunMap


class NodePrompt(Prompt):
    """With `rng`, as in training, each step lists its moves in a random order."""

    names: NodeMap

    def __init__(self, config: AgentConfig, tokenizer: Tokenizer, run_map: RunMap, rng: Random | None = None):
        assert config.navillm
        self._texts = config.navillm
        template, instruction = _template_and_instruction(self._texts, run_map.instruction)
        opening, before_history, self._listing, self._closing, self._reasoning = around_fields(template)
        self._head = (opening + instruction + before_history).removesuffix(" ")
        self._listings: dict[int, Segment] = {}
        self._ordered: set[int] = set()
        super().__init__(config, tokenizer, run_map, {})
        self.names, self.rng, self.stop_sentence = NodeMap(run_map), rng, self._texts.stop

    def _opening(self) -> str:
        return self._head

    def spell(self, instruction: str) -> str:
        return instruction

    def answer_ids(self, text: str) -> list[int]:
        return [self._tokenizer.start] * self._texts.answers_open_with_start + super().answer_ids(text)

    def candidates(self, step: int) -> list[Candidate]:
        """Puts the map's own list in the order of the head's slots."""
        if step not in self._ordered:
            moves = self.names.in_order(step)
            self.map.offered[step][1:] = self.rng.sample(moves, len(moves)) if self.rng else moves
            self._ordered.add(step)
        return self.map.offered[step]

    def trunk(self, step: int) -> Segment:
        for past in range(len(self._trunk) - 1, step):
            segment = Segment(self._trunk[-1])
            self._append(segment, f"({past})", self._scene(Role.HISTORY, self.map.chosen[past]))
            self._trunk.append(segment)
        return self._trunk[step]

    def decision(self, step: int) -> Segment:
        if step not in self._decisions:
            stop, *moves = self.candidates(step)
            segment = Segment(self._listed(step), choices=1 + len(moves))
            self._append(segment, self._closing.strip(), SceneToken(Role.DECISION, stop))
            self._decisions[step] = segment
        return self._decisions[step]

    def reasoning(
        self, step: int, candidate: Candidate, token_ids: Sequence[int] = (), arrived: bool = False
    ) -> Segment:
        return self._asking(self.decision(step), self._reasoning, token_ids)

    def reflection(self, step: int, outputs: Sequence[tuple[Candidate, str]], token_ids: Sequence[int]) -> Segment:
        asked = filled(self._texts.reflection, *(text for _, text in outputs))
        return self._asking(self._listed(step), asked, token_ids)

    def summary(self, token_ids: Sequence[int] = ()) -> Segment:
        opening, before_views, closing = around_fields(self._texts.summary)
        route = Segment(None, [self._tokenizer.start])
        self._list(route, opening, [self._scene(Role.HISTORY, chosen) for chosen in self.map.chosen])
        self._list(route, before_views.lstrip(), self._views(len(self.map.offered) - 1))
        return self._asking(route, closing, token_ids)

    def question(self, step: int, token_ids: Sequence[int]) -> Segment:
        opening, before_number, closing = around_fields(self._texts.question)
        views = Segment(None, [self._tokenizer.start])
        self._list(views, opening, self._views(step))
        return self._asking(views, f"{before_number}{self._view_number(step)}{closing}", token_ids)

    def _view_number(self, step: int) -> int:
        return self.map.chosen[step].departure_view % 12

    def _listed(self, step: int) -> Segment:
        """The step's candidates. Stop is a plain word among them."""
        if step not in self._listings:
            _, *moves = self.candidates(step)
            segment = self._listings[step] = Segment(self.trunk(step))
            text = (self._listing.lstrip() if step else self._listing) + "(0) stop"
            self._list(segment, f"{text} ", [self._scene(Role.CANDIDATE, move) for move in moves], first=1)
            if not moves:
                segment.token_ids += self._tokenizer.encode(text)
        return self._listings[step]

    def _list(self, segment: Segment, opening: str, scenes: Sequence[SceneToken], first: int = 0) -> None:
        for number, scene in enumerate(scenes, first):
            self._append(segment, f"{opening if number == first else ''}({number})", scene)

    def _asking(self, parent: Segment, text: str, token_ids: Sequence[int]) -> Segment:
        return Segment(parent, [*(self._tokenizer.encode(text.lstrip()) or [self._tokenizer.start]), *token_ids])

    def _scene(self, role: Role, candidate: Candidate) -> SceneToken:
        return SceneToken(role, candidate, node=self.names.node(candidate))

    def _views(self, step: int) -> list[SceneToken]:
        nodes = self.names.shown_views(step)
        return [SceneToken(Role.CANDIDATE, self.map.offered[step][0], node=node) for node in nodes]


def _template_and_instruction(wording: Wording, instruction: str) -> tuple[str, str]:
    """A dialog is written out anew in the checkpoint's own words, with a full stop after each turn that lacks one."""
    if not (dialog := read_dialog(instruction)):
        return wording.route, instruction
    target, turns = dialog
    lines = [filled(wording.dialog_target, target)]
    for turn in turns:
        ending = "" if turn.text.endswith((".", "?")) else "."
        lines.append(wording.dialog_roles[turn.role == "oracle"] + turn.text + ending)
    return wording.dialog, "\n".join(lines)
