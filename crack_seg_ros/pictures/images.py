"""Image files and buffers to and from arrays."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
from numpy.typing import NDArray

from crack_seg_ros.support.errors import BadFrameError
from crack_seg_ros.support.files import write_atomically

Pixels = NDArray[Any]
"""An OpenCV image: uint8 and (height, width) or BGR (height, width, 3), unless said otherwise."""

IMAGE_NAME = re.compile(
    r"[^.].*\.(png|jpe?g|jfif|jp2|bmp|tiff?|webp|avif|hei[cf]|p[bgpn]m)", re.IGNORECASE | re.DOTALL
)
TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
HEIF_BRANDS = (b"ftyphei", b"ftyphev", b"ftypmif", b"ftypmsf")
OPENCV_FORMATS = ("JPEG", "MPO", "PNG", "PPM", "JPEG2000")  # It is faster, and keeps 16 bits.
JPEG_REDUCTIONS = {4: cv2.IMREAD_REDUCED_GRAYSCALE_4, 2: cv2.IMREAD_REDUCED_GRAYSCALE_2}
ORIENTATION_TAG, SUBFILE_TAG, BITS_TAG = 0x0112, 0x00FE, 0x0102
JPEG_START, JPEG_END = b"\xff\xd8", b"\xff\xd9"
MAX_FRAME_PIXELS = 64_000_000
MAX_FRAME_SIDE_PX = 32_000  # OpenCV's warps address pixels with 16 bits.


def is_image_file(path: PurePath) -> bool:
    """Tell whether the name claims an image. Hidden ones, such as `._photo.jpg`, do not."""
    return bool(IMAGE_NAME.fullmatch(path.name))


def holds_image(path: Path) -> bool:
    """Tell by the content."""
    try:
        with path.open("rb") as file, opened(file) as image:
            image.load()  # Pillow names some formats that it cannot decode.
    except BadFrameError:
        return False
    return True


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


@contextmanager
def opened(file: IO[bytes]) -> Iterator[PIL.Image.Image]:
    """Give an image whose header is read and within the limits. Any failure is a bad frame."""
    length = file.seek(0, io.SEEK_END)
    file.seek(4)
    if file.read(7) in HEIF_BRANDS:
        import pi_heif

        pi_heif.register_heif_opener()
    try:
        with PIL.Image.open(file) as image:
            check_frame_size(*image.size)
            if getattr(image, "tag_v2", {}).get(SUBFILE_TAG, 0) & 1:
                raise BadFrameError("only the preview of a raw photograph can be read; develop it")
            yield image
    except PIL.Image.DecompressionBombError:
        raise BadFrameError(f"the image is past the limit of {MAX_FRAME_PIXELS:,} pixels") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
        raise BadFrameError(f"{length} bytes are not a readable image") from None


def declared_size_wh(content: bytes) -> tuple[int, int]:
    """Return the upright size from an image file's header, checked against the limits."""
    with opened(io.BytesIO(content)) as image:
        exif = PIL.Image.Exif()
        exif.load(image.info.get("exif", b""))  # `getexif` would decode a whole PNG.
        return image.size[::-1] if exif.get(ORIENTATION_TAG) in (5, 6, 7, 8) else image.size


def to_8_bit(image: Pixels) -> Pixels:
    """Scale 16-bit pixels by the bits in use, since many sensors fill only the low 10 or 12."""
    if image.dtype == np.uint8:
        return image
    if image.dtype != np.uint16:
        raise BadFrameError(f"pixels of type {image.dtype} are not a photograph")
    bits = max(8, int(image.max()).bit_length())
    bits += bits % 2  # Sensors come in even depths; this also steadies the exposure.
    return cv2.convertScaleAbs(image, alpha=255 / (2**bits - 1))


def decode(content: bytes, *, grey: bool = False, reduction: int = 1) -> Pixels:
    """Return the upright 8-bit image in a JPEG, PNG or similar buffer; a JPEG can be reduced."""
    if content.startswith(TIFF_STARTS) and not _is_shallow(content):
        pixels = _deep_tiff(content)
    else:
        with opened(stream := io.BytesIO(content)) as image:
            if image.format in OPENCV_FORMATS:
                flags = cv2.IMREAD_ANYDEPTH | (cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_COLOR)
                if content.startswith(JPEG_START):
                    # OpenCV 4 would fill the rest of a cut JPEG with grey, and say nothing.
                    if content.find(JPEG_END, stream.tell()) < 0:
                        raise BadFrameError(f"the JPEG breaks off after {len(content)} bytes")
                    flags |= JPEG_REDUCTIONS.get(reduction, 0)
                return _by_opencv(content, flags)
            upright = PIL.ImageOps.exif_transpose(image).convert("RGB")
            pixels = cv2.cvtColor(np.asarray(upright), cv2.COLOR_RGB2BGR)
    if grey == (pixels.ndim == 2):
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY if grey else cv2.COLOR_GRAY2BGR)


def _by_opencv(content: bytes, flags: int) -> Pixels:
    image = cv2.imdecode(np.frombuffer(content, np.uint8), flags)
    if image is None:
        raise BadFrameError(f"the image's {len(content)} bytes are truncated or corrupt")
    return to_8_bit(image)


def _is_shallow(tiff: bytes) -> bool:
    try:
        with PIL.Image.open(io.BytesIO(tiff)) as image:
            return bool(max(getattr(image, "tag_v2", {}).get(BITS_TAG, [1])) <= 8)
    except (OSError, ValueError, PIL.Image.DecompressionBombError):
        return False


def _deep_tiff(content: bytes) -> Pixels:
    from crack_seg_ros.pictures.deep_tiff import DeepTiff

    try:
        tiff = DeepTiff(content)
        check_frame_size(*tiff.size_wh)
        image = PIL.Image.fromarray(to_8_bit(tiff.pixels()))
    except BadFrameError:
        raise
    except Exception as error:  # Each codec has errors of its own.
        raise BadFrameError(f"{len(content)} bytes are not a readable TIFF: {error}") from None
    image.getexif()[ORIENTATION_TAG] = tiff.orientation
    return np.array(PIL.ImageOps.exif_transpose(image))


def read_image(path: Path, *, grey: bool = False) -> Pixels:
    """Return `decode` of a file; an error names it."""
    try:
        return decode(path.read_bytes(), grey=grey)
    except (BadFrameError, OSError) as error:
        raise BadFrameError(f"{path}: {error}") from None


def read_grey(path: Path) -> Pixels:
    """Return a file's single channel."""
    return read_image(path, grey=True)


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
