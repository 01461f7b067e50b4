"""What training and the runtimes expect of every architecture."""

from torch import Tensor, nn


class Network(nn.Module):
    """Maps RGB in [0, 1], shaped (N, 3, H, W), to crack logits shaped (N, 1, H, W)."""

    size_multiple_px: int
    """H and W must be multiples of this."""

    head: nn.Conv2d
    """The last layer, whose bias sets how rare cracks are expected to be."""

    def supervised_outputs(self, rgb: Tensor) -> list[Tensor]:
        """Return every logit map that the loss sees, the final one first."""
        return [self(rgb)]
