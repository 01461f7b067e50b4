"""Muon for convolutions: momentum whose update is made orthogonal (Jordan et al., 2024).

torch's own Muon takes only matrices, and only recent releases have it.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def _orthogonalised(matrices: Tensor) -> Tensor:
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    a, b, c = NEWTON_SCHULZ
    matrices = matrices / (torch.linalg.matrix_norm(matrices, keepdim=True) + 1e-7)
    for _ in range(5):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=a)
    return matrices


class Muon(torch.optim.Optimizer):
    """Updates are scaled to the size of AdamW's, so that both share one learning rate."""

    def __init__(self, weights: Iterable[Tensor], lr: Tensor, weight_decay: float) -> None:
        super().__init__(weights, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        kept = 1 - group["lr"] * group["weight_decay"]
        by_shape = defaultdict(list)  # One batched product a shape saves many small ones.
        for weight in group["params"]:
            by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            updates = _orthogonalised(torch.stack([self._direction(w) for w in weights]))
            updates = updates.float() * (group["lr"] * 0.2 * max(updates.shape[1:]) ** 0.5)
            for weight, update in zip(weights, updates, strict=True):
                weight.mul_(kept).sub_(update.reshape(weight.shape))

    def _direction(self, weight: Tensor) -> Tensor:
        assert weight.grad is not None
        gradient, state = weight.grad.flatten(1), self.state[weight]
        if not state:
            state["momentum"] = torch.zeros_like(gradient)
        return gradient.lerp(state["momentum"].lerp_(gradient, 1 - MOMENTUM), MOMENTUM)
