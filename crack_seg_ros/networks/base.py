"""What training and the runtimes expect of every architecture."""

from typing import Any

from torch import Tensor, nn

Logits = dict[str, Tensor]
"""By layer, each (N, 1, h, w). `crack` is first and has the input's size; regions are coarser."""


class Network(nn.Module):
    """Maps RGB in [0, 1], shaped (N, 3, H, W), to `Logits`."""

    size_multiple_px: int
    """H and W must be multiples of this."""

    context_layers: tuple[str, ...] = ()
    """Those that fine-tuning leaves alone. They know what is no road, which few users can show."""
    head: nn.Conv2d
    """The crack layer's last convolution, whose bias sets how rare cracks are expected to be."""

    learns_regions = False
    """Whether the constructor takes `regions`, the names of further layers."""

    def __init__(self, **options: Any) -> None:
        super().__init__()
        self.options = options
        """The constructor's arguments, which a weights file keeps."""

    def supervised_outputs(self, rgb: Tensor) -> list[Logits]:
        """Return all that the loss sees, the final output first."""
        return [self(rgb)]
