"""A network with its pre- and post-processing, as every runtime executes it."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from crack_seg_ros.networks import Network, build
from crack_seg_ros.support.errors import CrackSegError


class Deployed(nn.Module):
    """Maps uint8 RGB (H, W, 3) of any size to uint8 probability x 255 (H, W)."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor) -> Tensor:
        height, width = rgb.shape[:2]
        multiple = self.network.size_multiple_px
        padding = [(size + multiple - 1) // multiple * multiple - size for size in (width, height)]
        scaled = rgb[None].permute(0, 3, 1, 2).to(self.network.head.weight.dtype) / 255
        logits = self.network(functional.pad(scaled, (0, padding[0], 0, padding[1]), "replicate"))
        return (torch.sigmoid(logits[0, 0, :height, :width].float()) * 255).round().to(torch.uint8)


def stored_tensors(network: Network) -> dict[str, NDArray[Any]]:
    """Return the state for a weights file. Only kernels are halved; variances need the range."""
    return {
        name: (tensor.half() if tensor.ndim == 4 else tensor).cpu().contiguous().numpy()
        for name, tensor in network.state_dict().items()
    }


def restored(name: str, tensors: dict[str, NDArray[Any]]) -> Network:
    """Return the float32 network that `stored_tensors` came from, ready to infer."""
    network = build(name)
    try:
        network.load_state_dict({key: torch.tensor(value) for key, value in tensors.items()})
    except RuntimeError as error:
        raise CrackSegError(f"the weights do not fit {name}: {str(error)[:200]}") from None
    return network.eval()
