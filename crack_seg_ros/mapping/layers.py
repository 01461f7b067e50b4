"""What the map holds about each cell of ground."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from crack_seg_ros.pictures.layers import CRACK, REGIONS

PICTURE, QUALITY, VERDICT, STATION = "picture", "quality", "verdict", "station"
WIDTH, WIDTH_PX, LOOKS = "width", "width_px", "looks"
WIDTH_UNIT_M = 1e-4


class Verdict(IntEnum):
    """Whether a cell was judged, or why not. Surveys store these numbers."""

    UNSEEN = 0
    JUDGED = 1
    NOT_PAVEMENT = 2
    BLURRED = 3
    DARK = 4
    GLARE = 5
    HIDDEN = 6
    """By the robot itself."""
    MISSED = 7
    """It passed between two frames."""
    MISPLACED = 8
    """Its place or its scale is in doubt."""


class Layer(NamedTuple):
    dtype: type
    channels: tuple[int, ...] = ()


LAYERS = {
    PICTURE: Layer(np.uint8, (3,)),  # BGR.
    CRACK: Layer(np.uint8),  # Probability x 255, on cracks only.
    **dict.fromkeys(REGIONS, Layer(np.uint8)),  # 0 or 255.
    WIDTH: Layer(np.uint16),  # The opening in tenths of a millimetre; not 0 exactly on cracks.
    WIDTH_PX: Layer(np.uint8),  # The same in tenths of the camera's pixels.
    LOOKS: Layer(np.uint8),  # How many views have shown a crack here.
    QUALITY: Layer(np.uint8),  # How well it was seen; a view must beat this to be painted.
    VERDICT: Layer(np.uint8),
    STATION: Layer(np.int32),  # Which view it was painted from: an index into the route.
}
"""Everything is 0 where no view has been."""
