"""Layers that several architectures share."""

from collections.abc import Iterable

from torch import nn


def conv_bn_relu(
    inputs: int,
    outputs: int,
    kernel: int | tuple[int, int] = 3,
    *,
    stride: int = 1,
    dilation: int = 1,
) -> nn.Sequential:
    """Return a convolution that keeps the size, or divides it by `stride`."""
    height, width = (kernel, kernel) if isinstance(kernel, int) else kernel
    padding = (
        (dilation * (height - 1) + 2 - stride) // 2,
        (dilation * (width - 1) + 2 - stride) // 2,
    )
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True),
    )


def separable_bn_relu(inputs: int, outputs: int) -> nn.Sequential:
    """Return a 3x3 depthwise and a pointwise convolution, with nothing between them."""
    depthwise = nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False)
    return nn.Sequential(depthwise, *conv_bn_relu(inputs, outputs, 1))


def region_heads(names: Iterable[str], inputs: int, width: int = 32) -> nn.ModuleDict:
    """Return one small per-cell classifier for each region."""
    return nn.ModuleDict(
        {
            name: nn.Sequential(*conv_bn_relu(inputs, width, 1), nn.Conv2d(width, 1, 1))
            for name in names
        }
    )
