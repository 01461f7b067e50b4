"""The papers' weighted cross-entropy, with an optional Dice term."""

import torch
from torch import Tensor
from torch.nn import functional

from crack_seg_ros.training.recipe import Recipe

# In pixels. The second makes a false alarm on a crack-free crop cost in proportion to its area.
DICE_SMOOTHING, CRACK_FREE_SMOOTHING = 64.0, 600.0


def crack_loss(logits: Tensor, label: Tensor, trusted: Tensor, recipe: Recipe) -> Tensor:
    """Return the loss of one output, shaped (N, H, W) like its label."""
    crack_weight = logits.new_tensor(recipe.crack_weight)
    loss = functional.binary_cross_entropy_with_logits(
        logits, label, weight=trusted, pos_weight=crack_weight
    )
    if recipe.dice_weight:
        # Per crop, so that a hairline counts for as much as a wide crack.
        found, real = logits.sigmoid() * trusted, label * trusted
        overlap, total = (found * label).sum(dim=(1, 2)), (found + real).sum(dim=(1, 2))
        smoothing = torch.where(real.amax(dim=(1, 2)) > 0, DICE_SMOOTHING, CRACK_FREE_SMOOTHING)
        dice = (2 * overlap + smoothing) / (total + smoothing)
        loss = loss + recipe.dice_weight * (1 - dice.mean())
    return loss
