"""The backbone's tokenizer. What a user types never becomes a special token."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from sentencepiece import SentencePieceProcessor


class Tokenizer:
    def __init__(self, tokenizer: Any):
        self._tokenizer = tokenizer
        self.end: int = tokenizer.eos_token_id
        self.start: int = self.end if tokenizer.bos_token_id is None else tokenizer.bos_token_id
        self.encode = lru_cache(maxsize=4096)(self._encode)

    def _encode(self, text: str) -> tuple[int, ...]:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    def spans(self, text: str) -> list[tuple[int, int]]:
        """The characters of each token that `encode` gives."""
        options = {"add_special_tokens": False, "split_special_tokens": True, "return_offsets_mapping": True}
        return list(self._tokenizer(text, **options)["offset_mapping"])

    def decode(self, token_ids: Sequence[int]) -> str:
        return str(self._tokenizer.decode(token_ids, skip_special_tokens=True))


class SentencePieceTokenizer(Tokenizer):
    """Encodes as the authors' code does. `transformers` now splits runs of spaces differently."""

    def __init__(self, tokenizer: Any, model_file: str):
        super().__init__(tokenizer)
        self._pieces = SentencePieceProcessor(model_file)

    def _encode(self, text: str) -> tuple[int, ...]:
        return tuple(self._pieces.encode(text))
