"""Computes what a perception needs from a building's panoramas, and keeps it."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from PIL import Image
from torch import Tensor

from evolvenav_model.perception.encoders import ENCODERS, Encoder
from evolvenav_model.perception.tagger import Tagger, slots_of
from evolvenav_world.env.building import Building
from evolvenav_world.views.captions import write_captions
from evolvenav_world.views.store import WORDS

READ_AHEAD = min(8, os.cpu_count() or 1)  # panoramas that are decoded and cut while the model works
T = TypeVar("T")


def load_perceiver(perception: str) -> Tagger | Encoder:
    return Tagger() if perception == WORDS else ENCODERS[perception]()


def perceive(
    building: Building,
    perception: str,
    progress: Callable[[int, int], object] = lambda done, total: None,
    load: Callable[[str], Tagger | Encoder] = load_perceiver,
) -> None:
    """`perception` is "words" or an encoder's name. Only what is missing is computed, so the same call resumes.

    `progress` is told how many panoramas are done, and of how many. `load` lets several buildings share a model.
    """
    waiting, store = building.unperceived(perception), building.store
    progress(0, len(waiting))
    if waiting:
        model = load(perception)
        for done, (viewpoint, views) in enumerate(read_ahead(building, waiting, model.views), 1):
            output: Tensor = model(views)
            if perception == WORDS:
                store.cache_tags(viewpoint, slots_of(output))
            else:
                store.cache_features(perception, viewpoint, output.numpy())
            progress(done, len(waiting))
    if perception == WORDS:
        _write_captions(building)


def read_ahead(
    building: Building, viewpoints: Sequence[str], cut: Callable[[Image.Image], T]
) -> Iterator[tuple[str, T]]:
    """Each viewpoint with its views. A missing panorama is refused before any work is done."""
    sources = {viewpoint: building.store.panoramas_of(viewpoint) for viewpoint in viewpoints}
    with ThreadPoolExecutor(READ_AHEAD) as pool:
        jobs = (pool.submit(lambda v: (v, cut(sources[v].image(v))), viewpoint) for viewpoint in viewpoints)
        queue = deque(islice(jobs, READ_AHEAD))
        while queue:
            queue.extend(islice(jobs, 1))
            yield queue.popleft().result()


def _write_captions(building: Building) -> None:
    """A building folder gets its own copy if it can be written, so that its words travel with it."""
    file = building.store.captions_file
    if file and file.name == "captions.json" and not file.exists() and os.access(file.parent, os.W_OK):
        write_captions(file, {viewpoint: building.captions(viewpoint) for viewpoint in building.positions})
