"""The picture for people: the frame with its cracks tinted, boxed and numbered."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.inference.segmenter import Segmentation
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import PAVEMENT
from crack_seg_ros.support.settings import Settings, setting

COLOURS_BGR = {
    "red": (30, 30, 255),
    "yellow": (0, 230, 255),
    "green": (60, 230, 0),
    "cyan": (255, 230, 0),
    "magenta": (255, 0, 255),
}
BOX_BGR = (0, 220, 255)
PAVEMENT_TINT_BGR = (18, 6, 0, 0)


@dataclass(frozen=True)
class OverlaySettings(Settings):
    overlay_colour: str = setting("red", "Tint of cracks.", choices=tuple(COLOURS_BGR), live=True)
    overlay_opacity: float = setting(0.6, "Strength of the tint.", (0, 1), live=True)
    overlay_boxes: bool = setting(True, "Draw each tracked crack's box and id.", live=True)


def draw_overlay(
    seen: Segmentation, settings: OverlaySettings, cracks: Sequence[tuple[int, Crack]] = ()
) -> Pixels:
    """Return a copy of the frame with its layers tinted, and a box for each (id, crack)."""
    overlay, mask = seen.image.copy(), seen.mask
    if PAVEMENT in seen.small_regions:
        cv2.copyTo(cv2.add(overlay, PAVEMENT_TINT_BGR), seen.pavement, overlay)
    colour = np.array(COLOURS_BGR[settings.overlay_colour])
    where = np.flatnonzero(mask > 0)
    pixels = overlay.reshape(-1, 3)
    pixels[where] = pixels[where] + settings.overlay_opacity * (colour - pixels[where])
    zoom = max(1.0, max(mask.shape) / 800)
    for crack_id, crack in cracks if settings.overlay_boxes else ():
        x, y, width, height = map(round, crack.box_xywh)
        cv2.rectangle(overlay, (x, y, width, height), BOX_BGR, round(zoom))
        _label(overlay, f"#{crack_id} {crack.confidence:.0%}", x, y, zoom)
    return overlay


def _label(overlay: Pixels, text: str, x: int, y: int, zoom: float) -> None:
    font, scale, thickness = cv2.FONT_HERSHEY_SIMPLEX, 0.45 * zoom, round(zoom)
    (width, height), baseline = cv2.getTextSize(text, font, scale, thickness)
    x, y = min(x, overlay.shape[1] - width - 4), max(y - height - baseline - 2, 0)
    cv2.rectangle(overlay, (x, y, width + 4, height + baseline + 2), BOX_BGR, cv2.FILLED)
    cv2.putText(
        overlay, text, (x + 2, y + height + 2), font, scale, (0, 0, 0), thickness, cv2.LINE_AA
    )
