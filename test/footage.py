"""Small numbered pictures, and videos of them."""

from fractions import Fraction

import av
import numpy as np


def numbered(number):
    """Return a 64x48 BGR frame whose brightness is its number, with a white top left corner."""
    image = np.full((48, 64, 3), 10 + 6 * number, np.uint8)
    image[:8, :16] = 255
    return image


def numbers_in(items):
    return [round((np.median(item.frame.read()) - 8.5) / 6) for item in items if item.frame]


def encoded(path, times_ms, *, sound_s=0, rotation=0, tags=(), **options):
    """Write H.264 with reordered frames, numbered from 0, at the given times."""
    with av.open(str(path), "w", options=options) as container:
        container.metadata.update(tags)
        stream = container.add_stream("libx264", 10, options={"qp": "5", "g": "10", "bf": "2"})
        stream.codec_context.width, stream.codec_context.height = 64, 48
        if path.suffix in (".mp4", ".mkv"):
            stream.codec_context.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        if sound_s:
            sound = container.add_stream("aac", 8000, layout="mono")
            silence = av.AudioFrame.from_ndarray(
                np.zeros((1, 8000 * sound_s), "f4"), "fltp", "mono"
            )
            silence.sample_rate, silence.pts = 8000, 0
            container.mux(sound.encode(silence) + sound.encode())
        for number, time_ms in enumerate(times_ms):
            picture = av.VideoFrame.from_ndarray(numbered(number), "bgr24")
            picture.pts, picture.time_base = time_ms, Fraction(1, 1000)
            container.mux(stream.encode(picture))
        container.mux(stream.encode())
    return path
