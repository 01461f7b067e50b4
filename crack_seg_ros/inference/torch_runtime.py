"""Plain eager torch: the reference that the fast runtimes are checked and timed against."""

import torch

from crack_seg_ros.inference.deployed import Deployed
from crack_seg_ros.networks import Network
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.pictures.layers import Layers


class TorchRuntime:
    """Runs a network as it is, on the device that it is on."""

    frames_at_once = 1

    def __init__(self, network: Network) -> None:
        self._deployed = Deployed(network)
        self._device = network.head.weight.device
        self.description = f"{self._device.type} (eager torch, float32)"

    @torch.no_grad()
    def infer(self, rgb: Pixels) -> Layers:
        layers = self._deployed(torch.from_numpy(rgb).to(self._device))
        return {name: layer.cpu().numpy() for name, layer in layers.items()}
