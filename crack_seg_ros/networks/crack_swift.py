"""Our own network, shaped for a robot's CPU: dense 3x3 convolutions, none at full resolution."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from crack_seg_ros.networks.base import Logits, Network
from crack_seg_ros.networks.blocks import conv_bn_relu, region_heads
from crack_seg_ros.pictures.layers import CRACK

CELL_PX = 4
# At 1/4, 1/8, 1/16 and 1/32 size. Multiples of 16 fill the vector units.
WIDTHS = (32, 64, 96, 128)
# One for each residual block. The last stage sees some 700 px, enough to tell a road from a wall.
DILATIONS = ((1,), (1,), (1, 1), (1, 2, 4, 1))
# Chosen on the validation splits.
BLOCK_CELLS, WINDOW_BLOCKS = 4, 9
FULL_SUPPORT_PX = 500
UNSUPPORTED_LOGIT = -8.0


class Residual(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.body = conv_bn_relu(width, width, dilation=dilation)[:-1]

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.body(features))


class Support(nn.Module):
    """Lowers the logits where a 144 px window holds little crack: cracks are long, specks not."""

    def __init__(self, full_support_px: int) -> None:
        super().__init__()
        self._full_support_px = full_support_px

    def forward(self, cells: Tensor) -> Tensor:
        share = functional.avg_pool2d(cells.sigmoid(), BLOCK_CELLS).mean(dim=1, keepdim=True)
        share = functional.avg_pool2d(share, WINDOW_BLOCKS, 1, WINDOW_BLOCKS // 2)
        window_px = (WINDOW_BLOCKS * BLOCK_CELLS * CELL_PX) ** 2
        support = functional.max_pool2d(share, 3, 1, 1) * (window_px / self._full_support_px)
        penalty = UNSUPPORTED_LOGIT * (1 - support).relu()
        return cells + functional.interpolate(penalty, None, float(BLOCK_CELLS), "bilinear")


class CrackSwift(Network):
    """A feature pyramid over 4x4 cells, whose head predicts each cell's 16 pixels."""

    size_multiple_px = 32
    learns_regions = True
    context_layers = "encoder.2", "encoder.3", "narrow.0", "decoder.0"

    def __init__(
        self,
        regions: Sequence[str] = (),
        widths: Sequence[int] = WIDTHS,
        dilations: Sequence[Sequence[int]] = DILATIONS,
        full_support_px: int = FULL_SUPPORT_PX,
    ) -> None:
        super().__init__(
            regions=regions, widths=widths, dilations=dilations, full_support_px=full_support_px
        )
        # The stem's windows overlap, so that a hairline on a cell's border is seen whole.
        entries = [conv_bn_relu(3, widths[0], CELL_PX + 2, stride=CELL_PX)]
        entries += [conv_bn_relu(fine, coarse, stride=2) for fine, coarse in pairwise(widths)]
        self.encoder = nn.ModuleList(
            nn.Sequential(entry, *(Residual(width, rate) for rate in rates))
            for entry, width, rates in zip(entries, widths, dilations, strict=True)
        )
        upward = list(pairwise(reversed(widths)))
        self.narrow = nn.ModuleList(nn.Conv2d(coarse, fine, 1) for coarse, fine in upward)
        self.decoder = nn.ModuleList(conv_bn_relu(fine, fine) for _, fine in upward)
        self.head = nn.Conv2d(widths[0], CELL_PX**2, 1)
        self.regions = region_heads(regions, widths[1])
        self.support = Support(full_support_px)

    def forward(self, rgb: Tensor) -> Logits:
        features, skips = rgb, []
        for stage in self.encoder:
            features = stage(features)
            skips.append(features)
        for narrow, merge, skip in zip(self.narrow, self.decoder, skips[-2::-1], strict=True):
            coarser = features
            features = merge(skip + functional.interpolate(narrow(coarser), scale_factor=2.0))
        cells = self.head(features)
        # A training crop may show only the tip of a crack.
        crack = functional.pixel_shuffle(cells if self.training else self.support(cells), CELL_PX)
        return {CRACK: crack} | {name: head(coarser) for name, head in self.regions.items()}
