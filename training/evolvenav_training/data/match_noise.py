"""Training houses are not rendered. A phrase's matches are drawn from the truth, with SigLIP 2's kinds of mistake.

The means and spreads are logits, rounded from its output on rendered training houses and on a photographed home.
"""

import numpy as np
from numpy.random import Generator

from evolvenav_world.instructions.home import Home
from evolvenav_world.instructions.targets import Referent

BACKGROUNDS = {
    "room": (-7.7, 0.7), "rare room": (-10.5, 1.5), "thing": (-11.9, 1.4), "look": (-11.4, 1.6),
    "surface": (-9.5, 1.5), "hint": (-11.0, 1.5), "nothing": (-11.0, 1.6),
}  # fmt: skip
PEAKS = {
    "room": (-1.9, 1.2), "rare room": (-1.8, 1.4), "thing": (-2.1, 1.6), "look": (-1.2, 2.0), "surface": (-1.0, 1.8),
    "hint": (-6.5, 2.5), "nothing": (0.0, 0.0),
}  # fmt: skip
SMALL_SHARE = 0.03  # of a view: a smaller thing's peak is lower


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
        self._words = np.unique([thing.word for thing in truth.things], return_inverse=True)[1]
        self._labels = np.unique([room.label for room in truth.rooms], return_inverse=True)[1]

    def draw(self, referent: Referent, rng: Generator) -> np.ndarray:
        """[viewpoints, 8 headings, 2 elevations]"""
        background = rng.normal(*BACKGROUNDS[referent.kind])
        contrast = max(rng.normal(*PEAKS[referent.kind]) - background, 1.5)
        signal = np.zeros(self._things.shape[:3])
        for shape, height in self._fits(referent, contrast, rng):
            signal = np.maximum(signal, shape * height)
        signal *= rng.normal(0.92, 0.13, signal.shape).clip(0, 1.1)
        if referent.things:  # a thing's room looks a little like it
            rooms = sorted(set(map(self._home.room_holding, referent.things)))
            context = self._walls[..., rooms].sum(-1) * rng.normal(1.4, 1.2)
            signal = signal + context * (1 - signal / (contrast + 3))
        mistakes = self._mistakes(referent, rng)
        return (background + signal + mistakes * (1 - 0.7 * (signal / contrast).clip(0, 1))).astype(np.float32)

    def _fits(self, referent: Referent, contrast: float, rng: Generator) -> list[tuple[np.ndarray, float]]:
        """For each thing or room that fits or nearly fits: where it shows, from 0 to 1, and how strongly."""
        fits = []
        rival_loss = rng.uniform(2, 11 if referent.kind == "look" else 7.5)
        rival_things, rival_rooms = ((), referent.rivals) if referent.kind == "surface" else (referent.rivals, ())
        for thing in (*referent.things, *rival_things):
            shown, small = self._things[..., thing], self._home.largest_shares[thing] < SMALL_SHARE
            loss = 2.0 * small + (rival_loss if thing in rival_things else 0)
            fits.append((shown / max(shown.max(), 0.25), contrast - loss + rng.normal(0, 0.7)))
        for room in (*referent.rooms, *rival_rooms):
            shown = self._rooms[..., room]
            if referent.kind == "surface":  # a colour is often on one wall alone
                shown = np.sqrt(self._walls[..., room]) * np.roll(np.linspace(0.2, 1, 8), rng.integers(8))[:, None]
            loss = rng.uniform(3, 12) if room in rival_rooms else 0
            fits.append((shown / max(shown.max(), 0.5), contrast - loss + rng.normal(0, 0.6)))
        return fits

    def _mistakes(self, referent: Referent, rng: Generator) -> np.ndarray:
        """Other things and rooms look somewhat like it, a few of them very much, from wherever they are seen."""
        is_room = referent.kind == "room"
        words, labels = self._words.max() + 1, self._labels.max() + 1
        likeness = rng.normal(0, 0.8 if is_room else 1.2, words)
        likeness += (rng.random(words) < 0.025) * rng.uniform(1, 3.5 if is_room else 7.5, words)
        things = self._things @ (likeness[self._words] * rng.normal(1, 0.25, len(self._words))).astype(np.float32)
        room_likeness = rng.normal(0, 0.6, labels) + (rng.random(labels) < 0.12) * rng.uniform(0.5, 3, labels)
        rooms = self._rooms @ room_likeness[self._labels].astype(np.float32)
        count = len(things)
        noise = (
            rng.normal(0, 0.65, (count, 8, 2)) + rng.normal(0, 0.6, (count, 8, 1)) + rng.normal(0, 0.35, (count, 1, 1))
        )
        crowding = np.sqrt(np.maximum(self._things.sum(-1) / 1.5, 1))
        return (things / crowding + rooms + noise) * rng.uniform(0.65, 1.1) * (0.75 if is_room else 1.0)
