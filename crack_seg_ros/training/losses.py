"""The papers' weighted cross-entropy with an optional Dice term, and the regions' loss."""

import torch
from torch import Tensor
from torch.nn import functional

from crack_seg_ros.networks.base import Logits
from crack_seg_ros.pictures.layers import CRACK
from crack_seg_ros.training.photographs import LAYERS
from crack_seg_ros.training.recipe import Recipe

# In pixels. The second makes a false alarm on a crack-free crop cost in proportion to its area.
DICE_SMOOTHING, CRACK_FREE_SMOOTHING = 64.0, 600.0
REGION_WEIGHT = 0.6
MISSED_REGION_WEIGHT = 1.5  # Pavement that is missed hides its cracks.


def loss_of(outputs: list[Logits], planes: Tensor, recipe: Recipe) -> Tensor:
    """Return the loss against float planes (N, C, H, W), laid out as a `Crop`'s."""
    losses = []
    for output in outputs:
        for name, logits in output.items():
            index = 2 * LAYERS.index(name)
            target, trust = planes[:, index : index + 1], planes[:, index + 1 : index + 2]
            if name == CRACK:
                losses.append(_crack_loss(logits.float(), target, trust, recipe))
            else:
                losses.append(REGION_WEIGHT * _region_loss(logits.float(), target, trust))
    return torch.stack(losses).sum()


def _cross_entropy(logits: Tensor, target: Tensor, trust: Tensor, weight: float) -> Tensor:
    positive_weight = logits.new_full([], weight) if weight != 1 else None
    return functional.binary_cross_entropy_with_logits(
        logits, target, trust, pos_weight=positive_weight
    )


def _crack_loss(logits: Tensor, target: Tensor, trust: Tensor, recipe: Recipe) -> Tensor:
    loss = _cross_entropy(logits, target, trust, recipe.crack_weight)
    if recipe.dice_weight:
        # Per crop, so that a hairline counts for as much as a wide crack.
        found, pixels = logits.sigmoid() * trust, (1, 2, 3)
        overlap, real = (found * target).sum(pixels), (target * trust).sum(pixels)
        smoothing = torch.where(real > DICE_SMOOTHING / 4, DICE_SMOOTHING, CRACK_FREE_SMOOTHING)
        dice = (2 * overlap + smoothing) / (found.sum(pixels) + real + smoothing)
        loss = loss + recipe.dice_weight * (1 - dice.mean())
    return loss


def _region_loss(logits: Tensor, target: Tensor, trust: Tensor) -> Tensor:
    cell_px = target.shape[2] // logits.shape[2]
    marked, trust = (functional.avg_pool2d(plane, cell_px) for plane in (target * trust, trust))
    return _cross_entropy(logits, marked / trust.clamp(min=1e-6), trust, MISSED_REGION_WEIGHT)
