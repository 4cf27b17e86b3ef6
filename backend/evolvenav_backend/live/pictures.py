"""From an observation's pictures to one equirectangular image, with heading 0 at its centre."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from PIL import Image, ImageOps, UnidentifiedImageError

from evolvenav_backend.schemas.common import LIMITS
from evolvenav_backend.schemas.observations import LiveObservation
from evolvenav_world.env.geometry import wrap
from evolvenav_world.errors import UserError
from evolvenav_world.importers.photospheres import SHAPE_TOLERANCE
from evolvenav_world.importers.pictures import turned
from evolvenav_world.views.stitching import Shot, shots_to_panorama

MAX_WIDTH = 2048  # as it is stored
STITCHED_HEIGHT = 768  # what the image-text model's views are cut from
TOO_MANY_PIXELS = "the pictures have more pixels together than 8192×4096, which is the limit"


def check_headers(observation: LiveObservation) -> None:
    """Decodes no pixel, so that a refusal is quick."""
    pixels = 0
    for name, content in observation.pictures.items():
        with _opened(name, content) as image:
            pixels += image.width * image.height
        if pixels > LIMITS.picture_pixels:
            raise UserError(TOO_MANY_PIXELS)
        if observation.panorama is not None and not _is_sphere(max(image.size), min(image.size)):
            raise _not_a_sphere(image)


def whole_panorama(observation: LiveObservation) -> Image.Image:
    images = [_decoded(name, content, observation.images is None) for name, content in observation.pictures.items()]
    if observation.images:
        pairs = zip(images, observation.images, strict=True)
        shots = [Shot(image, wrap(photo.heading), photo.elevation, photo.fov) for image, photo in pairs]
        return shots_to_panorama(shots, STITCHED_HEIGHT)
    centre_rad = observation.heading if observation.panorama_heading is None else observation.panorama_heading
    return turned(lambda: images[0], wrap(centre_rad))()


def _decoded(name: str, content: bytes, is_panorama: bool) -> Image.Image:
    """Upright by its EXIF orientation, unless that would stand a panorama on end. No metadata is kept."""
    with _opened(name, content) as image:
        image.thumbnail((MAX_WIDTH, MAX_WIDTH), reducing_gap=1.0)  # a JPEG is shrunk as it is decoded
        choices = [ImageOps.exif_transpose(image), image]
        if not (fitting := [each for each in choices if not is_panorama or _is_sphere(*each.size)]):
            raise _not_a_sphere(image)
        upright = fitting[0]
        if upright.mode == "I;16":  # converting it would clip all but the darkest greys to white
            upright = upright.point(lambda value: value / 257)
        plain = upright.convert("RGB")
    plain.info.clear()
    return plain


def _is_sphere(width: int, height: int) -> bool:
    return math.isclose(width, 2 * height, rel_tol=SHAPE_TOLERANCE)


def _not_a_sphere(image: Image.Image) -> UserError:
    return UserError(
        f"the panorama is {image.width}×{image.height}, and an equirectangular picture is twice as wide as it is "
        "high: send ordinary photos as images"
    )


@contextmanager
def _opened(name: str, content: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(BytesIO(content), formats=("JPEG", "PNG")) as image:
            yield image
    except Image.DecompressionBombError:
        raise UserError(TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        raise UserError(f"observation.{name} is not a JPEG or PNG picture") from None
    except (OSError, SyntaxError, ValueError) as error:  # Pillow raises all three for a damaged file
        raise UserError(f"observation.{name} cannot be read as a picture: {error}") from None
