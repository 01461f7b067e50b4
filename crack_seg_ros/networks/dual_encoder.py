"""The dual encoder of Qu, Mu and Yuan (doi 10.32604/cmes.2024.048175); see docs/models.md."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from crack_seg_ros.networks.base import Logits, Network
from crack_seg_ros.networks.blocks import conv_bn_relu
from crack_seg_ros.pictures.layers import CRACK

DILATIONS = (2, 4, 8, 18)


class CoordinateAttention(nn.Module):
    """Weighs each channel by row and by column (the paper's equations 2 to 7)."""

    def __init__(self, width: int, squeezed: int = 8) -> None:
        super().__init__()
        self.squeeze = conv_bn_relu(width, squeezed, 1)
        self.by_row = nn.Conv2d(squeezed, width, 1)
        self.by_column = nn.Conv2d(squeezed, width, 1)

    def forward(self, features: Tensor) -> Tensor:
        rows = features.mean(dim=3, keepdim=True)
        columns = features.mean(dim=2, keepdim=True).transpose(2, 3)
        squeezed = self.squeeze(torch.cat([rows, columns], dim=2))
        height = features.shape[2]
        row_weights = torch.sigmoid(self.by_row(squeezed[:, :, :height]))
        column_weights = torch.sigmoid(self.by_column(squeezed[:, :, height:])).transpose(2, 3)
        return features * row_weights * column_weights


class Caac(nn.Module):
    """Coordinate-attention atrous convolution: four dilated steps, joined and reduced."""

    def __init__(self, inputs: int, width: int, outputs: int) -> None:
        super().__init__()
        # At such widths, oneDNN's bfloat16 gradient of a dilated convolution is NaN.
        self._is_ragged = width % 16 != 0
        first = conv_bn_relu(inputs, width, dilation=DILATIONS[0])
        self.steps = nn.ModuleList([nn.Sequential(first, CoordinateAttention(width))])
        self.steps.extend(conv_bn_relu(width, width, dilation=rate) for rate in DILATIONS[1:])
        self.reduce = nn.Sequential(
            conv_bn_relu(inputs + len(DILATIONS) * width, outputs, (1, 3)),
            conv_bn_relu(outputs, outputs, (3, 1)),
        )

    def forward(self, features: Tensor) -> Tensor:
        chain = [features]
        for step in self.steps:
            if self.training and features.is_cpu and self._is_ragged:
                with torch.autocast("cpu", enabled=False):
                    chain.append(step(chain[-1].float()).to(features.dtype))
            else:
                chain.append(step(chain[-1]))
        reduced: Tensor = self.reduce(torch.cat(chain, dim=1))
        return reduced


def _shallow_stage(inputs: int, width: int, blocks: int) -> nn.Sequential:
    rest = (conv_bn_relu(width, width) for _ in range(blocks - 1))
    return nn.Sequential(conv_bn_relu(inputs, width), *rest)


def _upsampled(logits: Tensor, factor: int) -> Tensor:
    return functional.interpolate(logits, scale_factor=float(factor), mode="bilinear")


class DualEncoder(Network):
    """A shallow encoder (SFEM) beside an atrous one (LKAC), fused through three side outputs."""

    size_multiple_px = 4

    def __init__(self) -> None:
        super().__init__()
        self.sfem = nn.ModuleList(
            [_shallow_stage(3, 64, 2), _shallow_stage(64, 128, 2), _shallow_stage(128, 256, 3)]
        )
        self.sfem_heads = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in (64, 128, 256))
        self.lkac_stem = conv_bn_relu(3, 48)
        self.lkac = nn.ModuleList([Caac(48, 32, 56), Caac(56, 40, 72)])
        self.lkac_heads = nn.ModuleList(nn.Conv2d(width, 1, 1) for width in (56, 72))
        self.head = nn.Conv2d(3, 1, 1)
        # Random signs here would set the fusion against its own side outputs.
        nn.init.constant_(self.head.weight, 0.25)

    def supervised_outputs(self, rgb: Tensor) -> list[Logits]:
        full = self.sfem[0](rgb)
        half = self.sfem[1](functional.max_pool2d(full, 2))
        quarter = self.sfem[2](functional.max_pool2d(half, 2))
        first = self.lkac[0](self.lkac_stem(rgb))
        atrous = [self.lkac_heads[0](first), self.lkac_heads[1](self.lkac[1](first))]
        sides = [
            self.sfem_heads[0](full) + atrous[0],
            _upsampled(self.sfem_heads[1](half), 2),
            _upsampled(self.sfem_heads[2](quarter), 4) + atrous[0] + atrous[1],
        ]
        fused = self.head(torch.cat([sides[0] + sides[1] + sides[2], *atrous], dim=1))
        return [{CRACK: logits} for logits in (fused, *sides)]

    def forward(self, rgb: Tensor) -> Logits:
        return self.supervised_outputs(rgb)[0]
