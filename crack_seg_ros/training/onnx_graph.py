"""A network as an ONNX graph for frames of any size: plain or compact."""

import io
import warnings

import numpy as np
import onnx
import torch

from crack_seg_ros.inference.deployed import Deployed
from crack_seg_ros.networks import Network
from crack_seg_ros.networks.folding import folded

OPSET = 17


def float_graph(network: Network) -> bytes:
    """Return a graph from `rgb`, uint8 (H, W, 3), to `probability` (H, W) and any regions."""
    content = io.BytesIO()
    any_size = {0: "height", 1: "width"}
    regions = network.options.get("regions", ())
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but far quicker and needs no further package.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            Deployed(folded(network)),
            (torch.zeros(70, 90, 3, dtype=torch.uint8),),
            content,  # type: ignore[arg-type]
            input_names=["rgb"],
            output_names=["probability", *regions],
            dynamic_axes={"rgb": any_size, "probability": any_size}
            | {name: {0: "rows", 1: "columns"} for name in regions},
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
