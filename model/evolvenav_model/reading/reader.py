"""The reader: from an instruction to its intent, and to the words that describe its goal.

A small network reads a frozen sentence encoder's states. `python -m evolvenav_training.reader` fits it.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.functional import normalize
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from transformers import AutoModel, AutoTokenizer

from evolvenav_model.modeling.backbone import WEIGHTS_ONLY, loading
from evolvenav_world.instructions.gist import PLAIN_WORDING, WITH_A_GOAL, Gist
from evolvenav_world.instructions.needs import NEEDS

SENTENCE_ENCODER, ENCODER_WIDTH, WIDTH = "sentence-transformers/all-MiniLM-L6-v2", 384, 96
WEIGHTS = Path(__file__).with_suffix(".safetensors")
INTENTS = (*PLAIN_WORDING, "need")
VISIBLE_NAMES = {"door": "front door", "entryway": "entrance hall"}  # of what meets a need
MAX_CHARACTERS = 200  # a longer instruction is a route or a dialog
# Other intents discard whatever was named, so they must be likely.
LEAST_PROBABILITY = dict.fromkeys(INTENTS, 0.5) | {"find": 0.0, "route": 0.0, "nonsense": 0.85}
# A number that ends a name stays with it, as in "dock 7".
_NUMBER = r"(?:number |no\. ?|#)?(?:\d+[a-z]?|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
_WORD = re.compile(rf"[\w'’-]+(?: {_NUMBER}(?=$|[.,!?]| and| please))?")


class Encoded(NamedTuple):
    states: Tensor  # [tokens, encoder width]
    starts: list[int]  # each token's first character, and −1 for the markers at both ends


class Reading(NamedTuple):
    intents: Tensor  # [texts, intents]
    needs: Tensor  # [texts, needs]
    kept: Tensor  # [texts, tokens]: whether each describes the goal


class Reader(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.dropout = nn.Dropout(0.2)
        self.narrow = nn.Linear(ENCODER_WIDTH, WIDTH)
        self.sequence = nn.GRU(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.keep = nn.Linear(2 * WIDTH, 1)
        self.intent = nn.Linear(2 * WIDTH + ENCODER_WIDTH, len(INTENTS))
        self.need = nn.Linear(ENCODER_WIDTH, len(NEEDS))

    def forward(self, states: Tensor, lengths: Tensor) -> Reading:
        """`states` are padded with zeros."""
        sentences = normalize(states.sum(1)) * ENCODER_WIDTH**0.5
        packed = pack_padded_sequence(self.narrow(self.dropout(states)), lengths, True, enforce_sorted=False)
        hidden, _ = pad_packed_sequence(self.sequence(packed)[0], batch_first=True, padding_value=-1)
        pooled = self.dropout(torch.cat([hidden.amax(1), sentences / 2], 1))
        return Reading(self.intent(pooled), self.need(self.dropout(sentences)), self.keep(hidden)[..., 0])


@cache
def _encoder() -> tuple[Any, Any]:
    with loading(SENTENCE_ENCODER):
        model = AutoModel.from_pretrained(SENTENCE_ENCODER, **WEIGHTS_ONLY).eval()
        return AutoTokenizer.from_pretrained(SENTENCE_ENCODER), model


@cache
def _reader() -> Reader:
    reader = Reader().eval()
    reader.load_state_dict(load_file(WEIGHTS))
    return reader


@torch.no_grad()
def encode(texts: Sequence[str]) -> list[Encoded]:
    tokenizer, model = _encoder()
    batch = tokenizer(list(texts), padding=True, truncation=True, return_offsets_mapping=True, return_tensors="pt")
    offsets = batch.pop("offset_mapping")
    starts = torch.where(offsets[..., 1] > 0, offsets[..., 0], -1)
    rows = zip(model(**batch).last_hidden_state, starts, batch.attention_mask.bool(), strict=True)
    return [Encoded(states[real], own[real].tolist()) for states, own, real in rows]


@lru_cache(maxsize=4096)
@torch.no_grad()
def read(text: str) -> Gist:
    """A need becomes a request for what would meet it. A follow-up's gist may have no words."""
    if len(text) > MAX_CHARACTERS:
        return Gist("route", text)
    with torch.device("cpu"), torch.autocast("cpu", enabled=False):
        [(states, starts)] = encode([text])
        reading = _reader()(states[None], torch.tensor([len(states)]))
    chances = dict(zip(INTENTS, reading.intents[0].softmax(0).tolist(), strict=True))
    intent = max(chances, key=lambda each: chances[each] * (chances[each] >= LEAST_PROBABILITY[each]))
    if intent == "need":
        landmark = list(NEEDS)[int(reading.needs.argmax())]
        return Gist("find", VISIBLE_NAMES.get(landmark, landmark))
    if intent not in WITH_A_GOAL:
        return Gist(intent, text if intent == "route" else "")
    kept = {start for start, logit in zip(starts, reading.kept[0].tolist(), strict=True) if logit > 0}
    return Gist(intent, " ".join(word[0] for word in _WORD.finditer(text) if word.start() in kept))
