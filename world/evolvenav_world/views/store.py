"""A building's panoramas, and what has been made from them. The data root's files come first, and then the cache."""

import zlib
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import h5py
import numpy as np

from evolvenav_world.errors import NotFoundError
from evolvenav_world.files import cache_folder, replacing
from evolvenav_world.views.captions import Captions, Slot, read_captions, write_captions
from evolvenav_world.views.embeddings import EMBEDDINGS, EMBEDDINGS_FILE, read_embeddings, write_embeddings
from evolvenav_world.views.features import encoder_width, features_file, find_features
from evolvenav_world.views.landmarks import ROOMS, THINGS
from evolvenav_world.views.panoramas import Panoramas
from evolvenav_world.views.phrases import phrases_file, read_phrases

WORDS = "words"  # the perception that is no image encoder
TAGS_FOLDER = f"tags-{zlib.crc32(repr(ROOMS + THINGS).encode()):08x}"  # another list of landmarks gives other tags


@dataclass
class ViewStore:
    """Each file is read once. A perception is `WORDS` or an encoder's name."""

    building: str
    root: Path | None = None
    captions_file: Path | None = None
    panoramas: Panoramas | None = None
    _tags: Captions = field(default_factory=dict)
    _features: dict[tuple[str, str], np.ndarray] = field(default_factory=dict)
    _phrases: dict[str, list[list[str]]] = field(default_factory=dict)

    def panoramas_of(self, viewpoint: str) -> Panoramas:
        if not self.panoramas or not self.panoramas.has(viewpoint):
            raise NotFoundError(f"building {self.building} has no panorama of viewpoint {viewpoint!r}")
        return self.panoramas

    def read_captions(self) -> Captions:
        return read_captions(self.captions_file) if self.captions_file and self.captions_file.exists() else {}

    def tags(self, viewpoint: str) -> tuple[Slot, ...]:
        """The words of a viewpoint that the captions file lacks."""
        if viewpoint not in self._tags:
            if not self.is_cached(WORDS, viewpoint):
                raise self._absent("captions", viewpoint, self.captions_file, "")
            self._tags |= read_captions(self._cache_file(WORDS, viewpoint))
        return self._tags[viewpoint]

    def cache_tags(self, viewpoint: str, slots: tuple[Slot, ...]) -> None:
        write_captions(self._cache_file(WORDS, viewpoint), {viewpoint: slots})

    @property
    def embeddings_file(self) -> Path | None:
        """A building folder has one beside its captions. A Matterport scan has none."""
        in_folder = self.captions_file and self.captions_file.name == "captions.json"
        return self.captions_file.with_name(EMBEDDINGS_FILE) if self.captions_file and in_folder else None

    @cached_property
    def _embeddings(self) -> dict[str, np.ndarray]:
        file = self.embeddings_file
        return read_embeddings(file) if file and file.exists() else {}

    def embeddings(self, viewpoint: str) -> np.ndarray | None:
        if viewpoint not in self._embeddings and self.is_cached(EMBEDDINGS, viewpoint):
            self._embeddings.update(read_embeddings(self._cache_file(EMBEDDINGS, viewpoint)))
        return self._embeddings.get(viewpoint)

    def cache_embeddings(self, viewpoint: str, embeddings: np.ndarray) -> None:
        write_embeddings(self._cache_file(EMBEDDINGS, viewpoint), {viewpoint: embeddings})

    def lacks_embeddings(self, viewpoint: str) -> bool:
        """True of a building folder's panorama that was never embedded, as in one that release 0.1.0 imported."""
        has_photo = self.embeddings_file is not None and self.panoramas is not None and self.panoramas.has(viewpoint)
        return has_photo and self.embeddings(viewpoint) is None

    def features(self, encoder: str, viewpoint: str) -> np.ndarray:
        if (encoder, viewpoint) not in self._features:
            width = encoder_width(encoder)
            self._features[encoder, viewpoint] = np.array(self._source(encoder, viewpoint)[:, :width], np.float32)
        return self._features[encoder, viewpoint]

    def _source(self, encoder: str, viewpoint: str) -> np.ndarray | h5py.Dataset:
        if (dataset := self.dataset(encoder, viewpoint)) is not None:
            return dataset
        if self.is_cached(encoder, viewpoint):
            return np.load(self._cache_file(encoder, viewpoint))
        file = self.root and features_file(self.root, encoder)
        raise self._absent(f"features of {encoder}", viewpoint, file, f" --encoder {encoder}")

    def dataset(self, encoder: str, viewpoint: str) -> h5py.Dataset | None:
        if self.root is None:
            return None
        return find_features(features_file(self.root, encoder), encoder, self.building, viewpoint)

    def cache_features(self, encoder: str, viewpoint: str, features: np.ndarray) -> None:
        with replacing(self._cache_file(encoder, viewpoint)) as scratch, scratch.open("wb") as file:
            np.save(file, features)

    @cached_property
    def has_phrases(self) -> bool:
        return self.root is not None and (self.root / "t2t_landmarks" / self.building).is_dir()

    def phrases(self, viewpoint: str) -> list[list[str]]:
        if self.root and viewpoint not in self._phrases:
            self._phrases[viewpoint] = read_phrases(phrases_file(self.root / "t2t_landmarks", self.building, viewpoint))
        return self._phrases[viewpoint]

    def is_cached(self, perception: str, viewpoint: str) -> bool:
        has_panorama = self.panoramas is not None and self.panoramas.has(viewpoint)
        return has_panorama and self._cache_file(perception, viewpoint).is_file()

    def _cache_file(self, perception: str, viewpoint: str) -> Path:
        special = {WORDS: (TAGS_FOLDER, ".json"), EMBEDDINGS: (EMBEDDINGS, ".npz")}
        kind, suffix = special.get(perception, (perception, ".npy"))
        return cache_folder() / kind / self.building / (self.panoramas_of(viewpoint).cache_name(viewpoint) + suffix)

    def _absent(self, what: str, viewpoint: str, file: Path | None, option: str) -> NotFoundError:
        where = f" ({file} {'lacks it' if file.exists() else 'is missing'})" if file else ""
        return NotFoundError(
            f"building {self.building} has no {what} for viewpoint {viewpoint}{where}: "
            f"`evolvenav data features{option} --building {self.building}` makes them from the panoramas"
        )
