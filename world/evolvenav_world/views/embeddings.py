"""A panorama's image-text embeddings, which let any phrase be matched against it.

Their shape is [8 headings, 2 elevations, 7 regions, width]. Heading i is 45° · i, the elevations are 30° down and
level, and a view's regions are the whole of it and then six parts.
"""

import zlib
from collections.abc import Container, Mapping
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

import numpy as np
from numpy.lib.format import read_array

from evolvenav_world.errors import UserError
from evolvenav_world.files import replacing

EMBEDDINGS = "embeddings"  # the perception's name
EMBEDDINGS_FILE = "embeddings.npz"
EMBEDDINGS_SHAPE = (8, 2, 7, 768)
MAX_ARRAY_BYTES = 1 << 17


def quantized(embeddings: np.ndarray) -> np.ndarray:
    """As they are stored, in int8. Only directions matter, so no scale is kept."""
    return np.round(embeddings * 127 / np.abs(embeddings).max(-1, keepdims=True)).astype(np.int8)


def unit_vectors(stored: np.ndarray) -> np.ndarray:
    vectors = stored.astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def read_embeddings(path: Path, viewpoints: Container[str] | None = None) -> dict[str, np.ndarray]:
    """By viewpoint, in int8. By default, of all that the file holds."""
    try:
        with ZipFile(path) as archive:
            if any(member.file_size > MAX_ARRAY_BYTES for member in archive.infolist()):
                raise ValueError("an array is larger than a panorama's embeddings")
            members = {name.removesuffix(".npy"): name for name in archive.namelist()}
            wanted = [viewpoint for viewpoint in members if viewpoints is None or viewpoint in viewpoints]
            stored = {viewpoint: read_array(archive.open(members[viewpoint])) for viewpoint in wanted}
    except (OSError, ValueError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
        raise UserError(f"{path} is malformed: {error}") from None
    for viewpoint, array in stored.items():
        if array.shape != EMBEDDINGS_SHAPE:
            raise UserError(f"{path} has shape {array.shape} for {viewpoint}, and {EMBEDDINGS_SHAPE} is needed")
        if array.dtype != np.int8 or not array.any(-1).all():
            raise UserError(f"{path} is malformed: the vectors of {viewpoint} must be int8, and none all zeros")
    return stored


def write_embeddings(path: Path, embeddings: Mapping[str, np.ndarray]) -> None:
    with replacing(path) as scratch, ZipFile(scratch, "w", ZIP_DEFLATED) as archive:
        for viewpoint, array in embeddings.items():  # np.savez would take a viewpoint named "file" for its argument
            with archive.open(f"{viewpoint}.npy", "w") as member:
                np.save(member, array)
