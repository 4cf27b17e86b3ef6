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


ROOM = Sort((-8.0, 1.3), (-1.1, 0.55), 0.85, (1, 5), 0.04, -2.6)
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
        """[viewpoints, 8 headings, 2 elevations]

        What fits and what merely resembles it are drawn alike, but for their heights. An agent would learn any other
        difference between them, and SigLIP 2's matches have none.
        """
        sort = sort_of(phrase, referent)
        background, peak = rng.normal(*sort.background), rng.normal(*sort.peak)
        if referent.kind == "rare room":
            background, peak = background - rng.uniform(0, 5), peak + rng.normal(0.5, 1.8)
        if referent.kind == "hint" or rng.random() < sort.faint_share:
            peak -= rng.uniform(1, 4) * sort.noise
        contrast = max(peak - background, 2.5)
        signal = np.zeros(self._things.shape[:3])
        for shown, loss in self._fits(referent, sort, contrast, rng):
            signal = np.maximum(signal, shown * (contrast - loss + rng.normal(0, 0.5 * sort.noise)))
        signal *= rng.normal(0.94, rng.uniform(0.03, 0.13), signal.shape).clip(0, 1.06)
        mistakes = self._mistakes(referent, sort, rng) * min(contrast / (sort.peak[0] - sort.background[0]), 1.2)
        logits = background + signal + mistakes * (1 - rng.uniform(0.5, 0.9) * (signal / contrast).clip(0, 1))
        return np.minimum(logits, peak + 1 + 0.25 * (logits - peak - 1)).astype(np.float32)  # a match saturates

    def _fits(self, referent: Referent, sort: Sort, contrast: float, rng: Generator) -> list[tuple[np.ndarray, float]]:
        """For each thing or room that fits or resembles it: where it shows, from 0 to 1, and its loss in logits."""
        home, rival_loss = self._home, rng.uniform(*sort.rival_loss)
        things, rooms = dict.fromkeys(referent.things, 0.0), dict.fromkeys(referent.rooms, 0.0)
        if referent.kind == "surface":
            rooms = {room: rng.uniform(3, 18) for room in referent.rivals} | rooms
        elif sort is ROOM:
            losses = contrast * rng.uniform(0.2, 3, self._labels.max() + 1)
            rooms = {room: losses[self._labels[room]] for room in home.in_room} | rooms
        else:
            lookalikes = rng.choice(home.things, rng.integers(3)).tolist()
            things = {each: contrast * rng.uniform(0.25, 0.8) for each in lookalikes} | things
            things |= dict.fromkeys(referent.rivals, rival_loss)
        sharpness = rng.uniform(0.7, 1.4)
        fits = [(self._room_shown(room, referent, rng), loss) for room, loss in rooms.items() if loss < contrast]
        for thing, loss in things.items():
            shown, small = self._things[..., thing], home.largest_shares[thing] < SMALL_SHARE
            fits.append((shown / max(shown.max(), 0.25), loss + 2.0 * small))
        return [(shown**sharpness, loss) for shown, loss in fits]

    def _room_shown(self, room: int, referent: Referent, rng: Generator) -> np.ndarray:
        shown = self._rooms[..., room]
        if referent.kind == "surface":  # a colour is often on one wall alone
            shown = np.sqrt(self._walls[..., room]) * np.roll(np.linspace(0.2, 1, 8), rng.integers(8))[:, None]
        elif furniture := self._furniture[room]:  # it may be known by a few large things, even through a door
            telling = self._things[..., rng.choice(furniture, rng.integers(1, 4))].max(-1)
            share = rng.uniform(0, 0.8)
            shown = (1 - share) * shown + share * np.minimum(telling / max(0.8 * telling.max(), 0.25), 1)
        return shown / max(shown.max(), 0.5)

    def _mistakes(self, referent: Referent, sort: Sort, rng: Generator) -> np.ndarray:
        """Every thing and room looks a little more or less like it, from wherever it is seen."""
        likeness = rng.normal(0, 0.8 if sort is ROOM else 1.2, self._words.max() + 1)
        things = self._things @ (likeness[self._words] * rng.normal(1, 0.25, len(self._words))).astype(np.float32)
        room_likeness = rng.normal(0, 0.7, self._labels.max() + 1)[self._labels]
        room_likeness += (sort is COLOURED) * rng.normal(0, 1.0, len(self._labels))
        if sort is not ROOM:  # where a thing belongs looks like it, even without it
            owners = referent.things or referent.rivals[: referent.kind != "surface"] or [rng.choice(self._home.things)]
            room_likeness[list(map(self._home.room_holding, owners))] += rng.normal(1.2, 1.0)
        count = len(things)
        shapes = (count, 8, 2), (count, 8, 1), (count, 1, 1), (2,)
        noise = sum(rng.normal(0, rng.uniform(0.2, 0.8), shape) for shape in shapes)
        crowding = np.sqrt(np.maximum(self._things.sum(-1) / 1.5, 1))
        return (things / crowding + self._rooms @ room_likeness + noise) * rng.uniform(0.65, 1.1) * sort.noise
