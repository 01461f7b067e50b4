"""The CPU runtime."""

import threading

import numpy as np
import onnxruntime

from crack_seg_ros.inference.weights import Weights
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import Layers
from crack_seg_ros.support.errors import CrackSegError

CROWDED_FRAMES = 8  # After two frames have overlapped, so many more are expected to.


class OnnxRuntime:
    """Runs the graph stored in the weights file.

    Two frames side by side take less time than each spread over all threads. So while calls
    overlap, it leaves one of its threads to the second caller.
    """

    def __init__(self, weights: Weights, threads: int) -> None:
        onnxruntime.disable_telemetry_events()
        self._layers, precision = weights.card.layers, weights.card.graph_precision
        # A slow network would gain little, and each of its masks would come much later.
        self.frames_at_once = min(threads, 2 if precision == "int8" else 1)
        self._callers, self._crowded_for = set[int](), 0
        try:
            self._sessions = [_session(weights, threads - n) for n in range(self.frames_at_once)]
            self.infer(np.zeros((32, 32, 3), np.uint8))
        except Exception as error:  # Its errors share no narrower base.
            raise CrackSegError(f"ONNX Runtime cannot run these weights: {error}") from None
        self.description = f"cpu (ONNX Runtime, {precision}, {threads} threads)"

    def infer(self, rgb: Pixels) -> Layers:
        self._callers.add(caller := threading.get_ident())
        self._crowded_for = CROWDED_FRAMES if len(self._callers) > 1 else self._crowded_for - 1
        try:
            outputs = self._sessions[-1 if self._crowded_for > 0 else 0].run(None, {"rgb": rgb})
        finally:
            self._callers.remove(caller)
        return dict(zip(self._layers, outputs, strict=True))


def _session(weights: Weights, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # Spin between the layers of a frame, but sleep between frames.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # One planned block for each frame size seen would grow without bound.
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(weights.graph, options, ["CPUExecutionProvider"])
