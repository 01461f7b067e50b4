"""One square of a photograph, seen from a random place, and what painters do to it."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels, size_wh
from crack_seg_ros.pictures.layers import CRACK, PAVEMENT
from crack_seg_ros.pictures.painting import blended
from crack_seg_ros.support.geometry import Array, Points, on_plane
from crack_seg_ros.training.photographs import LAYERS, Photograph
from crack_seg_ros.training.recipe import DataSource, Recipe

UNWARPED_SHARE = 0.35  # Interpolation softens pictures; the camera's own are sharp.
TURNED_SCENE_SHARE = 0.12  # Some cameras are mounted on their side.


@dataclass
class Crop:
    """A BGR picture with planes as in `Photograph`."""

    image: Pixels
    planes: Pixels

    @property
    def side_px(self) -> int:
        return len(self.image)

    def target(self, layer: str) -> Pixels:
        """Return a layer's target as float32 from 0 to 1."""
        plane = cv2.extractChannel(self.planes, 2 * LAYERS.index(layer))
        return plane.astype(np.float32) * np.float32(1 / 255)

    def relabel(self, cover: Pixels, **levels: int) -> None:
        """Set the named layers, with full trust, by the float32 share `cover`."""
        for layer, level in levels.items():
            for channel, value in enumerate((level, 255), 2 * LAYERS.index(layer)):
                plane = cv2.extractChannel(self.planes, channel)
                painted = blended(plane, np.full_like(plane, value), cover)
                cv2.insertChannel(painted, self.planes, channel)

    def paved(self) -> Pixels:
        """Return the float32 share of each pixel that is known to be pavement."""
        trust = cv2.extractChannel(self.planes, 2 * LAYERS.index(PAVEMENT) + 1)
        return self.target(PAVEMENT) * (trust > 0)

    def dim(self, cover: Pixels, gain: float, blue_gain: float = 1.0) -> None:
        """Take light away, by the float32 share `cover`."""
        dark = cv2.transform(self.image, np.diag([gain * blue_gain, gain, gain]))
        self.image = blended(self.image, dark, cover)

    def paint(self, cover: Pixels, bgr: Array, texture: float) -> None:
        """Lay on a colour, through which the share `texture` of the ground shows."""
        to_paint = np.column_stack([texture * np.eye(3), (1 - texture) * bgr])
        self.image = blended(self.image, cv2.transform(self.image, to_paint), cover)

    def open_crack(self, label: Pixels) -> None:
        """Label a crack by the float32 share `label`."""
        self.relabel(label, **{CRACK: 255})


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Return a number that is as likely to be halved as doubled."""
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def cut(rng: Generator, photo: Photograph, source: DataSource, recipe: Recipe) -> Crop:
    """Return a crop at a random place, zoom, turn and slant."""
    side_px, image, planes = recipe.crop_px, photo.image, photo.planes
    zoom, to_offset = _view(rng, source, recipe)
    centre = _aim(rng, photo, recipe, side_px / zoom)
    corner_px = (1 - side_px) / 2
    to_photo = on_plane(*(centre - 0.5)) @ to_offset @ on_plane(corner_px, corner_px)
    if zoom < 0.6 and min(size_wh(image)) > 1:  # Sampling alone would skip hairlines.
        image, planes = (
            cv2.resize(whole, None, None, 0.5, 0.5, cv2.INTER_AREA) for whole in (image, planes)
        )
        to_photo = on_plane(-0.25, -0.25) @ np.diag([0.5, 0.5, 1]) @ to_photo
    flags, size = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, (side_px, side_px)
    crop = Crop(
        *(
            cv2.warpPerspective(whole, to_photo, size, None, flags, cv2.BORDER_REFLECT_101)
            for whole in (image, planes)
        )
    )
    if zoom < 0.8:  # A label thinner than a pixel would fade below any threshold.
        boosted = cv2.convertScaleAbs(cv2.extractChannel(crop.planes, 0), alpha=(0.8 / zoom) ** 0.6)
        cv2.insertChannel(boosted, crop.planes, 0)
    return crop


def _view(rng: Generator, source: DataSource, recipe: Recipe) -> tuple[float, Array]:
    """Return the zoom, and the homography from a crop's centred pixels to the photograph's."""
    upright = source.upright and rng.random() > TURNED_SCENE_SHARE
    slant = np.eye(3)
    if rng.random() < UNWARPED_SHARE:
        zoom, stretch = 1.0, 1.0
        angle = 0 if upright else int(rng.integers(4)) * np.pi / 2
    else:
        zoom, stretch = log_uniform(rng, source.min_scale, source.max_scale), 0.85 ** rng.normal()
        angle = rng.normal(0, 0.12) if upright else rng.uniform(0, 2 * np.pi)
        if not source.upright and rng.random() < recipe.slanted_share:
            # As a forward camera sees the ground: squashed, and smaller towards the top.
            slant[1, 1], slant[2, 1] = rng.uniform(1.1, 2.2), rng.uniform(0, 0.6) / recipe.crop_px
    turn = np.eye(3)
    turn[:2, :2] = [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    scale = np.diag([stretch**0.5 * rng.choice([-1, 1]) / zoom, stretch**-0.5 / zoom, 1])
    return zoom / slant[1, 1] ** 0.5, turn @ scale @ slant


def _aim(rng: Generator, photo: Photograph, recipe: Recipe, reach_px: float) -> Points:
    size, aim = np.array(size_wh(photo.image)), rng.random()
    targets = photo.crack_points if aim < recipe.crack_share else photo.decoy_points
    if len(targets) and aim < recipe.crack_share + recipe.decoy_share:
        centre = rng.choice(targets) + rng.uniform(-0.45, 0.45, 2) * reach_px
    else:
        centre = rng.uniform(0, size)
    margin = np.minimum(reach_px, size) / 2
    clipped: Points = np.clip(centre, margin, size - margin).round()
    return clipped
