"""A frame that is decoded only as far as it is needed."""

from pathlib import Path

from crack_seg_ros.pictures.images import (
    JPEG_REDUCTIONS,
    JPEG_START,
    Pixels,
    declared_size_wh,
    decode,
    size_wh,
)
from crack_seg_ros.support.errors import BadFrameError


class Picture:
    """Made from pixels, or from an image file's bytes."""

    def __init__(self, source: Pixels | bytes) -> None:
        self._content = source if isinstance(source, bytes) else b""
        self._whole: Pixels | None = None if isinstance(source, bytes) else source
        self._is_jpeg = self._content.startswith(JPEG_START)
        self.size_wh = declared_size_wh(self._content) if self._is_jpeg else size_wh(self.whole)

    @classmethod
    def of_file(cls, path: Path) -> "Picture":
        try:
            return cls(path.read_bytes())
        except OSError as error:
            raise BadFrameError(str(error)) from None

    @property
    def whole(self) -> Pixels:
        if self._whole is None:  # Before Python 3.12, `cached_property` runs one thread at a time.
            self._whole = decode(self._content)
        return self._whole

    def reduced(self, min_pixels: int) -> Pixels:
        """Return it whole, or a JPEG at a half or a quarter of its size with `min_pixels` left."""
        width, height = self.size_wh
        for by in JPEG_REDUCTIONS if self._is_jpeg else ():
            # An odd side would be rounded up, and shift the masks.
            if 0 < min_pixels <= width * height / by**2 and not (width % by or height % by):
                return decode(self._content, reduction=by)
        return self.whole
