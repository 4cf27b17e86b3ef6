"""Patterns such as `(go|walk) (over |)to {}`, and sentences from clauses."""

import re
from collections.abc import Sequence
from random import Random

_CHOICE = re.compile(r"\(([^()]*)\)")


def say(rng: Random, patterns: str | Sequence[str], *fillers: str) -> str:
    """One of the patterns, with one alternative drawn from each pair of brackets."""
    text, found = patterns if isinstance(patterns, str) else rng.choice(patterns), 1
    while found:
        text, found = _CHOICE.subn(lambda match: rng.choice(match[1].split("|")), text)
    return text.format(*fillers)


def sentence(text: str) -> str:
    text = re.sub(r"\bi\b", "I", re.sub(r"\ba (?=[aeio])", "an ", text))
    return text[0].upper() + text[1:] + ("" if text[-1] in ".?!" else ".")


def join(rng: Random, clauses: Sequence[str]) -> str:
    sentences: list[str] = []
    rest = list(clauses)
    while rest:
        size = rng.choice((1, 2, 2, 3, 4))
        (*first, last), rest = rest[:size], rest[size:]
        text = ", ".join(first) + say(rng, "( and | and |, then |, and | and then | then )") + last if first else last
        sentences.append(
            sentence(say(rng, "(||||||then |next, |from there, |after that |now )") * bool(sentences) + text)
        )
    return " ".join(sentences)
