"""Running a network on frames of any size and colour."""

import cv2

from crack_seg_ros.pictures.images import Pixels, shrunk, size_wh

DEFAULT_MAX_PIXELS = 960 * 540


def network_input(image: Pixels, max_pixels: int) -> Pixels:
    """Return a BGR or grey frame as RGB of at most `max_pixels`."""
    to_rgb = cv2.COLOR_GRAY2RGB if image.ndim == 2 else cv2.COLOR_BGR2RGB
    return cv2.cvtColor(shrunk(image, max_pixels), to_rgb)


def enlarged(probability: Pixels, frame_wh: tuple[int, int]) -> Pixels:
    """Return a probability map at the size of the frame that it came from."""
    return probability if size_wh(probability) == frame_wh else cv2.resize(probability, frame_wh)
