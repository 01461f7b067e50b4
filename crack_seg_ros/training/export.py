"""A model as a standalone ONNX file, checked against torch."""

import json
from dataclasses import asdict, replace

import cv2
import numpy as np
import onnx

from crack_seg_ros.inference.deployed import restored
from crack_seg_ros.inference.onnx_runtime import OnnxRuntime
from crack_seg_ros.inference.torch_runtime import TorchRuntime
from crack_seg_ros.inference.weights import CARD_KEY, Weights
from crack_seg_ros.sources.simulation.road import Road
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.training.onnx_graph import float_graph

CHECKED_SIZES_WH = ((160, 128), (203, 77), (1, 1))
MAX_DIFFERENCE = 1  # Rounding to 8 bits may fall either way.


def checked_graph(weights: Weights) -> tuple[bytes, int]:
    """Return a float32 graph that holds its card, and its largest difference from torch."""
    network = restored(weights)
    card = replace(weights.card, graph_precision="float32")
    model = onnx.load_from_string(float_graph(network))
    onnx.helper.set_model_props(model, {CARD_KEY: json.dumps(asdict(card))})
    onnx.checker.check_model(model)
    graph = model.SerializeToString()
    exported, reference = OnnxRuntime(Weights(card, {}, graph), 1), TorchRuntime(network)
    cracked = Road().strip(3)[600:1000]
    frames = [cv2.resize(cracked, size) for size in CHECKED_SIZES_WH]
    difference = max(
        int(np.max(cv2.absdiff(layer, expected)))
        for frame in frames
        for layer, expected in zip(
            exported.infer(frame).values(), reference.infer(frame).values(), strict=True
        )
    )
    if difference > MAX_DIFFERENCE:
        raise CrackSegError(
            f"the export differs from torch by {difference}/255; nothing was written"
        )
    return graph, difference
