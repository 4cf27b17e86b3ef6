"""Equirectangular photos, with what they say of themselves: the EXIF orientation, and GPano's crop and pose."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

import numpy as np
from PIL import ExifTags, Image, ImageOps
from scipy.ndimage import map_coordinates
from scipy.spatial.transform import Rotation

from evolvenav_world.errors import UserError
from evolvenav_world.importers.pictures import MAX_WIDTH
from evolvenav_world.importers.source import Source
from evolvenav_world.importers.tour import Picture
from evolvenav_world.views.images import opened

QUARTER_TURNS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
SHAPE_TOLERANCE = 0.02


class Framing(NamedTuple):
    """The part of the sphere that a photo shows, and how the camera was held."""

    across_deg: float = 360
    high_deg: float = 180
    elevation_deg: float = 0  # of the photo's middle
    pitch_deg: float = 0
    roll_deg: float = 0
    heading_deg: float | None = None  # of the photo's centre, by a compass

    @property
    def is_whole(self) -> bool:
        return (self.across_deg, self.high_deg) == (360, 180)


class Photosphere(NamedTuple):
    path: Path
    size: tuple[int, int]  # as it is shown
    is_oriented: bool  # whether its EXIF orientation applies
    framing: Framing


def read_photosphere(path: Path, source: Source, ignore_xmp: bool = False) -> Photosphere:
    """Editors often keep the tags of a photo that they crop or turn. Tags that contradict its shape are reported."""
    with opened(path) as image:
        size, is_turned = image.size, image.getexif().get(ExifTags.Base.Orientation) in QUARTER_TURNS
        try:
            tags = {} if ignore_xmp else dict(_numbers(image.getxmp()))
        except (ParseError, ValueError, RecursionError):
            tags = {}
            source.warn(f"{path.name}: its XMP data is malformed, and is not applied")
    framing, crop_ratio = _framing(tags)
    is_stale = is_turned and _has_ratio(size, crop_ratio or 2) and not _has_ratio(size[::-1], crop_ratio or 2)
    if is_stale:
        source.warn(f"{path.name}: its EXIF orientation would stand the panorama on end, and is not applied")
    elif is_turned:
        size = size[1], size[0]
    if crop_ratio and not _has_ratio(size, crop_ratio):
        source.warn(f"{path.name}: the crop in its XMP data has another shape than the photo, and is not applied")
        framing = framing._replace(across_deg=360, high_deg=180, elevation_deg=0)
    return Photosphere(path, size, not is_stale, framing)


def _has_ratio(size: tuple[int, ...], ratio: float) -> bool:
    return math.isclose(size[0], ratio * size[1], rel_tol=SHAPE_TOLERANCE)


def _numbers(xmp: Any, name: str = "") -> Iterator[tuple[str, float]]:
    """By tag, whether they are written as attributes or as elements."""
    if isinstance(xmp, dict):
        for key, value in xmp.items():
            yield from _numbers(value, key)
    elif isinstance(xmp, list):
        for value in xmp:
            yield from _numbers(value, name)
    else:
        with suppress(ValueError, TypeError):
            if math.isfinite(number := float(xmp)):
                yield name, number


def _framing(tags: dict[str, float]) -> tuple[Framing, float | None]:
    """Also returns the crop's width over its height, if there is a crop."""
    heading_deg = tags.get("PoseHeadingDegrees")
    pose = Framing(360, 180, 0, tags.get("PosePitchDegrees", 0), tags.get("PoseRollDegrees", 0), heading_deg)
    width, height = (tags.get(f"CroppedAreaImage{side}Pixels", 0) for side in ("Width", "Height"))
    full_width = tags.get("FullPanoWidthPixels", 0)
    full_height = tags.get("FullPanoHeightPixels", full_width / 2)
    if min(width, height, full_width, full_height) < 1:
        return pose, None
    left = tags.get("CroppedAreaLeftPixels", (full_width - width) / 2)
    top = tags.get("CroppedAreaTopPixels", (full_height - height) / 2)
    centre_yaw_deg = ((left + width / 2) / full_width - 0.5) * 360
    cropped = pose._replace(
        across_deg=np.clip(width / full_width * 360, 1, 360).item(),
        high_deg=np.clip(height / full_height * 180, 1, 180).item(),
        elevation_deg=np.clip((0.5 - (top + height / 2) / full_height) * 180, -90, 90).item(),
        heading_deg=None if heading_deg is None else heading_deg + centre_yaw_deg,
    )
    return cropped, width / height


def framed_photo(photo: Photosphere) -> Picture:
    """The whole sphere, level, with the photo's centre at yaw 0. What the photo does not show is black."""
    if not photo.framing.is_whole:
        return levelled(partial(_padded, photo), photo.framing)
    if not _has_ratio(photo.size, 2):
        width, height = photo.size
        raise UserError(
            f"{photo.path} is {width}×{height}, and an equirectangular photo is twice as wide as it is high, "
            "unless its XMP data or its tour says which part it shows"
        )
    return levelled(partial(_upright, photo), photo.framing)


def _upright(photo: Photosphere) -> Image.Image:
    with opened(photo.path) as image:
        image.thumbnail((MAX_WIDTH, MAX_WIDTH), reducing_gap=1.0)  # a JPEG is shrunk as it is decoded
        if photo.is_oriented:
            ImageOps.exif_transpose(image, in_place=True)
        return image.convert("RGB")


def _padded(photo: Photosphere) -> Image.Image:
    across_deg, high_deg, elevation_deg, *_ = photo.framing
    width = 2 * max(round(min(photo.size[0] * 360 / across_deg, MAX_WIDTH) / 2), 1)
    whole, scale = Image.new("RGB", (width, width // 2)), width / 360
    part = _upright(photo).resize((math.ceil(across_deg * scale), math.ceil(high_deg * scale)))
    whole.paste(part, ((width - part.width) // 2, round((90 - elevation_deg - high_deg / 2) * scale)))
    return whole


def levelled(picture: Picture, framing: Framing) -> Picture:
    """As Pannellum shows it: a positive pitch means that the camera looked up."""
    if not framing.pitch_deg and not framing.roll_deg:
        return picture
    to_camera = Rotation.from_euler("xy", (framing.roll_deg, framing.pitch_deg), degrees=True).as_matrix()
    return lambda: _rotated(picture(), to_camera)


def _rotated(image: Image.Image, to_camera: np.ndarray) -> Image.Image:
    """`to_camera` acts on rays whose axes are ahead, right and up."""
    width, height = image.size
    planes = np.pad(np.asarray(image).transpose(2, 0, 1), ((0, 0), (0, 0), (1, 1)), "wrap")
    yaws_rad = ((np.arange(width) + 0.5) / width - 0.5) * math.tau
    rotated = np.empty((height, width, 3), np.uint8)
    for row in range(height):
        pitch_rad = (0.5 - (row + 0.5) / height) * math.pi
        level = math.cos(pitch_rad)
        rays = np.stack([level * np.cos(yaws_rad), level * np.sin(yaws_rad), np.full(width, math.sin(pitch_rad))])
        ahead, right, up = to_camera @ rays
        rows = (0.5 - np.arcsin(up.clip(-1, 1)) / math.pi) * height - 0.5
        columns = (np.arctan2(right, ahead) / math.tau + 0.5) * width + 0.5
        for channel, plane in enumerate(planes):
            rotated[row, :, channel] = map_coordinates(plane, (rows, columns), order=1, mode="nearest")
    return Image.fromarray(rotated)
