"""The GPU runtime."""

import threading
from dataclasses import dataclass

import numpy as np
import torch

from crack_seg_ros.inference.deployed import Deployed, restored
from crack_seg_ros.inference.weights import Weights
from crack_seg_ros.networks.folding import folded
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import Layers

WARM_UP_RUNS = 3
# One for the process: torch allows one capture at a time, and a swap loads beside a running model.
_GPU = threading.Lock()


@dataclass(frozen=True)
class _Replay:
    """A CUDA graph for one frame size, with the buffers that it is bound to."""

    graph: torch.cuda.CUDAGraph
    pinned_rgb: torch.Tensor
    rgb: torch.Tensor
    layers: dict[str, torch.Tensor]
    pinned_layers: dict[str, torch.Tensor]


class CudaRuntime:
    """Half precision and channels-last, with only uint8 crossing the bus.

    Launching the many small kernels takes longer than running them, so once a frame size repeats,
    they are recorded as one CUDA graph.
    """

    frames_at_once = 1

    def __init__(self, weights: Weights) -> None:
        network = folded(restored(weights))
        with _GPU:
            self._deployed = Deployed(network).cuda().half()
            self._deployed.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self._last_shape: tuple[int, ...] = ()
        self._replay: _Replay | None = None
        self.description = f"cuda ({torch.cuda.get_device_name()}, torch, float16)"
        for _ in range(2):  # The second run tries the graph.
            self.infer(np.zeros((64, 64, 3), np.uint8))

    def infer(self, rgb: Pixels) -> Layers:
        with _GPU, torch.no_grad():
            return self._infer(rgb)

    def _infer(self, rgb: Pixels) -> Layers:
        frame = torch.from_numpy(rgb)
        if rgb.shape != self._last_shape:
            self._last_shape, self._replay = rgb.shape, None
            return {k: v.cpu().numpy() for k, v in self._deployed(frame.cuda()).items()}
        replay = self._replay = self._replay or self._record(frame)
        np.copyto(replay.pinned_rgb.numpy(), rgb)
        replay.rgb.copy_(replay.pinned_rgb, non_blocking=True)
        replay.graph.replay()
        for name, layer in replay.layers.items():
            replay.pinned_layers[name].copy_(layer, non_blocking=True)
        torch.cuda.current_stream().synchronize()
        return {name: layer.numpy().copy() for name, layer in replay.pinned_layers.items()}

    def _record(self, frame: torch.Tensor) -> _Replay:
        rgb = frame.cuda()
        stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            for _ in range(WARM_UP_RUNS):
                self._deployed(rgb)
        torch.cuda.current_stream().wait_stream(stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=stream, capture_error_mode="thread_local"):
            layers = self._deployed(rgb)
        pinned = {
            name: torch.empty(layer.shape, dtype=torch.uint8, pin_memory=True)
            for name, layer in layers.items()
        }
        return _Replay(graph, frame.pin_memory(), rgb, layers, pinned)
