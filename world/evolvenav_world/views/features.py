"""Image features in NaviLLM's layout: one HDF5 file for an encoder, with a dataset `<scan>_<viewpoint>` each."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import h5py
import numpy as np

from evolvenav_world.errors import UserError
from evolvenav_world.files import replacing

EVA, SIGLIP = "EVA02-CLIP-L-14-336", "siglip-base-patch16-224"
ENCODER_WIDTHS = {EVA: 1024, SIGLIP: 768}


def encoder_width(encoder: str) -> int:
    if encoder not in ENCODER_WIDTHS:
        raise UserError(f"there is no image encoder {encoder!r}: choose from {', '.join(ENCODER_WIDTHS)}")
    return ENCODER_WIDTHS[encoder]


def features_file(root: Path, encoder: str) -> Path:
    return root / "eva_features" / f"mp3d_{encoder}.hdf5"


def write_features(path: Path, encoder: str, rows: Iterable[tuple[str, str, np.ndarray]]) -> None:
    """Each row is a building's id, a viewpoint and its features, [36, width]."""
    with replacing(path) as scratch, h5py.File(scratch, "w") as file:
        file.attrs["encoder"] = encoder
        for building, viewpoint, features in rows:
            file[f"{building}_{viewpoint}"] = features


def find_features(path: Path, encoder: str, building: str, viewpoint: str) -> h5py.Dataset | None:
    """The dataset, with its shape checked and its numbers not yet read."""
    if not path.is_file():
        return None
    width, file = encoder_width(encoder), _opened(path.resolve(), path.stat().st_mtime_ns, os.getpid())
    if (made_by := file.attrs.get("encoder", encoder)) != encoder:
        raise UserError(f"{path} holds features of {made_by}, and not of {encoder}")
    found = file.get(f"{building}_{viewpoint}")
    if found is not None and not _fits(found.shape, encoder):
        raise UserError(f"{path} has shape {found.shape} for {building}_{viewpoint}, and {encoder} makes (36, {width})")
    return found


def _fits(shape: tuple[int, ...], encoder: str) -> bool:
    """EVA's files may have further columns after the features."""
    width = ENCODER_WIDTHS[encoder]
    return shape[:-1] == (36,) and (shape[1] >= width if encoder == EVA else shape[1] == width)


@lru_cache(maxsize=8)
def _opened(path: Path, modified_ns: int, process: int) -> h5py.File:
    """A handle of this process's own. It takes no lock, since shared file systems often have none."""
    try:
        return h5py.File(path, "r", locking=False)
    except OSError as error:
        raise UserError(f"{path} cannot be read as HDF5: {error}") from None
