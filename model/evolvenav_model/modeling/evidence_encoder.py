"""Turns each candidate's phrase matches into vectors of the LLM's width. Its outputs start at zero."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize

from evolvenav_model.modeling.arrays import beside
from evolvenav_model.modeling.geometry_features import GEOMETRY_WIDTH
from evolvenav_model.prompting.evidence import MATCH_WIDTH, ROWS, STATE_WIDTH, Search
from evolvenav_model.prompting.phrases import COLOUR, is_room
from evolvenav_model.prompting.segments import Role, SceneToken
from evolvenav_world.views.landmarks import THINGS, USUAL_ROOMS, with_listed_names

CONTEXTS, CONTEXT_WIDTH, ROLE_WIDTH, PAIR_WIDTH, SLOT_WIDTH, HIDDEN_WIDTH = 4, 24, 32, 96, 8, 256
POOLS = 2
CUE_WIDTH = ROWS + 2
TRAITS_WIDTH = 10
PLAIN = 5  # its place among the traits


class EvidenceInputs(NamedTuple):
    context_tokens: np.ndarray  # of each run's rows, the four contexts, end to end
    context_starts: np.ndarray  # [runs · rows · contexts]
    traits: np.ndarray  # [runs, rows, traits width]
    places: np.ndarray  # [candidates]: each one's token in the pass
    runs: np.ndarray  # [candidates]
    matches: np.ndarray  # [candidates, rows, match width]
    state: np.ndarray  # [candidates, state width + geometry width]
    cue_places: np.ndarray  # [cues]
    cue_runs: np.ndarray  # [cues]
    cues: np.ndarray  # [cues, cue width]
    phrase_places: np.ndarray  # [tokens]: those of the instruction that lie in a phrase
    phrase_numbers: np.ndarray  # [tokens]


def _zeros(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


def _mlp(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.GELU(), nn.Linear(hidden, outputs), nn.GELU())


class MatchEncoder(nn.Module):
    """A phrase's role, such as the goal or a room to leave, is read from its words and those around it."""

    def __init__(self) -> None:
        super().__init__()
        self.role = _mlp(CONTEXTS * CONTEXT_WIDTH + TRAITS_WIDTH, 64, ROLE_WIDTH)
        self.pool = nn.Linear(ROLE_WIDTH, POOLS)
        self.pair = _mlp(MATCH_WIDTH + ROLE_WIDTH + STATE_WIDTH, PAIR_WIDTH, PAIR_WIDTH)
        self.slot = nn.Linear(PAIR_WIDTH, SLOT_WIDTH)
        pooled_width = (POOLS + 1) * PAIR_WIDTH + (POOLS + 1) * MATCH_WIDTH + ROWS * SLOT_WIDTH + POOLS * ROLE_WIDTH
        self.candidate = _mlp(pooled_width + STATE_WIDTH + GEOMETRY_WIDTH + 1, HIDDEN_WIDTH, HIDDEN_WIDTH)

    def tensors(self, arrays: EvidenceInputs) -> dict[str, Tensor]:
        return {name: beside(self.pool.weight, array) for name, array in arrays._asdict().items()}

    def encode(self, inputs: dict[str, Tensor], contexts: Tensor) -> tuple[Tensor, Tensor]:
        """From `contexts` [runs · rows, width]: a vector for each candidate, and shares [runs, rows, pools]."""
        traits = inputs["traits"]
        roles = self.role(torch.cat([contexts.unflatten(0, (-1, ROWS)), traits], 2))  # [runs, rows, width]
        used, runs = traits[..., :1], inputs["runs"]
        shares = self.pool(roles).float().masked_fill(used == 0, -torch.inf).softmax(1)
        return self._candidates(inputs["matches"], inputs["state"], roles[runs], shares[runs], used[runs]), shares

    def _candidates(self, matches: Tensor, state: Tensor, roles: Tensor, shares: Tensor, used: Tensor) -> Tensor:
        own_state = state[:, None, :STATE_WIDTH].expand(-1, ROWS, -1)
        inputs, rows = torch.cat([matches, roles, own_state], 2), used[..., 0].nonzero(as_tuple=True)
        found = self.pair(inputs[rows])  # most rows are unused
        pairs = found.new_zeros(*inputs.shape[:2], PAIR_WIDTH).index_put(rows, found)
        pooled = shares.mT @ torch.cat([pairs, matches, roles], 2)
        slots = self.slot(pairs) * used
        return self.candidate(torch.cat([pooled.flatten(1), pairs.amax(1), matches[:, 0], slots.flatten(1), state], 1))


class EvidenceEncoder(MatchEncoder):
    mean_embedding: Tensor

    def __init__(self, embeddings: Tensor, encode: Callable[[str], Sequence[int]]):
        super().__init__()
        self.register_buffer("mean_embedding", embeddings.mean(0), persistent=False)
        self.contexts = nn.Parameter(torch.randn(CONTEXTS, embeddings.shape[1], CONTEXT_WIDTH) / 4)
        width, self._encode = embeddings.shape[1], encode
        self.before, self.after = _zeros(HIDDEN_WIDTH, width), _zeros(HIDDEN_WIDTH, width)
        self.cue = _mlp(CUE_WIDTH + ROWS * (POOLS + 1), 96, 96)
        self.cue_before = _zeros(96, width)
        self.phrase = nn.Parameter(torch.zeros(ROWS - 1, width))

    def gather(self, scenes: dict[int, SceneToken], phrases: dict[int, int]) -> EvidenceInputs:
        tokens = {place: scene for place, scene in scenes.items() if scene.role in (Role.HISTORY, Role.CANDIDATE)}
        cues = {place: scene for place, scene in scenes.items() if scene.role == Role.CUE}
        found = {place: scene.evidence for place, scene in (tokens | cues).items() if scene.evidence}
        runs = {search: row for row, search in enumerate(dict.fromkeys(each.search for each in found.values()))}
        bags = [bag for search in runs for bag in self._contexts(search)]
        places, cue_places = ([place for place in some if place in found] for some in (tokens, cues))
        distinct = {id(cues[place]): place for place in cue_places}  # the tokens of a sentence share one cue
        cue_rows = {key: _cue(cues[place], found[place].search) for key, place in distinct.items()}
        return EvidenceInputs(
            np.array([token for bag in bags for token in bag], int),
            np.array([0, *accumulate(map(len, bags))][:-1], int),
            _floats(list(map(_traits, runs)), ROWS, TRAITS_WIDTH),
            np.array(places, int),
            np.array([runs[found[place].search] for place in places], int),
            _floats([found[place].matches for place in places], ROWS, MATCH_WIDTH),
            _floats([found[place].state for place in places], STATE_WIDTH + GEOMETRY_WIDTH + 1),
            np.array(cue_places, int),
            np.array([runs[found[place].search] for place in cue_places], int),
            _floats([cue_rows[id(cues[place])] for place in cue_places], CUE_WIDTH),
            np.fromiter(phrases, int),
            np.fromiter(phrases.values(), int),
        )

    def _contexts(self, search: Search) -> list[Sequence[int]]:
        bags = [self._encode(f" {text}") if text else () for row in search.contexts() for text in row]
        return bags + [()] * (ROWS * CONTEXTS - len(bags))

    def forward(self, arrays: EvidenceInputs, embeddings: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Places in the pass, what is added to the LLM's input there, and what to the candidates' final states."""
        inputs = self.tensors(arrays)
        bags = embedding_bag(inputs["context_tokens"], embeddings, inputs["context_starts"]).float()
        bags = normalize(bags - self.mean_embedding) * bags.any(1, keepdim=True)
        contexts = torch.einsum("rcw,cwo->rco", bags.unflatten(0, (-1, CONTEXTS)), self.contexts)
        hidden, shares = self.encode(inputs, contexts.flatten(1))
        rows = torch.cat([shares, inputs["traits"][..., :1]], 2).flatten(1)
        cues = self.cue(torch.cat([inputs["cues"], rows[inputs["cue_runs"]]], 1))
        places = torch.cat([inputs["places"], inputs["cue_places"], inputs["phrase_places"]])
        before = torch.cat([self.before(hidden), self.cue_before(cues), self.phrase[inputs["phrase_numbers"]]])
        return places, before, self.after(hidden)


def _floats(rows: list, *shape: int) -> np.ndarray:
    return np.array(rows, np.float32).reshape(-1, *shape)


def _traits(search: Search) -> list[list[float]]:
    """Of each row: whether it is used, its place in the order, and what sort of phrase it has."""
    count, plain = len(search.phrases), search.plain
    names = ["", *search.names, *[""] * ROWS][:ROWS]
    return [
        [row <= count, row == 0, row == 1, row == count, count / ROWS, plain, *_sort_of(name)]
        for row, name in enumerate(names)
    ]


@lru_cache(maxsize=4096)
def _sort_of(phrase: str) -> tuple[bool, ...]:
    usual = with_listed_names(phrase) in USUAL_ROOMS + THINGS
    return is_room(phrase), bool(COLOUR.search(phrase)), usual, len(phrase.split()) > 3


def _cue(scene: SceneToken, search: Search) -> list[float]:
    seen = np.tanh(3 * search.seen_towards(scene.candidate))
    stop = scene.candidate.is_stop
    return [*seen.tolist(), 2.0 * (stop and scene.arrived), 2.0 * (stop and not scene.arrived)]
