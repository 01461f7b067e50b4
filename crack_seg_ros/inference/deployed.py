"""A network with its pre- and post-processing, as every runtime executes it."""

from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from crack_seg_ros.inference.weights import Weights
from crack_seg_ros.networks import Network, build
from crack_seg_ros.support.errors import CrackSegError


class Deployed(nn.Module):
    """Maps uint8 RGB (H, W, 3) of any size to each layer's probability x 255, as uint8."""

    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, rgb: Tensor) -> dict[str, Tensor]:
        height, width = rgb.shape[:2]
        multiple = self.network.size_multiple_px
        padded_w, padded_h = ((n + multiple - 1) // multiple * multiple for n in (width, height))
        scaled = rgb[None].permute(0, 3, 1, 2).to(self.network.head.weight.dtype) / 255
        padded = functional.pad(scaled, (0, padded_w - width, 0, padded_h - height), "replicate")
        layers = {}
        for name, logits in self.network(padded).items():
            cell_px = padded_h // logits.shape[2]
            rows, columns = ((n + cell_px - 1) // cell_px for n in (height, width))
            probability = torch.sigmoid(logits[0, 0, :rows, :columns].float())
            layers[name] = (probability * 255).round().to(torch.uint8)
        return layers


def stored_tensors(network: Network) -> dict[str, NDArray[Any]]:
    """Return the state for a weights file. Only kernels are halved; variances need the range."""
    return {
        name: (tensor.half() if tensor.ndim > 1 else tensor).cpu().contiguous().numpy()
        for name, tensor in network.state_dict().items()
    }


def restored(weights: Weights) -> Network:
    """Return the float32 network in a weights file, ready to infer."""
    name = weights.card.network
    try:
        network = build(name, **weights.card.options)
        network.load_state_dict({k: torch.tensor(v) for k, v in weights.tensors.items()})
    except (RuntimeError, TypeError, ValueError) as error:
        raise CrackSegError(f"the weights do not fit {name}: {str(error)[:200]}") from None
    return network.eval()
