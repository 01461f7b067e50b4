"""A camera that looks ahead needs the network only where the map uses the ground."""

import cv2

from crack_seg_ros.inference.scaling import enlarged
from crack_seg_ros.inference.segmentation import Segmentation, segmented
from crack_seg_ros.inference.segmenter import Segmenter
from crack_seg_ros.pictures.images import Pixels, size_wh
from crack_seg_ros.pictures.layers import Layers
from crack_seg_ros.pictures.picture import Picture

CONTEXT_PX = 32


def segment_ground(segmenter: Segmenter, picture: Picture, top_share: float) -> Segmentation:
    """Segment a frame from that share of its height down, at the scale of the whole frame."""

    def infer(rgb: Pixels) -> Layers:
        top = max(0, int(top_share * len(rgb)) // CONTEXT_PX - 1) * CONTEXT_PX
        return {
            name: cv2.copyMakeBorder(enlarged(layer, size_wh(rgb[top:])), top, 0, 0, 0, 0)
            for name, layer in segmenter.runtime.infer(rgb[top:]).items()
        }

    if not top_share:
        return segmenter.segment(picture)
    return segmented(picture, infer, segmenter.settings.max_inference_pixels, segmenter.level)
