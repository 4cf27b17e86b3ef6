"""From captions to landmark phrases, with spaCy."""

from collections.abc import Sequence

from evolvenav_world.errors import UserError
from evolvenav_world.views.captions import Slot, view_captions
from evolvenav_world.views.phrases import kept_phrases


class Nouns:
    def __init__(self, pipeline: str):
        try:
            import spacy
        except ImportError:
            raise UserError("this needs spaCy: install evolvenav with its extra `labels`") from None
        try:
            self._nlp = spacy.load(pipeline, exclude=["ner"])
        except OSError:
            raise UserError(f"spaCy has no pipeline {pipeline}: run `python -m spacy download {pipeline}`") from None

    def __call__(self, captions: Sequence[str]) -> list[list[str]]:
        """Each caption's noun phrases, filtered, with their nouns in the singular."""
        chunks = ([c for c in doc.noun_chunks if c.root.pos_ != "PRON"] for doc in self._nlp.pipe(captions))
        return [kept_phrases(c[:-1].text_with_ws + c[-1].lemma_ for c in caption) for caption in chunks]

    def of_slots(self, slots: tuple[Slot, ...]) -> list[list[str]]:
        """For each of the 36 views, the phrases of the stored captions at its elevation, the nearest first."""
        captions = list(dict.fromkeys(caption for slot in slots for caption in slot))
        phrases = dict(zip(captions, self(captions), strict=True))
        views = []
        for view in range(36):
            level = sorted(view_captions(slots, view)[view // 12 :: 3], key=lambda pair: -pair[1])
            views.append(kept_phrases(phrase for caption, _ in level for phrase in phrases[caption]))
        return views
