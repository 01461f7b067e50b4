"""A large network to learn from: ConvNeXt-T (Liu et al., CVPR 2022) under a feature pyramid."""

from collections import OrderedDict
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from crack_seg_ros.networks.base import Logits, Network
from crack_seg_ros.networks.blocks import conv_bn_relu, region_heads
from crack_seg_ros.pictures.layers import CRACK

WIDTHS, DEPTHS = (96, 192, 384, 768), (3, 3, 9, 3)
PYRAMID_WIDTH, DETAIL_WIDTH = 96, 32
IMAGENET_MEAN, IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class ChannelNorm(nn.LayerNorm):
    """Layer normalisation of each pixel's channels."""

    def __init__(self, width: int) -> None:
        super().__init__(width, eps=1e-6)

    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input.movedim(1, -1)).movedim(-1, 1)


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.conv_dw = nn.Conv2d(width, width, 7, padding=3, groups=width)
        self.norm = nn.LayerNorm(width, eps=1e-6)
        self.mlp = nn.Sequential(
            OrderedDict(
                fc1=nn.Linear(width, 4 * width), act=nn.GELU(), fc2=nn.Linear(4 * width, width)
            )
        )
        self.gamma = nn.Parameter(torch.full([width], 1e-6))

    def forward(self, features: Tensor) -> Tensor:
        change: Tensor = self.mlp(self.norm(self.conv_dw(features).movedim(1, -1))) * self.gamma
        return features + change.movedim(-1, 1)


class Backbone(nn.Module):
    """Its tensors are named as in timm's `convnext_tiny`, so that those weights load."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, WIDTHS[0], 4, 4), ChannelNorm(WIDTHS[0]))
        entries = [nn.Sequential()] + [
            nn.Sequential(ChannelNorm(fine), nn.Conv2d(fine, coarse, 2, 2))
            for fine, coarse in pairwise(WIDTHS)
        ]
        self.stages = nn.ModuleList(
            nn.Sequential(
                OrderedDict(
                    downsample=entry, blocks=nn.Sequential(*(Block(width) for _ in range(depth)))
                )
            )
            for entry, width, depth in zip(entries, WIDTHS, DEPTHS, strict=True)
        )

    def forward(self, normalised: Tensor) -> list[Tensor]:
        features = [self.stem(normalised)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        return features[1:]


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class Teacher(Network):
    """Too slow for a robot. A half-size branch restores the edges that 4x4 patches lose."""

    size_multiple_px = 32
    learns_regions = True
    mean: Tensor
    deviation: Tensor

    def __init__(self, regions: Sequence[str] = ()) -> None:
        super().__init__(regions=regions)
        self.register_buffer("mean", torch.tensor(IMAGENET_MEAN)[:, None, None], False)
        self.register_buffer("deviation", torch.tensor(IMAGENET_DEVIATION)[:, None, None], False)
        self.backbone = Backbone()
        self.narrow = nn.ModuleList(conv_bn_relu(width, PYRAMID_WIDTH, 1) for width in WIDTHS)
        self.decoder = nn.ModuleList(conv_bn_relu(PYRAMID_WIDTH, PYRAMID_WIDTH) for _ in WIDTHS[1:])
        self.detail = conv_bn_relu(3, DETAIL_WIDTH, 4, stride=2)
        self.to_detail = nn.Conv2d(PYRAMID_WIDTH, DETAIL_WIDTH, 1)
        self.refine = conv_bn_relu(DETAIL_WIDTH, DETAIL_WIDTH)
        self.head = nn.Conv2d(DETAIL_WIDTH, 4, 3, padding=1)
        self.regions = region_heads(regions, PYRAMID_WIDTH)

    def forward(self, rgb: Tensor) -> Logits:
        normalised = (rgb - self.mean) / self.deviation
        levels = zip(self.narrow, self.backbone(normalised), strict=True)
        *skips, features = (narrow(level) for narrow, level in levels)
        for merge in self.decoder:
            coarser, features = features, merge(skips.pop() + _doubled(features))
        fine = self.refine(self.detail(normalised) + _doubled(self.to_detail(features)))
        crack = functional.pixel_shuffle(self.head(fine), 2)
        return {CRACK: crack} | {name: head(coarser) for name, head in self.regions.items()}
