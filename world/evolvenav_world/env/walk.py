"""The environment's side of a run in a stored building: it feeds the run's map one panorama at a time."""

import math
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evolvenav_world.env.building import Building
from evolvenav_world.env.panorama import IMAGE, Panorama
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.embeddings import EMBEDDINGS
from evolvenav_world.views.store import WORDS

Matches = Mapping[str, Mapping[str, np.ndarray]]  # by viewpoint and phrase


class Walk:
    """A model is given `map`, and never the walk. `perceives` names what each panorama must hold."""

    def __init__(
        self,
        building: Building,
        instruction: str,
        start: str,
        heading_rad: float,
        max_steps: int,
        far_candidates: int,
        perceives: Collection[str] = (WORDS,),
        matches: Matches | None = None,
    ):
        if not math.isfinite(heading_rad):
            raise UserError(f"the heading is {heading_rad}, and a number of radians is needed")
        self._building, self._perceives, self._matches = building, perceives, matches
        first = self._panorama(building.require(start), math.fmod(heading_rad, math.tau))
        self.map = RunMap(instruction, first, max_steps, far_candidates)

    def candidate(self, viewpoint: str) -> Candidate:
        """As `RunMap.candidate`, but a viewpoint that the building lacks is reported as such."""
        return self.map.candidate(self._building.require(viewpoint))

    def take(self, candidate: Candidate) -> None:
        self.map.take(candidate)
        self.observe()

    def observe(self) -> None:
        """Gives the map the panorama at the end of its last move, if it is waiting for one."""
        if self.map.needs_panorama:
            self.map.see(self._panorama(self.map.viewpoint, self.map.heading_rad))

    def follow_up(self, instruction: str, max_steps: int) -> None:
        """Replaces `map` with that of a further instruction, which begins where this one stands."""
        self.map = self.map.follow_up(instruction, self._panorama(self.map.viewpoint, self.map.heading_rad), max_steps)

    def replay(self, path: Sequence[str]) -> None:
        """Walks a path that begins where it stands."""
        for viewpoint in path[1:]:
            self.take(self.candidate(viewpoint))

    def _panorama(self, viewpoint: str, heading_rad: float) -> Panorama:
        panorama = panorama_at(self._building, viewpoint, heading_rad, self._perceives)
        return panorama if self._matches is None else replace(panorama, matches=self._matches[viewpoint])


def panorama_at(building: Building, viewpoint: str, heading_rad: float, perceives: Collection[str]) -> Panorama:
    """Each of `perceives` is `WORDS`, `IMAGE`, `EMBEDDINGS` or an encoder's name.

    Words that exist are included in any case. Where embeddings have yet to be computed, the image stands in.
    """
    encoders = [name for name in perceives if name not in (WORDS, IMAGE, EMBEDDINGS)]
    embeddings = building.store.embeddings(viewpoint) if EMBEDDINGS in perceives else None
    needs_image = IMAGE in perceives or (EMBEDDINGS in perceives and building.store.lacks_embeddings(viewpoint))
    return Panorama(
        viewpoint,
        building.positions[viewpoint],
        heading_rad,
        tuple(building.links[viewpoint].values()),
        captions=building.captions(viewpoint) if WORDS in perceives else _captions_if_any(building, viewpoint),
        phrases=_phrases_if_any(building, viewpoint),
        features={encoder: _read_only(building.features(encoder, viewpoint)) for encoder in encoders},
        image=building.panorama(viewpoint).read_bytes() if needs_image else None,
        embeddings=None if embeddings is None else _read_only(embeddings),
    )


def _captions_if_any(building: Building, viewpoint: str) -> tuple[Slot, ...]:
    with suppress(NotFoundError):
        return building.captions(viewpoint)
    return ()


def _phrases_if_any(building: Building, viewpoint: str) -> tuple[tuple[str, ...], ...]:
    if building.store.has_phrases:
        with suppress(NotFoundError):
            return tuple(map(tuple, building.store.phrases(viewpoint)))
    return ()


def _read_only(array: np.ndarray) -> np.ndarray:
    view = array.view()
    view.flags.writeable = False
    return view
