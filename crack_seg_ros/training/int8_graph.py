"""crack_swift's ONNX graph in 8 bits, with what ONNX Runtime does slowly written another way."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto
from onnx.helper import make_node

from crack_seg_ros.networks.crack_swift import CELL_PX
from crack_seg_ros.pictures.images import Pixels

# The last layers cost little time, and most of the accuracy that 8 bits lose.
FLOAT_LAYERS = ("/network/head", "/network/support")
TO_CHANNELS_LAST, TO_CHANNELS_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)


class _Calibration:
    def __init__(self, frames_rgb: Iterable[Pixels]) -> None:
        self._feeds = ({"rgb": rgb} for rgb in frames_rgb)

    def get_next(self) -> dict[str, Pixels] | None:
        return next(self._feeds, None)


def int8_graph(graph: bytes, frames_rgb: Iterable[Pixels]) -> bytes:
    """Quantise a `float_graph`, to the ranges that `frames_rgb` reach."""
    model = _quantised(onnx.load_from_string(graph), frames_rgb)
    nodes = _on_the_frames_bytes(list(model.graph.node))
    stem, quick = _first(nodes, "QLinearConv"), []
    for node in nodes:
        if node is stem:
            quick += _by_cells(stem, model.graph)
        elif node.op_type == "Resize" and any(a.s == b"nearest" for a in node.attribute):
            quick += _doubling(node)
        else:
            quick.append(node)
    used = {name for node in quick for name in node.input}
    constants = [tensor for tensor in model.graph.initializer if tensor.name in used]
    model.graph.ClearField("node")
    model.graph.ClearField("initializer")
    model.graph.node.extend(n for n in quick if n.op_type != "Constant" or n.output[0] in used)
    model.graph.initializer.extend(constants)
    return bytes(model.SerializeToString())


def _first(nodes: Iterable[NodeProto], op_type: str) -> NodeProto:
    return next(node for node in nodes if node.op_type == op_type)


def _quantised(model: onnx.ModelProto, frames_rgb: Iterable[Pixels]) -> onnx.ModelProto:
    from onnxruntime import quantization  # Only after the package has turned its telemetry off.

    layers = [
        node.name
        for node in model.graph.node
        if node.name.startswith("/network/") and not node.name.startswith(FLOAT_LAYERS)
    ]
    # With this range, the stem's quantised input is the frame itself.
    whole_range = [{"rmin": np.float32(0), "rmax": np.float32(1)}]
    overrides = {_first(model.graph.node, "Pad").output[0]: whole_range}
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


def _on_the_frames_bytes(nodes: list[NodeProto]) -> list[NodeProto]:
    """Drop the frame's trip to float and back."""
    maker = {name: node for node in nodes for name in node.output}
    pad, quantise = _first(nodes, "Pad"), _first(nodes, "QuantizeLinear")
    divide = maker[pad.input[0]]
    cast = maker[divide.input[0]]
    pad.input[0], pad.output[0] = cast.input[0], quantise.output[0]
    return [node for node in nodes if node not in (cast, divide, quantise)]


class _Replacement(list[NodeProto]):
    """Nodes that stand in for one. ONNX Runtime computes channels-last, and drops our turns."""

    def __init__(self, old: NodeProto) -> None:
        self._old = old

    def add(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        self.append(make_node(op_type, inputs, [f"{self._old.name}/{len(self)}"], **attributes))
        return str(self[-1].output[0])

    def integers(self, *values: int) -> str:
        return self.add("Constant", value_ints=values)

    def finished(self) -> list[NodeProto]:
        self[-1].output[0] = self._old.output[0]
        return self


def _doubling(resize: NodeProto) -> list[NodeProto]:
    """Repeat columns, then rows, as block copies; Resize goes byte by byte, on one thread."""
    new = _Replacement(resize)
    cells = new.add("Transpose", resize.input[0], perm=TO_CHANNELS_LAST)
    wide = new.add("Concat", cells, cells, axis=3)
    tall = new.add("Concat", wide, wide, axis=2)
    shape = new.add("Mul", new.add("Shape", cells), new.integers(1, 2, 2, 1))
    new.add("Transpose", new.add("Reshape", tall, shape), perm=TO_CHANNELS_FIRST)
    return new.finished()


def _by_cells(stem: NodeProto, graph: onnx.GraphProto) -> list[NodeProto]:
    """Take a cell's four columns as twelve channels; the fast kernels need a multiple of four."""
    stored = next(tensor for tensor in graph.initializer if tensor.name == stem.input[3])
    kernel = np.pad(onnx.numpy_helper.to_array(stored), [(0, 0)] * 3 + [(0, CELL_PX - 2)])
    count, _, rows, _ = kernel.shape
    kernel = kernel.transpose(TO_CHANNELS_LAST).reshape(count, rows, 2, 3 * CELL_PX)
    stored.CopyFrom(onnx.numpy_helper.from_array(kernel.transpose(TO_CHANNELS_FIRST), stored.name))
    new = _Replacement(stem)
    pixels = new.add("Transpose", stem.input[0], perm=TO_CHANNELS_LAST)
    lines = new.add("Reshape", pixels, new.integers(0, 0, -1))
    lines = new.add("Pad", lines, new.integers(0, 0, 3, 0, 0, 3 * (CELL_PX - 1)))
    cells = new.add("Reshape", lines, new.integers(0, 0, -1, 3 * CELL_PX))
    cells = new.add("Transpose", cells, perm=TO_CHANNELS_FIRST)
    new.add("QLinearConv", cells, *stem.input[1:], strides=[CELL_PX, 1], pads=[1, 0, 1, 0])
    return new.finished()
