"""crack_swift beside HrSegNet-B16, the fastest peer: from a 640x480 uint8 frame to probabilities.

HrSegNet is by Li, Ma, Liu and Cheng, Automation in Construction 156, 2023; widths and strides are
as in its authors' release. Its weights are untrained here, which does not change its time.
"""

import statistics
import time

import torch
from torch import nn
from torch.nn import functional

from crack_seg_ros.benchmark.networks import baseline_ms
from crack_seg_ros.inference.runtime import CPU_RUNTIMES, open_runtime
from crack_seg_ros.inference.torch_runtime import TorchRuntime
from crack_seg_ros.inference.weights import Card, Weights, load_weights
from crack_seg_ros.networks import Network
from crack_seg_ros.networks.blocks import conv_bn_relu
from crack_seg_ros.sources.simulation.road import Road
from crack_seg_ros.training.onnx_graph import float_graph

BASE, ROUNDS, FRAMES_A_ROUND = 16, 15, 10


def resized(features, size):
    return functional.interpolate(features, size, mode="bilinear", align_corners=True)


class Block(nn.Module):
    """Three convolutions at quarter size, each guided by one on a coarser, wider path."""

    def __init__(self, number, narrow_first):
        super().__init__()
        width, self.narrow_first = BASE * 2**number, narrow_first
        way_down = [nn.AvgPool2d(3, 2, 1)] * (number > 1) + [conv_bn_relu(BASE, width, stride=2)]
        way_down += [conv_bn_relu(width, width, stride=2)] * (number > 2)
        self.fine = nn.ModuleList(conv_bn_relu(BASE, BASE) for _ in range(3))
        self.coarse = nn.ModuleList(
            [nn.Sequential(*way_down), conv_bn_relu(width, width), conv_bn_relu(width, width)]
        )
        self.narrow = nn.ModuleList(nn.Conv2d(width, BASE, 1) for _ in range(3))

    def forward(self, features):
        guide, size = features, features.shape[2:]
        for fine, coarse, narrow in zip(self.fine, self.coarse, self.narrow, strict=True):
            guide = coarse(guide)
            hint = (
                resized(narrow(guide), size) if self.narrow_first else narrow(resized(guide, size))
            )
            features = fine(features) + hint
        return features


class HrSegNet(Network):
    """`narrow_first` swaps two linear steps of the published order: the same result, for less."""

    size_multiple_px = 32

    def __init__(self, narrow_first):
        super().__init__()
        self.body = nn.Sequential(
            conv_bn_relu(3, BASE // 2, stride=2),
            conv_bn_relu(BASE // 2, BASE, stride=2),
            *(Block(number, narrow_first) for number in (1, 2, 3)),
            nn.BatchNorm2d(BASE),
            nn.ReLU(),
            nn.ConvTranspose2d(BASE, BASE, 3, 2, 1, 1),
            nn.BatchNorm2d(BASE),
            nn.ReLU(),
        )
        self.head = nn.Conv2d(BASE, 1, 1)

    def forward(self, rgb):
        return {"crack": resized(self.head(self.body(rgb)), rgb.shape[2:])}


def main():
    runtimes = {"crack_swift": open_runtime(load_weights("crack_swift"), "cpu")}
    for name, narrow_first in (("HrSegNet-B16", False), ("HrSegNet-B16, reordered", True)):
        network = HrSegNet(narrow_first).eval()
        weights = Weights(Card("hrsegnet", 0.5, {}), {}, float_graph(network))
        runtimes[f"{name}, torch"] = TorchRuntime(network)
        for library in CPU_RUNTIMES:
            runtimes[f"{name}, {library}"] = open_runtime(weights, "cpu", cpu_runtime=library)
    print(f"HrSegNet-B16 has {sum(p.numel() for p in network.parameters()):,} parameters")
    frame = Road().strip(3)[:480].repeat(4, axis=1)[:, :640].copy()
    times_ms = {name: [] for name in runtimes}
    for _ in range(ROUNDS):  # In turns, so that a busy moment hits all alike.
        for name, runtime in runtimes.items():
            time.sleep(0.05)  # The last runtime's threads are still spinning.
            for _ in range(FRAMES_A_ROUND):
                start_s = time.perf_counter()
                runtime.infer(frame)
                times_ms[name].append(1e3 * (time.perf_counter() - start_s))
    ours_ms = statistics.median(times_ms["crack_swift"])
    print(f"B: {baseline_ms('cpu'):.0f} ms, on {torch.get_num_threads()} threads")
    for name, runtime in runtimes.items():
        ms = statistics.median(times_ms[name])
        print(f"{name:37} {ms:6.2f} ms {ms / ours_ms:5.1f} x  {runtime.description}")


if __name__ == "__main__":
    main()
