"""Each network on each runtime, beside the baseline."""

import importlib.util
import statistics
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from crack_seg_ros.inference.runtime import Runtime, cpu_runtimes, open_runtime, require_cuda
from crack_seg_ros.inference.weights import Weights, load_weights
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import CRACK
from crack_seg_ros.support.errors import CrackSegError

Input = TypeVar("Input")

BASELINE_RUNS = 9
WARM_UPS = 2
ENOUGH_S = 1.5


def timed_ms(work: Callable[[Input], object], inputs: Sequence[Input]) -> list[float]:
    """Return one time an input, after a warm-up. Slow work stops early, after at least three."""
    for _ in range(WARM_UPS):
        work(inputs[0])
    times_ms: list[float] = []
    for each in inputs:
        start_s = time.perf_counter()
        work(each)
        times_ms.append(1e3 * (time.perf_counter() - start_s))
        if len(times_ms) >= 3 and sum(times_ms) > 1e3 * ENOUGH_S:
            break
    return times_ms


def devices(wanted: str) -> list[str]:
    """Return the devices to time: for `auto`, all that work."""
    if wanted != "auto":
        return [wanted]
    try:
        require_cuda()
    except CrackSegError:
        return ["cpu"]
    return ["cpu", "cuda"]


def _eager(weights: Weights, device: str) -> Runtime | None:
    if importlib.util.find_spec("torch") is None:
        return None
    from crack_seg_ros.inference.deployed import restored
    from crack_seg_ros.inference.torch_runtime import TorchRuntime

    return TorchRuntime(restored(weights).to(device))


def baseline_ms(device: str) -> float | None:
    """Return B: the best of nine 640x480 frames through RHA-Net* in eager float32 torch."""
    if importlib.util.find_spec("torch") is None:
        return None
    import torch

    from crack_seg_ros.networks import build

    network = build("rha_net_lite").eval().to(device)
    frame = torch.rand(1, 3, 480, 640, device=device)
    with torch.no_grad():
        return min(
            min(timed_ms(lambda x: network(x)[CRACK].cpu(), [frame] * 3))
            for _ in range(BASELINE_RUNS // 3)
        )


def time_network(
    model: str, device: str, threads: int, frames_rgb: Sequence[Pixels]
) -> list[dict[str, Any]]:
    """Return, for each runtime, the median time from uint8 frame to uint8 probability."""
    weights = load_weights(model)
    level, eager_ms = round(255 * weights.card.threshold), None
    references: list[tuple[Pixels, Pixels]] = []
    if eager := _eager(weights, device):
        times_ms = timed_ms(
            lambda rgb: references.append((rgb, eager.infer(rgb)[CRACK])), frames_rgb
        )
        eager_ms = statistics.median(times_ms)
    rows: list[dict[str, Any]] = []
    for library in cpu_runtimes(weights) if device == "cpu" else ["auto"]:
        fast = open_runtime(weights, device, threads, library)
        fast_ms = statistics.median(timed_ms(fast.infer, frames_rgb))
        rows.append({"model": model, "runtime": fast.description, "ms": fast_ms})
        if eager_ms:
            same = [
                (fast.infer(rgb)[CRACK] >= level) == (p >= level)
                for rgb, p in references[WARM_UPS:]
            ]
            rows[-1] |= {"eager_ms": eager_ms, "speed_up": eager_ms / fast_ms}
            rows[-1]["agreement_percent"] = 100 * float(np.mean(same))
    return rows
