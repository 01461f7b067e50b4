"""crack_swift's ONNX graph in 8 bits."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx

from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.training.int8_rewrites import first, rewrite

LOGIT_RANGE = -7, 10  # Beyond it a probability is 0 or 1; the measured range would make steps.


class _Calibration:
    def __init__(self, frames_rgb: Iterable[Pixels]) -> None:
        self._feeds = ({"rgb": rgb} for rgb in frames_rgb)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def int8_graph(graph: bytes, frames_rgb: Iterable[Pixels]) -> bytes:
    """Quantise a `float_graph`, to the ranges that `frames_rgb` reach."""
    model = _quantised(onnx.load_from_string(graph), frames_rgb)
    rewrite(model.graph)
    return bytes(model.SerializeToString())


def _quantised(model: onnx.ModelProto, frames_rgb: Iterable[Pixels]) -> onnx.ModelProto:
    from onnxruntime import quantization  # Only after the package has turned its telemetry off.

    nodes = model.graph.node
    layers = [n.name for n in nodes if n.name.startswith("/network/") and "support" not in n.name]
    ranges = {
        first(nodes, "Pad").output[0]: (0, 1),  # So the stem's quantised input is the frame itself.
        first(nodes, "Conv", "/network/head").output[0]: LOGIT_RANGE,
    }
    overrides = {
        name: [{"rmin": np.float32(low), "rmax": np.float32(high)}]
        for name, (low, high) in ranges.items()
    }
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        logging.disable(logging.WARNING)  # Advice on preprocessing that folding has done.
        try:
            quantization.quantize_static(
                source,
                target,
                _Calibration(frames_rgb),
                quantization.QuantFormat.QOperator,
                ["Conv", "Add", "Relu", "Resize"],
                per_channel=True,
                reduce_range=True,  # Full 8-bit weights overflow on x86 without VNNI.
                activation_type=quantization.QuantType.QUInt8,
                nodes_to_quantize=layers,
                extra_options={"TensorQuantOverrides": overrides},
            )
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(target)
