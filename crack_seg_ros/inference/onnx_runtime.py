"""The CPU runtime."""

import numpy as np
import onnxruntime

from crack_seg_ros.inference.weights import Weights
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import Layers
from crack_seg_ros.support.errors import CrackSegError


class OnnxRuntime:
    """Runs the graph stored in the weights file."""

    def __init__(self, weights: Weights, threads: int) -> None:
        onnxruntime.disable_telemetry_events()
        self._layers = weights.card.layers
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3
        # Spin between the layers of a frame, but sleep between frames.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # One planned block for each frame size seen would grow without bound.
        options.enable_mem_pattern = False
        try:
            self._session = onnxruntime.InferenceSession(
                weights.graph, options, ["CPUExecutionProvider"]
            )
            self.infer(np.zeros((32, 32, 3), np.uint8))
        except Exception as error:  # Its errors share no narrower base.
            raise CrackSegError(f"ONNX Runtime cannot run these weights: {error}") from None
        self.description = f"cpu (ONNX Runtime, {weights.card.graph_precision}, {threads} threads)"

    def infer(self, rgb: Pixels) -> Layers:
        return dict(zip(self._layers, self._session.run(None, {"rgb": rgb}), strict=True))
