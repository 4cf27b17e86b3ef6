"""Computes what a perception needs from a building's panoramas, and keeps it."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

from PIL import Image

from evolvenav_model.perception.encoders import ENCODERS, Encoder
from evolvenav_model.perception.siglip import PanoramaEmbedder, panorama_embedder
from evolvenav_model.perception.tagger import tag
from evolvenav_world.env.building import Building
from evolvenav_world.views.captions import write_captions
from evolvenav_world.views.embeddings import write_embeddings
from evolvenav_world.views.store import WORDS

READ_AHEAD = min(8, os.cpu_count() or 1)  # panoramas that are decoded and cut while the model works
T = TypeVar("T")


def load_perceiver(perception: str) -> PanoramaEmbedder | Encoder:
    return panorama_embedder() if perception == WORDS else ENCODERS[perception]()


def perceive(
    building: Building,
    perception: str,
    progress: Callable[[int, int], object] = lambda done, total: None,
    load: Callable[[str], PanoramaEmbedder | Encoder] = load_perceiver,
) -> None:
    """`perception` is "words" or an encoder's name. Only what is missing is computed, so the same call resumes.

    Words are read from embeddings, which are kept too.
    `progress` is told how many panoramas are done, and of how many. `load` lets several buildings share a model.
    """
    waiting, store = waiting_for(building, perception), building.store
    progress(0, len(waiting))
    if waiting:
        model = load(perception)
        for done, (viewpoint, views) in enumerate(read_ahead(building, waiting, model.views), 1):
            if isinstance(model, PanoramaEmbedder):
                embeddings = model(views)
                store.cache_embeddings(viewpoint, embeddings)
                store.cache_tags(viewpoint, tag(embeddings))
            else:
                store.cache_features(perception, viewpoint, model(views).numpy())
            progress(done, len(waiting))
    if perception == WORDS:
        _write_beside(building)


def waiting_for(building: Building, perception: str) -> list[str]:
    lacking = set(building.unperceived(perception))
    return [
        v for v in building.positions if v in lacking or (perception == WORDS and building.store.lacks_embeddings(v))
    ]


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


def _write_beside(building: Building) -> None:
    """A building folder gets its own copies if it can be written, so that they travel with it."""
    store = building.store
    if not (store.captions_file and store.embeddings_file and os.access(store.captions_file.parent, os.W_OK)):
        return
    if not store.captions_file.exists():
        write_captions(
            store.captions_file, {viewpoint: building.captions(viewpoint) for viewpoint in building.positions}
        )
    embeddings = {v: found for v in building.positions if (found := store.embeddings(v)) is not None}
    if embeddings and not store.embeddings_file.exists():
        write_embeddings(store.embeddings_file, embeddings)
