"""The CPU runtime for the papers' networks, whose full-size layers it runs much faster."""

import sys
from collections import deque
from typing import Any

import numpy as np

from crack_seg_ros.inference.weights import Weights
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import Layers
from crack_seg_ros.support.errors import CrackSegError

# Importing OpenVINO would start its telemetry. Without that module, it uses a stub of its own.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402

# One for good. With AMX, each installs a stack for signals and restores the previous one when it
# goes; after swapping models that one is freed, and Ctrl-C ends in a segmentation fault.
CORE = openvino.Core()


class OpenVinoRuntime:
    """Runs the graph stored in the weights file, in bfloat16 where the CPU has it."""

    frames_at_once = 1

    def __init__(self, weights: Weights, threads: int) -> None:
        self._graph, self._layers, self._threads = weights.graph, weights.card.layers, threads
        # A compiled model runs one frame at a time, so each concurrent caller gets its own.
        self._idle: deque[Any] = deque()
        try:
            self.infer(np.zeros((32, 32, 3), np.uint8))
        except RuntimeError as error:
            raise CrackSegError(f"OpenVINO cannot run these weights: {error}") from None
        precision = self._idle[0].get_property("INFERENCE_PRECISION_HINT").get_type_name()
        self.description = f"cpu (OpenVINO, {precision}, {self._threads} threads)"

    def _compile(self) -> Any:
        options = {
            "INFERENCE_NUM_THREADS": self._threads,
            "ENABLE_CPU_PINNING": False,
            "CPU_RUNTIME_CACHE_CAPACITY": 500,  # Kernels for a few frame sizes, not for hundreds.
        }
        return CORE.compile_model(CORE.read_model(self._graph), "CPU", options)

    def infer(self, rgb: Pixels) -> Layers:
        try:
            model = self._idle.pop()
        except IndexError:
            model = self._compile()
        outputs = model(rgb).to_tuple()
        self._idle.append(model)
        return dict(zip(self._layers, outputs, strict=True))
