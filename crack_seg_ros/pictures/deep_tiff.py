"""TIFFs of more than 8 bits, some of which OpenCV and Pillow misread without a word."""

import io
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from tifffile import PHOTOMETRIC

from crack_seg_ros.support.errors import BadFrameError


class DeepTiff:
    """The first page of a file, as it is stored."""

    def __init__(self, content: bytes) -> None:
        self._page = tifffile.TiffFile(io.BytesIO(content)).pages.first
        self.size_wh = self._page.imagewidth, self._page.imagelength
        self.orientation = int(self._page.tags.valueof("Orientation", 1))

    def pixels(self) -> NDArray[Any]:
        """Return grey or BGR values, in which 0 is black."""
        page = self._page
        # Whether in planes or interleaved, the samples come last.
        planes = page.asarray(squeeze=False)[:, 0]
        values: NDArray[Any] = np.concatenate(list(planes), axis=-1)
        if page.photometric == PHOTOMETRIC.RGB:
            return np.ascontiguousarray(values[..., 2::-1])
        if page.photometric == PHOTOMETRIC.MINISBLACK:
            return np.ascontiguousarray(values[..., 0])
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            return np.asarray(2**page.bitspersample - 1 - values[..., 0])
        raise BadFrameError("this TIFF is neither grey nor RGB; save it as one of them")
