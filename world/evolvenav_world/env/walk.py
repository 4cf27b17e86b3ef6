"""The environment's side of a run in a stored building: it feeds the run's map one panorama at a time."""

import math
from collections.abc import Collection
from contextlib import suppress

import numpy as np

from evolvenav_world.env.building import Building
from evolvenav_world.env.panorama import IMAGE, Panorama
from evolvenav_world.env.run_map import Candidate, RunMap
from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.views.captions import Slot
from evolvenav_world.views.store import WORDS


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
    ):
        if not math.isfinite(heading_rad):
            raise UserError(f"the heading is {heading_rad}, and a number of radians is needed")
        self._building, self._perceives = building, perceives
        first = panorama_at(building, building.require(start), math.fmod(heading_rad, math.tau), perceives)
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
            self.map.see(panorama_at(self._building, self.map.viewpoint, self.map.heading_rad, self._perceives))


def panorama_at(building: Building, viewpoint: str, heading_rad: float, perceives: Collection[str]) -> Panorama:
    """Each of `perceives` is `WORDS`, `IMAGE` or an encoder's name. Words that exist are included in any case."""
    encoders = [name for name in perceives if name not in (WORDS, IMAGE)]
    return Panorama(
        viewpoint,
        building.positions[viewpoint],
        heading_rad,
        tuple(building.links[viewpoint].values()),
        captions=building.captions(viewpoint) if WORDS in perceives else _captions_if_any(building, viewpoint),
        phrases=_phrases_if_any(building, viewpoint),
        features={encoder: _read_only(building.features(encoder, viewpoint)) for encoder in encoders},
        image=building.panorama(viewpoint).read_bytes() if IMAGE in perceives else None,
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
