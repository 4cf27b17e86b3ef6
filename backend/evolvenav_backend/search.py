"""What a search finds, among episodes and among runs."""

import unicodedata

PUNCTUATION = ".,;:!?\"'()“”"


class WordSearch:
    """Every word must occur in the text, in any order and letter case, or be one of the thing's names."""

    def __init__(self, query: str):
        self.words = [word.strip(PUNCTUATION) or word for word in _fold(query).split()]

    def finds(self, text: str, *names: str | None) -> bool:
        """A name also answers to its part before an underscore: path 4332 has the episodes 4332_0 to 4332_2."""
        if not self.words:
            return True
        text = _fold(text)
        missing = (word for word in self.words if word not in text)
        return all(any(name and f"{_fold(name)}_".startswith(f"{word}_") for name in names) for word in missing)

    def names(self, id: str) -> bool:
        return _fold(id) in self.words


def _fold(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
