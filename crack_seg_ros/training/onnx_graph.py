"""A network as an ONNX graph for frames of any size: plain, compact or 8-bit."""

import io
import logging
import tempfile
import warnings
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import torch

from crack_seg_ros.networks import Network
from crack_seg_ros.networks.deployed import Deployed
from crack_seg_ros.networks.folding import folded
from crack_seg_ros.pictures.images import Pixels

OPSET = 17
# crack_swift's first and last layers cost little time, and most of the accuracy that 8 bits lose.
FLOAT_LAYERS = ("/network/encoder.0/encoder.0.0/", "/network/head", "/network/support")


def float_graph(network: Network) -> bytes:
    """Return a graph from `rgb`, uint8 (H, W, 3), to `probability`, uint8 (H, W)."""
    content = io.BytesIO()
    any_size = {0: "height", 1: "width"}
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but far quicker and needs no further package.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            Deployed(folded(network)),
            (torch.zeros(70, 90, 3, dtype=torch.uint8),),
            content,  # type: ignore[arg-type]
            input_names=["rgb"],
            output_names=["probability"],
            dynamic_axes={"rgb": any_size, "probability": any_size},
            opset_version=OPSET,
            dynamo=False,
        )
    return content.getvalue()


def with_half_storage(graph: bytes) -> bytes:
    """Store the kernels as float16. They are widened once, when the graph is loaded."""
    model = onnx.load_from_string(graph)
    for kernel in model.graph.initializer:
        if len(kernel.dims) == 4 and kernel.data_type == onnx.TensorProto.FLOAT:
            name, half = kernel.name, onnx.numpy_helper.to_array(kernel).astype(np.float16)
            kernel.CopyFrom(onnx.numpy_helper.from_array(half, f"{name}.half"))
            widen = onnx.helper.make_node("Cast", [kernel.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return bytes(model.SerializeToString())


class _Calibration:
    def __init__(self, frames_rgb: Iterable[Pixels]) -> None:
        self._feeds = ({"rgb": rgb} for rgb in frames_rgb)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def int8_graph(graph: bytes, frames_rgb: Iterable[Pixels]) -> bytes:
    """Quantise crack_swift, to the ranges that `frames_rgb` reach."""
    from onnxruntime import quantization  # Only after the package has turned its telemetry off.

    model = onnx.load_from_string(graph)
    layers = [
        node.name
        for node in model.graph.node
        if node.name.startswith("/network/") and not node.name.startswith(FLOAT_LAYERS)
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        source.write_bytes(graph)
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
            )
        finally:
            logging.disable(logging.NOTSET)
        return target.read_bytes()
