"""The prompt builder, for training, evaluation and serving."""

from collections.abc import Mapping, Sequence
from copy import copy
from random import Random
from typing import NamedTuple

from evolvenav_model.config import AgentConfig
from evolvenav_model.prompting.evidence import Search
from evolvenav_model.prompting.move_names import MoveNames
from evolvenav_model.prompting.pointers import spell_out
from evolvenav_model.prompting.segments import NO_TOKEN, Role, SceneToken, Segment
from evolvenav_model.prompting.template import STOP_SENTENCE
from evolvenav_model.prompting.tokenizer import Tokenizer
from evolvenav_model.reading.restating import restated
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.errors import UserError

MAX_INSTRUCTION_TOKENS = 2000  # a character can make several, and attention costs their number squared
REASONED_TOKENS, ABRIDGED_TOKENS = 100, 30  # past the first, a cued reasoning reads only the second, at the end


class PromptWording(NamedTuple):
    instruction: str = "{}"
    history_item: str = ""
    candidates: str = ""
    candidate_item: str = ""
    decision: str = ""
    reasoning: str = ""
    reflection: str = "Output 1: {}\nOutput 2: {}\n"
    summary: str = ""
    question: str = ""
    answer: str = ""


WORDINGS = {
    "compact": PromptWording(),
    "paper": PromptWording(
        instruction="Follow the instruction through the building. At each step pick one candidate, where (0) means to "
        "stop, and then give your reasoning.\n### Instruction: {}\n### History:",
        history_item=" ({}) ",
        candidates="\n### Candidates:",
        candidate_item=" ({}) ",
        decision="\n- Action Decision: ",
        reasoning=".\n- Navigational Reasoning: ",
        reflection=".\nWhich reasoning is right for this step?\nOutput 1: {}\nOutput 2: {}\nAnswer: ",
        summary="Write the instruction that led along this route.\n### History:",
        question="\n### Question: Where does candidate ({}) lead?",
        answer="\n### Answer:",
    ),
}


class Prompt:
    """The segments of one run. Trunks and decisions are built once: the KV cache keys on their identity."""

    rng: Random | None = None  # for what the paper's training shuffles
    stop_sentence = STOP_SENTENCE

    def __init__(self, config: AgentConfig, tokenizer: Tokenizer, run_map: RunMap, rarities: Mapping[str, float]):
        self.map, self.names = run_map, MoveNames(run_map)
        self._tokenizer = tokenizer
        self._cue = config.cue
        self._compact = config.prompt == "compact"
        self._wording = WORDINGS[config.prompt]
        self._instruction = restated(run_map) if config.search else run_map.instruction
        token_ids = tokenizer.encode(self._opening())
        if len(token_ids) > MAX_INSTRUCTION_TOKENS:
            raise UserError(
                f"the instruction makes {len(token_ids):,} tokens, and the limit is {MAX_INSTRUCTION_TOKENS:,}"
            )
        self.search = Search(run_map, rarities) if config.search else None
        self._trunk = [
            Segment(None, [tokenizer.start, *token_ids], mutual=self._compact, phrases=self._phrase_tokens())
        ]
        self._decisions: dict[int, Segment] = {}
        self._abridged: Prompt | None = None
        if self._cue and self._compact and len(token_ids) > REASONED_TOKENS:
            # The cue says what to describe, and a small model's text falls apart after more than it trained on.
            abridged = copy(self)
            abridged._trunk = [Segment(None, [tokenizer.start, *token_ids[-ABRIDGED_TOKENS:]], mutual=True)]
            abridged._decisions, self._abridged = {}, abridged

    def _opening(self) -> str:
        return self._wording.instruction.format(self.spell(self._instruction))

    def answer_ids(self, text: str) -> list[int]:
        """The tokens with which the model writes a text, but for the one that ends it."""
        return list(self._tokenizer.encode(text))

    def _phrase_tokens(self) -> dict[int, int]:
        if not self.search:
            return {}
        ends = [end - 1 for _, end in self._tokenizer.spans(f" {self.search.text}")]
        return {
            offset: number
            for number, phrase in enumerate(self.search.phrases)
            for offset, end in enumerate(ends, 1)
            if phrase.start < end <= phrase.end
        }

    def candidates(self, step: int) -> list[Candidate]:
        """What the map offers at a step. At its present step, a searching agent adds places to return to."""
        if self.search and step == self.map.step:
            self.map.offer(self.search.returns())
        return self.map.offered[step]

    def spell_out(self, reasoning: str) -> str:
        """With the instruction's phrases in place of the pointers to them."""
        return spell_out(reasoning, self.search.names) if self.search else reasoning

    def _scenes(self, role: Role, candidates: Sequence[Candidate], arrived: bool = False) -> list[SceneToken]:
        evidence = self.search.evidence(candidates) if self.search else [None] * len(candidates)
        return [SceneToken(role, *pair, arrived) for pair in zip(candidates, evidence, strict=True)]

    def spell(self, instruction: str) -> str:
        return f" {' '.join(instruction.lower().split()) if self._compact else instruction}"

    def trunk(self, step: int) -> Segment:
        """The end of the instruction and of the history before `step`."""
        for past in range(len(self._trunk) - 1, step):
            segment = Segment(self._trunk[-1])
            [scene] = self._scenes(Role.HISTORY, [self.map.chosen[past]])
            self._append(segment, self._wording.history_item.format(past), scene)
            self._trunk.append(segment)
        return self._trunk[step]

    def trunks(self, step: int) -> list[Segment]:
        """What later steps build on: the decisions' trunk, and the reasoning's if it has its own."""
        return [prompt.trunk(step) for prompt in (self, self._abridged) if prompt]

    def decision(self, step: int) -> Segment:
        if step not in self._decisions:
            segment = self._candidates(self.trunk(step), step)
            if self._wording.decision:
                self._append(segment, self._wording.decision, SceneToken(Role.DECISION, self.map.offered[step][0]))
            self._decisions[step] = segment
        return self._decisions[step]

    def reasoning(
        self, step: int, candidate: Candidate, token_ids: Sequence[int] = (), arrived: bool = False
    ) -> Segment:
        """The opening of a step's reasoning, then `token_ids`."""
        opening = self._tokenizer.encode(self._wording.reasoning) or [self._tokenizer.start]
        return self.continued((self._abridged or self).decision(step), candidate, [*opening, *token_ids], arrived)

    def continued(self, parent: Segment, candidate: Candidate, token_ids: list[int], arrived: bool = False) -> Segment:
        [cue] = self._scenes(Role.CUE, [candidate], arrived)
        cues = dict.fromkeys(range(len(token_ids)), cue) if self._cue else {}
        return Segment(parent, token_ids, cues)

    def reflection(self, step: int, outputs: Sequence[tuple[Candidate, str]], token_ids: Sequence[int]) -> Segment:
        """Two moves' reasonings to choose between, then `token_ids`. What was chosen at this step is not shown.

        A searching agent gets the two moves' own tokens before the texts: from the texts alone, six layers guess.
        """
        moves, texts = zip(*outputs, strict=True)
        segment = Segment(self.decision(step))
        if self.search:
            for number, scene in enumerate(self._scenes(Role.CANDIDATE, moves), 1):
                segment.token_ids += self._tokenizer.encode(str(number))
                segment.scenes[len(segment) - 1] = scene
        segment.token_ids += [*self._tokenizer.encode(self._wording.reflection.format(*texts)), *token_ids]
        return segment

    def summary(self, token_ids: Sequence[int] = ()) -> Segment:
        """The summary task: the route without its instruction, then `token_ids`, which spell the instruction."""
        route = Segment(
            None, [self._tokenizer.start, *self._tokenizer.encode(self._wording.summary)], mutual=self._compact
        )
        for step, chosen in enumerate(self.map.chosen):
            self._append(route, self._wording.history_item.format(step), SceneToken(Role.HISTORY, chosen))
        return Segment(route, [*(self._tokenizer.encode(self._wording.answer) or [self._tokenizer.start]), *token_ids])

    def question(self, step: int, token_ids: Sequence[int]) -> Segment:
        """The question task: one step's candidates, then `token_ids`, which say where the chosen one leads."""
        chosen, candidates = self.map.chosen[step], self._candidates(Segment(None, [self._tokenizer.start]), step)
        asked = self._wording.question.format(self.map.offered[step].index(chosen)) + self._wording.answer
        return self.continued(
            candidates, chosen, [*(self._tokenizer.encode(asked) or [self._tokenizer.start]), *token_ids]
        )

    def _candidates(self, parent: Segment, step: int) -> Segment:
        segment = Segment(parent, mutual=self._compact, unordered=self._compact)
        segment.token_ids += self._tokenizer.encode(self._wording.candidates)
        for number, scene in enumerate(self._scenes(Role.CANDIDATE, self.candidates(step))):
            self._append(segment, self._wording.candidate_item.format(number), scene)
        return segment

    def _append(self, segment: Segment, wording: str, scene: SceneToken) -> None:
        segment.token_ids += [*self._tokenizer.encode(wording), NO_TOKEN]
        segment.scenes[len(segment) - 1] = scene
