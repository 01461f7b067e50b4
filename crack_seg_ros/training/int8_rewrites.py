"""What ONNX Runtime does slowly in crack_swift's quantised graph, written another way."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx
from onnx import GraphProto, NodeProto
from onnx.helper import make_node

from crack_seg_ros.networks.crack_swift import BLOCK_CELLS, CELL_PX, UNSUPPORTED_LOGIT
from crack_seg_ros.support.geometry import Array

TO_CHANNELS_LAST, TO_CHANNELS_FIRST = (0, 2, 3, 1), (0, 3, 1, 2)
CONTRIB = "com.microsoft"


def first(nodes: Iterable[NodeProto], op_type: str, within: str = "") -> NodeProto:
    """Return the first node of a type, whose name starts with `within`."""
    return next(node for node in nodes if node.op_type == op_type and node.name.startswith(within))


def rewrite(graph: GraphProto) -> None:
    """Keep everything in bytes, from the frame to the probability."""
    nodes = list(graph.node)
    _skip_trips_to_float(nodes)
    stem, head = first(nodes, "QLinearConv"), first(nodes, "QLinearConv", "/network/head")
    share, supported = (first(nodes, op, "/network/support") for op in ("ReduceMean", "Add"))
    replacements = [
        _by_cells(stem, graph),
        *(_doubling(n) for n in nodes if any(a.s == b"nearest" for a in n.attribute)),
        _block_shares(share, head),
        _probabilities(first(nodes, "DepthToSpace"), head, penalty=supported.input[1]),
    ]
    for new in replacements:
        index = nodes.index(new.old)
        nodes[index : index + 1] = new
    needed, kept = {output.name for output in graph.output}, list[NodeProto]()
    for node in reversed(nodes):
        if needed.intersection(node.output):
            needed.update(node.input)
            kept.insert(0, node)
    constants = [tensor for tensor in graph.initializer if tensor.name in needed]
    for field, items in (("node", kept), ("initializer", constants), ("value_info", [])):
        del getattr(graph, field)[:]
        getattr(graph, field).extend(items)


def _skip_trips_to_float(nodes: list[NodeProto]) -> None:
    maker = {name: node for node in nodes for name in node.output}

    def before(name: str, steps: int) -> NodeProto:
        return before(maker[name].input[0], steps - 1) if steps else maker[name]

    pad, stem = first(nodes, "Pad"), first(nodes, "QLinearConv")
    pad.input[0], stem.input[0] = before(pad.input[0], 1).input[0], pad.output[0]
    # Its way back is by a cast to float, a sigmoid, a product, a rounding and a cast to bytes.
    maker["probability"].input[0] = before("probability", 4).input[0]


class _Replacement(list[NodeProto]):
    """Nodes that stand in for one. ONNX Runtime computes channels-last, and drops our turns."""

    def __init__(self, old: NodeProto) -> None:
        self.old = old

    def add(self, op_type: str, *inputs: str, **attributes: Any) -> str:
        self.append(make_node(op_type, inputs, [f"{self.old.name}/{len(self)}"], **attributes))
        return str(self[-1].output[0])

    def integers(self, *values: int) -> str:
        return self.add("Constant", value_ints=values)

    def constant(self, values: Array) -> str:
        return self.add("Constant", value=onnx.numpy_helper.from_array(values))

    def coding(self, scale: float, dtype: type = np.uint8) -> tuple[str, str]:
        """Return a scale with the zero point 0."""
        return self.constant(np.array(scale, np.float32)), self.constant(np.zeros((), dtype))

    def finished(self) -> "_Replacement":
        self[-1].output[0] = self.old.output[0]
        return self


def _doubling(resize: NodeProto) -> _Replacement:
    """Repeat columns, then rows, as block copies; Resize goes byte by byte, on one thread."""
    new = _Replacement(resize)
    cells = new.add("Transpose", resize.input[0], perm=TO_CHANNELS_LAST)
    wide = new.add("Concat", cells, cells, axis=3)
    tall = new.add("Concat", wide, wide, axis=2)
    shape = new.add("Mul", new.add("Shape", cells), new.integers(1, 2, 2, 1))
    new.add("Transpose", new.add("Reshape", tall, shape), perm=TO_CHANNELS_FIRST)
    return new.finished()


def _by_cells(stem: NodeProto, graph: GraphProto) -> _Replacement:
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


def _block_shares(mean: NodeProto, head: NodeProto) -> _Replacement:
    """Average each block's probabilities by a convolution, since pooling would go by float."""
    new = _Replacement(mean)
    ones, levels = np.ones((1, CELL_PX**2, BLOCK_CELLS, BLOCK_CELLS), np.int8), new.coding(1 / 255)
    cells = new.add("QLinearSigmoid", head.output[0], *head.input[6:8], *levels, domain=CONTRIB)
    kernel = new.constant(ones), *new.coding(1 / ones.size, np.int8)
    shares = new.add("QLinearConv", cells, *levels, *kernel, *levels, strides=[BLOCK_CELLS] * 2)
    new.add("DequantizeLinear", shares, *levels)
    return new.finished()


def _probabilities(shuffle: NodeProto, head: NodeProto, penalty: str) -> _Replacement:
    """Add the penalty, take the sigmoid, and move each cell's rows of four bytes into place."""
    new = _Replacement(shuffle)
    logits, steps = head.input[6:8], new.coding(UNSUPPORTED_LOGIT / 255)
    size = new.add("Shape", penalty, start=2)
    # As flat planes: channels-last, the sum would go sixteen bytes at a time.
    cells, penalty = (
        new.add("Reshape", planes, new.integers(0, 0, -1))
        for planes in (head.output[0], new.add("QuantizeLinear", penalty, *steps))
    )
    cells = new.add("QLinearAdd", cells, *logits, penalty, *steps, *logits, domain=CONTRIB)
    cells = new.add("QLinearSigmoid", cells, *logits, *new.coding(1 / 255), domain=CONTRIB)
    squares = new.add("Concat", size, new.integers(CELL_PX, CELL_PX), axis=0)
    cells = new.add("Reshape", new.add("Transpose", cells, perm=(0, 2, 1)), squares)
    size_px = new.add("Mul", size, new.integers(CELL_PX))
    whole = new.add("Concat", new.integers(1, 1), size_px, axis=0)
    new.add("Reshape", new.add("Transpose", cells, perm=(0, 2, 1, 3)), whole)
    return new.finished()
