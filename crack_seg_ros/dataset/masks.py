"""Reading label masks in the conventions that published sets use."""

import io
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps

from crack_seg_ros.pictures.images import Pixels, opened
from crack_seg_ros.support.errors import CrackSegError

CFD_CRACK_CLASS = 2
JPEG_RINGING = 48  # Grey levels by which compression moves a flat area.
STRAY_SHARE, STRAYS_APART_PX = 0.15, 5


def read_mask(path: Path) -> Pixels:
    """Return a label file as 0/255, or refuse one whose meaning would be a guess."""
    try:
        if path.suffix.lower() == ".mat":
            return _read_cfd(path)
        return decode_mask(path.read_bytes())
    except (CrackSegError, OSError) as error:
        raise CrackSegError(f"{path}: {error}") from None


def decode_mask(content: bytes) -> Pixels:
    """Return the 0/255 mask in an image file's bytes."""
    with opened(io.BytesIO(content)) as image:
        lossy = image.format == "JPEG"
        levels = _levels(PIL.ImageOps.exif_transpose(image))
    top = int(levels.max())
    if top == 0 or (lossy and top <= JPEG_RINGING):
        if top:
            raise CrackSegError(f"ambiguous mask: a JPEG whose brightest level is only {top}")
        return np.zeros(levels.shape, np.uint8)
    crack = (levels > top / 2).astype(np.uint8)
    if crack.mean() > 0.6:
        raise CrackSegError(
            f"ambiguous mask: {crack.mean():.0%} of it is bright; cracks must be white on black"
        )
    _refuse_further_classes(levels, top, JPEG_RINGING if lossy else 0)
    return crack * np.uint8(255)


def _levels(image: PIL.Image.Image) -> Pixels:
    """Return one brightness per pixel. A palette counts by its colours, not its indices."""
    if image.mode in ("L", "I", "I;16"):
        return np.asarray(image)
    rgba = np.asarray(image.convert("RGBA"))
    colour: Pixels = rgba[..., :3].max(axis=2)
    alpha = rgba[..., 3]
    _refuse_several_colours(rgba[(colour > 0.9 * colour.max()) & (alpha > 0), :3])
    if alpha.min() == alpha.max():
        return colour
    painted: Pixels = np.minimum(colour, alpha)
    return painted if painted.any() else alpha  # Black strokes on a clear layer.


def _refuse_several_colours(brightest_rgb: Pixels) -> None:
    hues = (brightest_rgb > brightest_rgb.max(initial=0) / 2) @ np.array([1, 2, 4])
    if np.count_nonzero(np.bincount(hues) > 0.01 * len(hues)) > 1:
        raise CrackSegError("ambiguous mask: it has several colours; use one for crack")


def _refuse_further_classes(levels: Pixels, top: int, slack: int) -> None:
    """Allow grey where resizing leaves it, on a crack's edge; anything else is another class."""
    grey = ((levels > slack) & (levels < top - slack)).astype(np.uint8)
    if not grey.any():
        return
    values = np.unique(levels)
    flat_grey = cv2.erode(grey, np.ones((7, 7), np.uint8))
    is_one_level = len(values) <= 3 and not _are_strays(grey, levels == top)
    if is_one_level or top < 32 or flat_grey.mean() > 0.002:
        shown = ", ".join(map(str, values[:6])) + (", ..." if len(values) > 6 else "")
        raise CrackSegError(f"ambiguous mask: it has levels {shown}; use one for crack, 0 for none")


def _are_strays(grey: Pixels, crack: Pixels) -> bool:
    """A soft brush or an eraser leaves a few pixels of another level, on the crack or beside it."""
    beside = cv2.dilate(crack.astype(np.uint8), np.ones((3, 3), np.uint8))
    is_few = np.count_nonzero(grey) <= STRAY_SHARE * np.count_nonzero(crack)
    return bool(is_few and np.count_nonzero(grey > beside) <= STRAYS_APART_PX)


def _read_cfd(path: Path) -> Pixels:
    import scipy.io  # Slow to import, and only this format needs it.

    try:
        classes = scipy.io.loadmat(path, simplify_cells=True)["groundTruth"]["Segmentation"]
    except (KeyError, TypeError, ValueError, IndexError, scipy.io.matlab.MatReadError):
        raise CrackSegError("not a CFD label: it has no groundTruth.Segmentation") from None
    return np.where(classes == CFD_CRACK_CLASS, np.uint8(255), np.uint8(0))
