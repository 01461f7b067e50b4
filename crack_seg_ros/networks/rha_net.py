"""RHA-Net and its light form RHA-Net* (Zhu, Fan et al.); see docs/models.md."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from crack_seg_ros.networks.base import Logits, Network
from crack_seg_ros.networks.blocks import conv_bn_relu, separable_bn_relu
from crack_seg_ros.pictures.layers import CRACK

Convolution = Callable[[int, int], nn.Sequential]

# (input, middle, output) channels of each encoder stage.
ENCODER_WIDTHS = ((3, 16, 16), (16, 16, 32), (32, 32, 64), (64, 64, 128), (128, 128, 128))
DECODER_WIDTHS = ((128, 64), (64, 32), (32, 16), (16, 16))


class HybridAttention(nn.Module):
    """Gates low-level features by channel and by place (the paper's equations 1 to 3)."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.pooled_sum = nn.Conv2d(width, width, 1)
        self.pooled_low = nn.Conv2d(width, width, 1)
        self.pooled_high = nn.Conv2d(width, width, 1)
        self.channel = nn.Conv2d(width, width, 1)
        self.spatial_low = nn.Conv2d(width, width, 1)
        self.spatial_high = nn.Conv2d(width, width, 1)

    def channel_weights(self, low_mean: Tensor, high_mean: Tensor) -> Tensor:
        """Return the channel attention map, from each channel's mean over the image."""
        mixed = self.pooled_sum(low_mean + high_mean).relu() * self.pooled_low(low_mean).relu()
        weights: Tensor = self.channel(mixed + self.pooled_high(high_mean).relu())
        return weights.relu().softmax(dim=1)

    def _mean(self, features: Tensor) -> Tensor:
        if self.training:  # A sum's gradient is a view; pooling's is a slow full-size copy.
            return features.sum(dim=(2, 3), keepdim=True) / features[0, 0].numel()
        return functional.adaptive_avg_pool2d(features, 1)

    def forward(self, low: Tensor, high: Tensor) -> Tensor:
        weights = self.channel_weights(self._mean(low), self._mean(high))
        weighted = low * weights.to(low.dtype)
        return low * torch.sigmoid(
            self.spatial_low(weighted).relu() + self.spatial_high(high).relu()
        )


class ResidualBlock(nn.Module):
    def __init__(self, width: int, convolution: Convolution) -> None:
        super().__init__()
        self.body = nn.Sequential(*convolution(width, width), *list(convolution(width, width))[:-1])

    def forward(self, features: Tensor) -> Tensor:
        return torch.relu(features + self.body(features))


class DecoderStage(nn.Module):
    def __init__(self, inputs: int, outputs: int, convolution: Convolution) -> None:
        super().__init__()
        self.up = nn.ConvTranspose2d(inputs, inputs, 3, stride=2, padding=1, output_padding=1)
        self.attention = HybridAttention(inputs)
        self.merge = convolution(2 * inputs, outputs)

    def forward(self, skip: Tensor, coarse: Tensor) -> Tensor:
        high = self.up(coarse)
        merged: Tensor = self.merge(torch.cat([self.attention(skip, high), high], dim=1))
        return merged


class RhaNet(Network):
    """A U-shaped network whose skips pass through hybrid attention."""

    size_multiple_px = 16

    def __init__(self, convolution: Convolution = conv_bn_relu) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(
            nn.Sequential(convolution(inputs, middle), convolution(middle, outputs))
            for inputs, middle, outputs in ENCODER_WIDTHS
        )
        self.residual = nn.Sequential(*(ResidualBlock(128, convolution) for _ in range(2)))
        self.attention = HybridAttention(128)
        self.decoder = nn.ModuleList(DecoderStage(*pair, convolution) for pair in DECODER_WIDTHS)
        self.head = nn.Conv2d(16, 1, 3, padding=1)

    def forward(self, rgb: Tensor) -> Logits:
        skips = [self.encoder[0](rgb)]
        for stage in self.encoder[1:]:
            skips.append(stage(functional.max_pool2d(skips[-1], 2)))
        deepest = skips.pop()
        features = self.attention(deepest, self.residual(deepest))
        for stage in self.decoder:
            features = stage(skips.pop(), features)
        return {CRACK: self.head(features)}


class RhaNetLite(RhaNet):
    """RHA-Net*: the ordinary 3x3 convolutions are depthwise-separable."""

    def __init__(self) -> None:
        super().__init__(separable_bn_relu)
