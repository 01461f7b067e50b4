"""Image files and buffers to and from arrays."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path, PurePath
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from crack_seg_ros.support.errors import BadFrameError
from crack_seg_ros.support.files import write_atomically

Pixels = NDArray[Any]
"""An OpenCV image: uint8 and (height, width) or BGR (height, width, 3), unless said otherwise."""

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp"})
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
MAX_FRAME_PIXELS = 64_000_000
MAX_FRAME_SIDE_PX = 32_000  # OpenCV's warps address pixels with 16 bits.


def is_image_file(path: PurePath) -> bool:
    """Tell by the name; hidden files, such as macOS's `._photo.jpg`, are not images."""
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith(".")


def size_wh(image: Pixels) -> tuple[int, int]:
    """Return (width, height), the order that OpenCV's arguments use."""
    return image.shape[1], image.shape[0]


def check_frame_size(width: int, height: int) -> None:
    """Refuse an empty frame, or one past the limits, before memory is spent on it."""
    if width < 1 or height < 1:
        raise BadFrameError(f"the image is empty ({width}x{height})")
    if width * height > MAX_FRAME_PIXELS or max(width, height) > MAX_FRAME_SIDE_PX:
        raise BadFrameError(
            f"{width}x{height} is past the limit of {MAX_FRAME_PIXELS:,} pixels "
            f"and {MAX_FRAME_SIDE_PX:,} a side"
        )


def declared_size_wh(content: bytes) -> tuple[int, int]:
    """Return the upright size from an image file's header, checked against the limits."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Our own size limit is the stricter one.
            with PIL.Image.open(stream := io.BytesIO(content)) as header:
                width, height = header.size
                check_frame_size(width, height)
                # OpenCV 4 would fill the rest of a cut JPEG with grey, and say nothing.
                if content.startswith(JPEG_START) and content.find(JPEG_END, stream.tell()) < 0:
                    raise BadFrameError(f"the JPEG breaks off after {len(content)} bytes")
                exif = PIL.Image.Exif()
                exif.load(header.info.get("exif", b""))
    except PIL.Image.DecompressionBombError:
        raise BadFrameError(f"the image is past the limit of {MAX_FRAME_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError):
        raise BadFrameError(f"{len(content)} bytes are not a readable image") from None
    turned = exif.get(0x0112) in (5, 6, 7, 8)  # The orientations that swap the axes.
    return (height, width) if turned else (width, height)


def to_8_bit(image: Pixels) -> Pixels:
    """Scale 16-bit pixels by the bits in use, since many sensors fill only the low 10 or 12."""
    if image.dtype == np.uint8:
        return image
    if image.dtype != np.uint16:
        raise BadFrameError(f"pixels of type {image.dtype} are not a photograph")
    bits = max(8, int(image.max()).bit_length())
    bits += bits % 2  # Sensors come in even depths; this also steadies the exposure.
    return cv2.convertScaleAbs(image, alpha=255 / (2**bits - 1))


def decode(content: bytes, flags: int = cv2.IMREAD_COLOR) -> Pixels:
    """Return the upright 8-bit image in a JPEG, PNG or similar buffer."""
    declared_size_wh(content)
    image = cv2.imdecode(np.frombuffer(content, np.uint8), flags | cv2.IMREAD_ANYDEPTH)
    if image is None:
        raise BadFrameError(f"the image's {len(content)} bytes are truncated or corrupt")
    return to_8_bit(image)


def read_image(path: Path, flags: int = cv2.IMREAD_COLOR) -> Pixels:
    """Return `decode` of a file; an error names it."""
    try:
        return decode(path.read_bytes(), flags)
    except (BadFrameError, OSError) as error:
        raise BadFrameError(f"{path}: {error}") from None


def read_grey(path: Path) -> Pixels:
    """Return a file's single channel."""
    return read_image(path, cv2.IMREAD_GRAYSCALE)


def encode(image: Pixels, suffix: str, options: Sequence[int] = ()) -> bytes:
    """Return the bytes of an image file in the format that `suffix` names."""
    return cv2.imencode(suffix, image, list(options))[1].tobytes()


def encode_jpeg(image: Pixels, quality: int) -> bytes:
    """Return the bytes of a JPEG."""
    return encode(image, ".jpg", [cv2.IMWRITE_JPEG_QUALITY, quality])


def write_image(path: Path, image: Pixels) -> None:
    """Write an image file atomically."""
    write_atomically(path, encode(image, path.suffix))


def shrunk(image: Pixels, max_pixels: int) -> Pixels:
    """Return `image` scaled down to at most `max_pixels`; 0 means no limit."""
    width, height = size_wh(image)
    if not 0 < max_pixels < width * height:
        return image
    scale = math.sqrt(max_pixels / (width * height))
    target_wh = max(1, int(width * scale + 1e-6)), max(1, int(height * scale + 1e-6))
    # Area averaging is slow at uneven ratios: halve with it, then interpolate the rest.
    while image.shape[1] >= 2 * target_wh[0] and image.shape[0] >= 2 * target_wh[1]:
        half_wh = image.shape[1] // 2, image.shape[0] // 2
        image = cv2.resize(image, half_wh, interpolation=cv2.INTER_AREA)
    return cv2.resize(image, target_wh, interpolation=cv2.INTER_LINEAR)
