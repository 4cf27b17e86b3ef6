"""Reading and writing images, so that a bad or huge one is named."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PIL import Image, UnidentifiedImageError

from evolvenav_world.errors import NotFoundError, UserError
from evolvenav_world.files import replacing

MAX_PIXELS = 16384 * 8192


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """The image with its header read, and its pixels not yet."""
    try:
        with Image.open(path, formats=("JPEG", "PNG", "WEBP")) as image:
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield image
    except Image.DecompressionBombError:
        raise UserError(f"{path} has more pixels than 16384×8192, which is the limit") from None
    except FileNotFoundError:
        raise NotFoundError(f"{path} is missing") from None
    except UnidentifiedImageError:
        raise UserError(f"{path} is not a JPEG, PNG or WebP image") from None
    except OSError as error:
        raise UserError(f"{path} cannot be read as an image: {error.strerror or error}") from None


def read_image(path: Path, max_width: int | None = None) -> Image.Image:
    with opened(path) as image:
        if max_width:
            image.thumbnail((max_width, image.height), reducing_gap=1.0)  # a JPEG is shrunk as it is decoded
        return image.convert("RGB")


def write_jpeg(path: Path, image: Image.Image) -> None:
    with replacing(path) as scratch:
        image.save(scratch, "JPEG", quality=88)
