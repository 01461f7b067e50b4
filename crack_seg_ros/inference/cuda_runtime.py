"""The GPU runtime."""

import threading
from dataclasses import dataclass

import numpy as np
import torch

from crack_seg_ros.inference.weights import Weights
from crack_seg_ros.networks.deployed import Deployed, restored
from crack_seg_ros.networks.folding import folded
from crack_seg_ros.pictures.images import Pixels

WARM_UP_RUNS = 3


@dataclass(frozen=True)
class _Recording:
    """A CUDA graph for one frame size, with the buffers that it is bound to."""

    graph: torch.cuda.CUDAGraph
    pinned_rgb: torch.Tensor
    rgb: torch.Tensor
    probability: torch.Tensor
    pinned_probability: torch.Tensor


class CudaRuntime:
    """Half precision and channels-last, with only uint8 crossing the bus.

    Launching the many small kernels takes longer than running them, so once a frame size repeats,
    they are recorded as one CUDA graph.
    """

    def __init__(self, weights: Weights) -> None:
        network = folded(restored(weights.card.network, weights.tensors))
        self._deployed = Deployed(network).cuda().half()
        self._deployed.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._lock = threading.Lock()
        self._last_shape: tuple[int, ...] = ()
        self._recording: _Recording | None = None
        self.description = f"cuda ({torch.cuda.get_device_name()}, torch, float16)"
        for _ in range(2):  # The second run tries the graph.
            self.infer(np.zeros((64, 64, 3), np.uint8))

    def infer(self, rgb: Pixels) -> Pixels:
        with self._lock, torch.no_grad():
            return self._infer(rgb)

    def _infer(self, rgb: Pixels) -> Pixels:
        frame = torch.from_numpy(rgb)
        if rgb.shape != self._last_shape:
            self._last_shape, self._recording = rgb.shape, None
            probability: torch.Tensor = self._deployed(frame.cuda())
            return probability.cpu().numpy()
        recording = self._recording = self._recording or self._record(frame)
        recording.rgb.copy_(recording.pinned_rgb.copy_(frame), non_blocking=True)
        recording.graph.replay()
        recording.pinned_probability.copy_(recording.probability, non_blocking=True)
        torch.cuda.current_stream().synchronize()
        return recording.pinned_probability.numpy().copy()

    def _record(self, frame: torch.Tensor) -> _Recording:
        rgb = frame.cuda()
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_RUNS):
                self._deployed(rgb)
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        # Another thread may be loading the next model meanwhile.
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            probability = self._deployed(rgb)
        pinned_probability = torch.empty(probability.shape, dtype=torch.uint8, pin_memory=True)
        return _Recording(graph, frame.pin_memory(), rgb, probability, pinned_probability)
