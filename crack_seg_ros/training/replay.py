"""A training step as a CUDA graph: launching its thousand kernels takes longer than they run."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

WARM_UP_STEPS = 3


class Replayed:
    """Calls `step` a few times for each shape of batch, then records it and replays that."""

    def __init__(self, step: Callable[[Tensor], Tensor]) -> None:
        self._step = step
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        self._calls: Counter[torch.Size] = Counter()
        self._graphs: dict[torch.Size, tuple[torch.cuda.CUDAGraph, Tensor, Tensor]] = {}

    def __call__(self, batch: Tensor) -> Tensor:
        self._calls[batch.shape] += 1
        if self._calls[batch.shape] <= WARM_UP_STEPS:
            torch.cuda.synchronize()
            torch.backends.cudnn.benchmark = True  # Not for validation's many sizes.
            with torch.cuda.stream(self._stream):
                loss = self._step(batch)
            torch.backends.cudnn.benchmark = False
            torch.cuda.synchronize()
            return loss
        if batch.shape not in self._graphs:
            graph, bound = torch.cuda.CUDAGraph(), batch.clone()
            with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
                self._graphs[batch.shape] = graph, bound, self._step(bound)
        graph, bound, loss = self._graphs[batch.shape]
        bound.copy_(batch)
        graph.replay()
        return loss
