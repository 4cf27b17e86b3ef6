"""Training houses are not rendered. A phrase's matches are drawn from the truth, with SigLIP 2's kinds of mistake.

The means and spreads are logits, set to resemble its output on the tuning requests, in rendered and photographed homes.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from evolvenav_model.prompting.phrases import COLOUR
from evolvenav_world.instructions.home import Home
from evolvenav_world.instructions.targets import Referent
from evolvenav_world.views.landmarks import THINGS, with_listed_names


class Sort(NamedTuple):
    """How phrases of one sort score. A pair is a mean and a spread, but for the range of `rival_loss`."""

    background: tuple[float, float]
    peak: tuple[float, float]
    noise: float
    rival_loss: tuple[float, float]
    faint_share: float  # of phrases, which describe their thing in a way that SigLIP 2 hardly knows
    sure: float  # after a goal that matches less, the expert looks everywhere else first


ROOM = Sort((-8.2, 1.1), (-1.0, 0.6), 0.85, (1, 5), 0.04, -2.6)
COLOURED = Sort((-17.6, 1.9), (0.7, 1.2), 1.9, (3.5, 15), 0.1, -0.6)
LISTED = Sort((-14.7, 1.1), (-2.6, 1.0), 1.15, (2, 7), 0.05, -4.0)
UNLISTED = Sort((-14.9, 1.3), (-2.2, 2.1), 1.2, (2.5, 9), 0.12, -3.2)
SMALL_SHARE = 0.03  # of a view: a smaller thing's peak is lower


def sort_of(phrase: str, referent: Referent) -> Sort:
    if referent.kind in ("room", "rare room"):
        return ROOM
    return COLOURED if COLOUR.search(phrase) else LISTED if with_listed_names(phrase) in THINGS else UNLISTED


def _salience(shares: np.ndarray) -> np.ndarray:
    """A match grows with the log of the share of the view that a thing fills."""
    return np.minimum(np.log1p(shares / 0.01) / np.log1p(30), 1.1)


class MatchSimulator:
    def __init__(self, home: Home):
        truth, self._home = home.visibility, home
        shares = truth.thing_shares[home.rows]
        self._things = _salience(shares)  # [viewpoints, 8, 2, things]
        self._walls = truth.room_shares[home.rows][:, :, None]  # [viewpoints, 8, 1, rooms]
        furniture = np.array([thing.word not in ("doorway", "window") for thing in truth.things])
        in_room = np.eye(len(truth.rooms), dtype=np.float32)[[thing.room for thing in truth.things]]
        self._rooms = 0.3 * np.sqrt(self._walls) + 0.7 * _salience(shares @ (in_room * furniture[:, None]) / 2)
        by_size = sorted(home.things, key=lambda thing: -home.largest_shares[thing])
        self._furniture = [
            [each for each in by_size if home.room_holding(each) == room][:4] for room in range(len(truth.rooms))
        ]
        self._words = np.unique([thing.word for thing in truth.things], return_inverse=True)[1]
        self._labels = np.unique([room.label for room in truth.rooms], return_inverse=True)[1]

    def draw(self, phrase: str, referent: Referent, rng: Generator) -> np.ndarray:
        """[viewpoints, 8 headings, 2 elevations]"""
        sort = sort_of(phrase, referent)
        background, peak = rng.normal(*sort.background), rng.normal(*sort.peak)
        if referent.kind == "rare room":
            background, peak = background - rng.uniform(0, 5), peak + rng.normal(0.5, 1.8)
        if referent.kind == "hint" or rng.random() < sort.faint_share:
            peak -= rng.uniform(1, 4) * sort.noise
        contrast = max(peak - background, 1.5)
        signal = np.zeros(self._things.shape[:3])
        for shape, height in self._fits(referent, contrast, rng.uniform(*sort.rival_loss), rng):
            signal = np.maximum(signal, shape * height)
        signal *= rng.normal(0.93, 0.11, signal.shape).clip(0, 1.06)
        if sort is not ROOM and referent.kind != "surface":  # where a thing belongs looks like it, even without it
            things = referent.things or referent.rivals or [rng.choice(self._home.things)]
            rooms = sorted(set(map(self._home.room_holding, things)))
            context = self._walls[..., rooms].sum(-1) * rng.normal(1.4, 1.2)
            signal = signal + context * (1 - signal / (contrast + 3))
        mistakes = self._mistakes(sort, rng)
        logits = background + signal + mistakes * (1 - 0.8 * (signal / contrast).clip(0, 1))
        return np.minimum(logits, peak + 1 + 0.25 * (logits - peak - 1)).astype(np.float32)  # a match saturates

    def _fits(
        self, referent: Referent, contrast: float, rival_loss: float, rng: Generator
    ) -> list[tuple[np.ndarray, float]]:
        """For each thing or room that fits or nearly fits: where it shows, from 0 to 1, and how strongly."""
        fits = []
        rival_things, rival_rooms = ((), referent.rivals) if referent.kind == "surface" else (referent.rivals, ())
        for thing in (*referent.things, *rival_things):
            shown, small = self._things[..., thing], self._home.largest_shares[thing] < SMALL_SHARE
            loss = 2.0 * small + (rival_loss if thing in rival_things else 0)
            fits.append((shown / max(shown.max(), 0.25), contrast - loss + rng.normal(0, 0.7)))
        for room in (*referent.rooms, *rival_rooms):
            shown = self._rooms[..., room]
            if referent.kind == "surface":  # a colour is often on one wall alone
                shown = np.sqrt(self._walls[..., room]) * np.roll(np.linspace(0.2, 1, 8), rng.integers(8))[:, None]
            elif furniture := self._furniture[room]:  # it is known by a few large things, even through a door
                telling = self._things[..., rng.choice(furniture, rng.integers(1, 3))].max(-1)
                share = rng.uniform(0.3, 0.8)
                shown = (1 - share) * shown + share * np.minimum(telling / max(0.8 * telling.max(), 0.25), 1)
            loss = rng.uniform(3, 18) if room in rival_rooms else 0
            fits.append((shown / max(shown.max(), 0.5), contrast - loss + rng.normal(0, 0.6)))
        return fits

    def _mistakes(self, sort: Sort, rng: Generator) -> np.ndarray:
        """Other things and rooms look somewhat like it, a few of them very much, from wherever they are seen."""
        is_room = sort is ROOM
        words, labels = self._words.max() + 1, self._labels.max() + 1
        likeness = rng.normal(0, 0.8 if is_room else 1.2, words)
        likeness += (rng.random(words) < 0.025) * rng.uniform(1, 3.5 if is_room else 7.5, words)
        things = self._things @ (likeness[self._words] * rng.normal(1, 0.25, len(self._words))).astype(np.float32)
        alike = (rng.random(labels) < (0.25 if is_room else 0.12)) * rng.uniform(0.5, 5 if is_room else 3, labels)
        room_likeness = rng.normal(0, 0.6, labels) + alike
        room_likeness = room_likeness[self._labels] + (sort is COLOURED) * rng.normal(0, 1.0, len(self._labels))
        rooms = self._rooms @ room_likeness.astype(np.float32)
        count = len(things)
        noise = (
            rng.normal(0, 0.65, (count, 8, 2)) + rng.normal(0, 0.6, (count, 8, 1)) + rng.normal(0, 0.35, (count, 1, 1))
        )
        crowding = np.sqrt(np.maximum(self._things.sum(-1) / 1.5, 1))
        return (things / crowding + rooms + noise) * rng.uniform(0.65, 1.1) * sort.noise
