"""Frames to masks. The node and the offline commands share this, so their masks are the same."""

from dataclasses import dataclass

from crack_seg_ros.inference.runtime import CPU_RUNTIMES, DEVICES, open_runtime
from crack_seg_ros.inference.scaling import DEFAULT_MAX_PIXELS
from crack_seg_ros.inference.segmentation import Segmentation, segmented
from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.pictures.images import MAX_FRAME_PIXELS, Pixels
from crack_seg_ros.pictures.picture import Picture
from crack_seg_ros.support.settings import Settings, setting

__all__ = ["Segmentation", "Segmenter", "SegmenterSettings"]


@dataclass(frozen=True)
class SegmenterSettings(Settings):
    model: str = setting("crack_swift", "A shipped model's name, or a path to weights.", live=True)
    device: str = setting("auto", "Where to infer; auto takes a GPU that works.", choices=DEVICES)
    cpu_runtime: str = setting(
        "auto",
        "The library that infers on the CPU; auto takes the faster.",
        choices=("auto", *CPU_RUNTIMES),
    )
    threshold: float = setting(
        0.0, "Probability from which a pixel is crack; 0 takes the model's own.", (0, 1), live=True
    )
    max_inference_pixels: int = setting(
        DEFAULT_MAX_PIXELS,
        "Larger frames are scaled down for the network; 0 means never.",
        (0, MAX_FRAME_PIXELS),
        live=True,
    )
    threads: int = setting(0, "CPU threads for the network; 0 takes one a core, up to 4.", (0, 256))


class Segmenter:
    """A loaded model. The threshold and the scaling follow `settings` if that is replaced."""

    def __init__(self, settings: SegmenterSettings | None = None) -> None:
        self.settings = settings = settings or SegmenterSettings()
        weights = load_weights(settings.model)
        self.card, self.sha256 = weights.card, weights.sha256
        self.runtime = open_runtime(
            weights, settings.device, settings.threads, settings.cpu_runtime
        )

    @property
    def level(self) -> int:
        """The threshold in effect, on the probability's scale of 255."""
        return max(1, round(255 * (self.settings.threshold or self.card.threshold)))

    @property
    def credit(self) -> dict[str, object]:
        """What to store with a mask, to say what drew it."""
        threshold = round(self.level / 255, 3)
        return {"network": self.card.network, "sha256": self.sha256, "threshold": threshold}

    def segment(self, image: Pixels | Picture) -> Segmentation:
        """Segment a uint8 BGR or grey image of any size."""
        return segmented(image, self.runtime.infer, self.settings.max_inference_pixels, self.level)
