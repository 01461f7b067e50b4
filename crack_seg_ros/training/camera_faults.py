"""What cameras do to pictures: for training against, and for measuring robustness."""

import cv2
import numpy as np
from numpy.random import Generator

from crack_seg_ros.pictures.images import Pixels, decode, encode_jpeg
from crack_seg_ros.pictures.painting import smooth_noise, stroke


def motion_blurred(image: Pixels, length_px: float, angle_rad: float) -> Pixels:
    """Smear the image along a straight path."""
    radius = int(length_px / 2) + 1
    reach = (length_px - 1) / 2 * np.array([np.cos(angle_rad), np.sin(angle_rad)])
    kernel = stroke((2 * radius + 1, 2 * radius + 1), radius + np.stack([-reach, reach]), 1)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def exposed(image: Pixels, gain: float | Pixels, gamma: float = 1.0, offset: float = 0) -> Pixels:
    """Apply a tone curve; `gain` is one factor or one for each of blue, green and red."""
    curve = 255 * np.linspace(0, 1, 256)[:, None, None] ** gamma * (np.ones(3) * gain) + offset
    return cv2.LUT(image, curve.round().clip(0, 255).astype(np.uint8))


def noisy(image: Pixels, sigma: float, rng: Generator) -> Pixels:
    """Add Gaussian sensor noise of `sigma` grey levels."""
    noise = sigma * rng.standard_normal(image.shape, dtype=np.float32)
    return cv2.add(image, noise, dtype=cv2.CV_8U)


def sharpened(image: Pixels, amount: float, sigma_px: float) -> Pixels:
    """Apply an unsharp mask, as phones and action cameras do."""
    return cv2.addWeighted(image, 1 + amount, cv2.GaussianBlur(image, (0, 0), sigma_px), -amount, 0)


def banded(image: Pixels, strength: float, rng: Generator) -> Pixels:
    """Light the columns unevenly, as the lamps of a line-scan camera do."""
    height, width = image.shape[:2]
    gains = smooth_noise(rng, (width, 1), 120) + 0.2 * smooth_noise(rng, (width, 1), 3)
    row = cv2.convertScaleAbs(gains, alpha=128 * strength, beta=128)
    return cv2.multiply(image, np.tile(row[..., None], (height, 1, 3)), scale=1 / 128)


def jpeg_compressed(image: Pixels, quality: int) -> Pixels:
    """Return the image after a trip through JPEG."""
    return decode(encode_jpeg(image, quality))


def greyed(image: Pixels) -> Pixels:
    """Return what a grey-scale camera sees, in three channels."""
    return cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
