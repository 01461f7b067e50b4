"""Showing each crop several times, for a GPU that learns faster than its CPUs can paint."""

import torch
from torch import Tensor

POOL_BYTES = 3 * 2**30


class Echo:
    """Fills each batch up with earlier crops, which stay on the device."""

    def __init__(self, batch_size: int, device: torch.device) -> None:
        self._batch_size, self._device = batch_size, device
        self._pool = torch.empty(0)
        self._stored = 0

    def batch(self, fresh: Tensor) -> Tensor:
        """Return the fresh crops, followed by mirror images of earlier ones."""
        fresh = fresh.to(self._device, non_blocking=True)
        if not (missing := self._batch_size - len(fresh)):
            return fresh
        if not self._stored:
            count = max(1, POOL_BYTES // fresh.nbytes) * len(fresh)
            self._pool = fresh.new_empty(count, *fresh.shape[1:])
        start = self._stored % len(self._pool)
        self._pool[start : start + len(fresh)] = fresh.flip(2)
        self._stored += len(fresh)
        filled = min(self._stored, len(self._pool))
        return torch.cat([fresh, self._pool[torch.randint(filled, [missing], device=self._device)]])
