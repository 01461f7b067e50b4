"""The contract that every shipped model meets on every runtime. CUDA cases run on any GPU."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest

pytest.importorskip("torch", reason="needs the train extra")

import torch

from crack_seg_ros.inference.deployed import restored
from crack_seg_ros.inference.runtime import CPU_RUNTIMES, cpu_runtimes, open_runtime
from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.inference.torch_runtime import TorchRuntime
from crack_seg_ros.inference.weights import load_weights, shipped_models
from crack_seg_ros.support.errors import CrackSegError
from helpers import overlap

HAS_GPU = torch.cuda.is_available()
RUNTIMES = [
    *(pytest.param(("cpu", name), id=name) for name in CPU_RUNTIMES),
    pytest.param(
        ("cuda", "auto"), id="cuda", marks=pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
    ),
]


@pytest.fixture(scope="module", params=shipped_models())
def weights(request):
    return load_weights(request.param)


@pytest.fixture(scope="module", params=RUNTIMES)
def runtime(request, weights):
    device, library = request.param
    if device == "cpu" and library not in cpu_runtimes(weights):
        pytest.skip(f"{library} is not used for {weights.card.network} here")
    return open_runtime(weights, device, cpu_runtime=library)


@pytest.fixture(scope="module")
def rgb(road):
    return road[130:330, 200:440, ::-1].copy()


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (33, 2), (67, 131), (64, 96)])
def test_any_size_gives_every_layer(runtime, weights, shape):
    layers = runtime.infer(np.full((*shape, 3), 120, np.uint8))
    assert tuple(layers) == weights.card.layers
    assert all(layer.dtype == np.uint8 for layer in layers.values())
    assert layers.pop("crack").shape == shape
    assert all(layer.shape == tuple(-(-n // 8) for n in shape) for layer in layers.values())


def test_it_agrees_with_eager_torch(runtime, weights, rgb):
    level = round(255 * weights.card.threshold)
    expected = TorchRuntime(restored(weights)).infer(rgb)["crack"] >= level
    assert expected.sum() > 500
    for _ in range(3):  # On a GPU: eagerly, while recording the graph, and replaying it.
        assert np.mean((runtime.infer(rgb)["crack"] >= level) == expected) >= 0.999


def test_results_do_not_depend_on_other_calls(runtime, rgb):
    frames = [rgb[:96, :96].copy(), rgb[-96:, -96:].copy(), rgb[70:134, 90:170].copy()]
    alone = [runtime.infer(frame)["crack"].copy() for frame in frames]
    with ThreadPoolExecutor(2) as pool:
        together = list(pool.map(runtime.infer, frames * 2))
    for result, expected in zip(together, alone * 2, strict=True):
        np.testing.assert_allclose(result["crack"], expected, atol=2)


@pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
def test_models_load_and_go_while_another_records_its_graphs(rgb):
    weights = load_weights("crack_swift")
    running, frames = open_runtime(weights, "cuda"), [rgb[:96].copy(), rgb[-128:].copy()]
    expected = [running.infer(frame)["crack"] for frame in frames]
    with ThreadPoolExecutor(1) as pool:
        swaps = pool.submit(lambda: [bool(open_runtime(weights, "cuda")) for _ in range(8)])
        while not swaps.done():
            for index in (0, 0, 0, 1, 1, 1):  # Each change of size records anew.
                result = running.infer(frames[index])["crack"]
                np.testing.assert_allclose(result, expected[index], atol=2)
    assert all(swaps.result())


def test_auto_takes_the_gpu_only_if_there_is_one():
    description = open_runtime(load_weights("crack_swift"), "auto").description
    assert description.startswith("cuda" if HAS_GPU else "cpu")


@pytest.mark.skipif(HAS_GPU, reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_names_the_cause():
    with pytest.raises(CrackSegError, match="no usable GPU"):
        Segmenter(SegmenterSettings(device="cuda"))


def test_a_large_frame_is_scaled_for_the_network_only(segmenter, road):
    seen = segmenter.segment(cv2.resize(road, (2304, 1728)))
    assert seen.mask.shape == (1728, 2304)
    assert seen.small_mask.size <= segmenter.settings.max_inference_pixels
    assert overlap(cv2.resize(seen.mask, (640, 480)), segmenter.segment(road).mask) > 0.85


@pytest.mark.parametrize("model", ["crack_swift", "rha_net_lite"])
def test_the_cpu_path_loads_no_torch_ros_or_telemetry(model, tmp_path):
    program = f"""
import sys
from crack_seg_ros.offline.segment import SegmentJob, SegmentSettings
SegmentJob(SegmentSettings(model={model!r}, device="cpu"), __import__("pathlib").Path("out"))
assert not any(sys.modules.get(name) for name in ("torch", "rclpy", "openvino_telemetry"))
"""
    (home := tmp_path / "home").mkdir()
    environment = {"HOME": str(home), "PYTHONPATH": ":".join(sys.path)}
    subprocess.run([sys.executable, "-c", program], check=True, cwd=tmp_path, env=environment)
    assert not list(home.rglob("*"))  # Telemetry starts by storing an id.
