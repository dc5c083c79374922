"""The one way from a file to upright sRGB pixels, so that tile, features and export agree."""

import io
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, UnidentifiedImageError

from reid_desktop.domain.items import Box
from reid_desktop.features.exif import capture_time, is_on_its_side, upright
from reid_desktop.features.files import MAX_PIXELS, Unreadable, reading

# Pillow would also open EPS and others, some of them by running another program.
FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "GIF", "PPM", "AVIF", "HEIF", "JPEG2000", "TGA")
MAX_FILE_BYTES = 2**30
THUMBNAIL_SIDE = 256
THUMBNAIL_PIXELS = 24_000
THUMBNAIL_QUALITY = 75
_TOO_LARGE = f"it has more than {MAX_PIXELS // 10**6} megapixels"

pillow_heif.register_heif_opener(thumbnails=False, depth_images=False, aux_images=False)
Image.MAX_IMAGE_PIXELS = MAX_PIXELS
logging.getLogger("PIL").addHandler(logging.NullHandler())


def load_image(path: Path) -> Image.Image:
    """An image file as upright RGB."""
    return decode(read_image_file(path), path)[0]


def upright_size(path: Path) -> tuple[int, int]:
    """Width and height, from the file's header alone."""
    with reading(path), _decoding(path), Image.open(path, formats=FORMATS) as image:
        return (image.height, image.width) if is_on_its_side(image) else image.size


def read_image_file(path: Path) -> bytes:
    with reading(path) as size:
        if size > MAX_FILE_BYTES:
            raise Unreadable(path, f"it is larger than {MAX_FILE_BYTES // 2**30} GB")
        return path.read_bytes()


def decode(
    data: bytes, path: Path, least_side: int | None = None
) -> tuple[Image.Image, datetime | None]:
    """Upright RGB and the capture time. With `least_side`, a large JPEG is decoded smaller."""
    with _decoding(path):
        image = Image.open(io.BytesIO(data), formats=FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise Unreadable(path, _TOO_LARGE)
        if least_side:
            image.draft(None, (least_side, least_side))
        image.load()
        time = capture_time(image)
        rgb = _as_srgb(upright(image))
    rgb.info = {}  # Whoever saves these pixels must not pass on a location or a stale profile.
    return rgb, time


def crop(image: Image.Image, box: Box | None, path: Path) -> tuple[Image.Image, Box | None]:
    """The part of a box that lies inside the image: its pixels, and the clipped box."""
    if box is None:
        return image, None
    left, top = max(box.x, 0), max(box.y, 0)
    right, bottom = min(box.x + box.width, image.width), min(box.y + box.height, image.height)
    if right <= left or bottom <= top:
        raise Unreadable(
            path, f"the box has no pixel inside the {image.width}×{image.height} image"
        )
    return image.crop((left, top, right, bottom)), Box(left, top, right - left, bottom - top)


def thumbnail(image: Image.Image) -> bytes:
    """A JPEG of about 5 KB at most, whatever the crop's shape."""
    area = image.width * image.height
    scale = min(1, THUMBNAIL_SIDE / max(image.size), (THUMBNAIL_PIXELS / area) ** 0.5)
    width, height = (max(1, round(side * scale)) for side in image.size)
    small = image.resize((width, height), reducing_gap=2)
    jpeg = io.BytesIO()
    small.save(jpeg, "JPEG", quality=THUMBNAIL_QUALITY, optimize=True)
    return jpeg.getvalue()


@contextmanager
def _decoding(path: Path) -> Iterator[None]:
    # They name no file, and what matters is raised. `catch_warnings` is not safe with threads.
    warnings.filterwarnings("ignore", module=r"PIL\.")
    try:
        yield
    except Unreadable:
        raise
    except (Image.DecompressionBombError, Image.DecompressionBombWarning) as error:
        raise Unreadable(path, _TOO_LARGE) from error
    except UnidentifiedImageError as error:
        raise Unreadable(path, "it is not an image in a supported format") from error
    except Exception as error:  # Pillow's decoders answer broken files with any kind of error.
        raise Unreadable(path, f"the image is damaged ({error})") from error


def _as_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = _as_eight_bits(image)
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile and image.mode in ("RGB", "CMYK"):
        with suppress(ImageCms.PyCMSError):  # Viewers ignore a broken profile too.
            srgb = ImageCms.createProfile("sRGB")
            converted = ImageCms.profileToProfile(
                image, io.BytesIO(profile), srgb, outputMode="RGB"
            )
            image = converted or image
    return image.convert("RGB")


def _as_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey, which Pillow's own conversion clips to white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0).clip(min=0)
    brightest = float(values.max())
    if image.mode == "F" and brightest <= 1:
        white = 1.0
    elif 2**12 <= brightest < 2**16:
        white = 2**16 - 1
    else:  # Sensors of 10 or 12 bits fill so little of the range that they would look black.
        white = max(brightest, 255)
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
