"""A crack's photograph in the survey."""

from crack_seg_ros.pictures.images import Pixels, encode_jpeg, shrunk

MARGIN_PX = 60
MAX_PIXELS = 400 * 300
JPEG_QUALITY = 75


def photo_jpeg(image: Pixels, box_xywh: tuple[float, ...]) -> bytes:
    """Return the box and its surroundings, with nothing drawn over the crack."""
    x, y, width, height = map(round, box_xywh)
    rows = slice(max(0, y - MARGIN_PX), y + height + MARGIN_PX)
    columns = slice(max(0, x - MARGIN_PX), x + width + MARGIN_PX)
    crop = shrunk(image[rows, columns], MAX_PIXELS)
    return encode_jpeg(crop, JPEG_QUALITY)
