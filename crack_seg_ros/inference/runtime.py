"""The interface that every runtime meets, and the choice between them."""

import ctypes
import importlib.util
import logging
import os
from typing import Protocol

from crack_seg_ros.inference.weights import Weights
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import Layers
from crack_seg_ros.support.errors import CrackSegError

DEVICES = ("auto", "cpu", "cuda")
CPU_RUNTIMES = ("onnxruntime", "openvino")
MAX_DEFAULT_THREADS = 4  # More gain little on these small networks, and the robot has other work.
logger = logging.getLogger(__name__)


class Runtime(Protocol):
    """Runs one set of weights on one device. Several threads may call it at once."""

    description: str
    """The device and library really in use, for people."""
    frames_at_once: int
    """How many are worth having in hand when a camera is faster than the network."""

    def infer(self, rgb: Pixels) -> Layers:
        """Map uint8 RGB (H, W, 3) of any size to new arrays, one for each layer."""
        ...


def default_threads() -> int:
    """Return how many CPU threads to use when the user has not said."""
    return min(len(os.sched_getaffinity(0)), MAX_DEFAULT_THREADS)


def cpu_runtimes(weights: Weights) -> list[str]:
    """Return those that are installed and can run these weights, the fastest first."""
    # On crack_swift, whose graph may be 8-bit, OpenVINO gains nothing for its memory and start-up.
    suits = weights.card.network != "crack_swift" and importlib.util.find_spec("openvino")
    return ["openvino", "onnxruntime"] if suits else ["onnxruntime"]


def open_runtime(
    weights: Weights, device: str, threads: int = 0, cpu_runtime: str = "auto"
) -> Runtime:
    """Return a warmed-up runtime. `auto` takes the GPU if a trial frame runs on it."""
    if device != "cpu":
        try:
            return _open_cuda(weights)
        except CrackSegError as error:
            if device == "cuda":
                raise
            logger.info("using the CPU: %s", error)
    usable = cpu_runtimes(weights)
    if cpu_runtime not in ("auto", *usable):
        raise CrackSegError(f"cpu_runtime must be {usable[0]} for {weights.card.network} here")
    if (usable[0] if cpu_runtime == "auto" else cpu_runtime) == "openvino":
        from crack_seg_ros.inference.openvino_runtime import OpenVinoRuntime

        return OpenVinoRuntime(weights, threads or default_threads())
    from crack_seg_ros.inference.onnx_runtime import OnnxRuntime

    return OnnxRuntime(weights, threads or default_threads())


def require_cuda() -> None:
    """Raise an error that says why CUDA cannot be used, if it cannot."""
    try:
        ctypes.CDLL("libcuda.so.1")  # Spares a CPU robot the seconds that importing torch takes.
    except OSError:
        raise CrackSegError("no usable GPU: there is no NVIDIA driver (libcuda.so.1)") from None
    try:
        import torch
    except Exception as error:  # A build for another NumPy or CUDA fails in many ways.
        reason = str(error).strip().partition("\n")[0]
        raise CrackSegError(f"no usable GPU: torch does not load: {reason}") from None

    if not torch.cuda.is_available():
        raise CrackSegError(f"no usable GPU: torch {torch.__version__} finds no CUDA device")


def _open_cuda(weights: Weights) -> Runtime:
    require_cuda()
    from crack_seg_ros.inference.cuda_runtime import CudaRuntime

    try:
        return CudaRuntime(weights)
    except RuntimeError as error:
        raise CrackSegError(f"no usable GPU: {str(error).splitlines()[0]}") from None
