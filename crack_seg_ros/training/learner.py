"""A network with its optimisers and running average: the state that a checkpoint holds."""

import copy

import torch
from torch import Tensor

from crack_seg_ros.networks import Network
from crack_seg_ros.training.losses import crack_loss
from crack_seg_ros.training.muon import Muon
from crack_seg_ros.training.recipe import Recipe

WARM_UP_SHARE = 0.02
DECAY_SHARE = 0.7
AVERAGE_EVERY_STEPS = 8
AVERAGED_SHARE = 0.02


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


class Learner:
    """Takes optimiser steps, in mixed precision where the device gains from it."""

    def __init__(self, network: Network, recipe: Recipe, device: torch.device) -> None:
        self._recipe, self._device = recipe, device
        self._network = network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average: Network = copy.deepcopy(self._network).eval().requires_grad_(False)
        bfloat16 = _has_fast_bfloat16(device)
        float16 = device.type == "cuda" and not bfloat16
        dtype = torch.float16 if float16 else torch.bfloat16
        self.mixed_precision = torch.autocast(device.type, dtype, enabled=bfloat16 or float16)
        self._scaler = torch.amp.GradScaler(device.type, enabled=float16)
        # Muon suits layers that mix many channels; biases, norms and thin layers keep AdamW.
        dense: list[Tensor] = []
        thin: list[Tensor] = []
        for weight in network.parameters():
            is_dense = weight.ndim == 4 and min(weight.shape[:2]) >= 16
            (dense if is_dense and weight is not network.head.weight else thin).append(weight)
        self._optimisers: list[torch.optim.Optimizer] = [
            torch.optim.AdamW(thin, recipe.learning_rate, (0.9, 0.99), weight_decay=0, fused=True),
            Muon(dense, recipe.learning_rate, recipe.weight_decay),
        ]

    def learn(self, step: int, batch: tuple[Tensor, ...]) -> Tensor:
        """Take step number `step`, counted from 0, and return its loss."""
        bgr, label, trusted = (part.to(self._device, non_blocking=True) for part in batch)
        with self.mixed_precision:
            outputs = self._network.supervised_outputs(bgr.flip(3).permute(0, 3, 1, 2) / 255)
        losses = [crack_loss(out[:, 0].float(), label, trusted, self._recipe) for out in outputs]
        loss = torch.stack(losses).sum()
        self._network.zero_grad()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        done = (step + 0.5) / self._recipe.steps
        rate = self._recipe.learning_rate * min(done / WARM_UP_SHARE, 1, (1 - done) / DECAY_SHARE)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = rate
            with self.mixed_precision:  # For Muon's matrix products; the weights stay float32.
                self._scaler.step(optimiser)
        self._scaler.update()
        if (self._recipe.steps - 1 - step) % AVERAGE_EVERY_STEPS == 0:
            self._update_average(min(1, AVERAGE_EVERY_STEPS / (AVERAGED_SHARE * (step + 1))))
        return loss.detach()

    def _update_average(self, weight: float) -> None:
        current = self._network.state_dict()
        for name, average in self.average.state_dict().items():
            if average.is_floating_point():
                average.lerp_(current[name], weight)

    def state(self) -> dict[str, Tensor]:
        """Return every tensor that a resumed run needs, by a flat name."""
        tensors = {f"network/{k}": v for k, v in self._network.state_dict().items()}
        tensors |= {f"average/{k}": v for k, v in self.average.state_dict().items()}
        for number, optimiser in enumerate(self._optimisers):
            for index, slots in optimiser.state_dict()["state"].items():
                tensors |= {f"optimiser{number}/{index}/{k}": v for k, v in slots.items()}
        return {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """Take up what `state` returned."""

        def under(prefix: str) -> dict[str, Tensor]:
            return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}

        self._network.load_state_dict(under("network/"))
        self.average.load_state_dict(under("average/"))
        for number, optimiser in enumerate(self._optimisers):
            saved = optimiser.state_dict()
            for index, weight in enumerate(optimiser.param_groups[0]["params"]):
                # Fused AdamW needs each moment laid out in memory like its weight.
                saved["state"][index] = {
                    name: torch.empty_like(weight).copy_(slot) if slot.ndim == 4 else slot
                    for name, slot in under(f"optimiser{number}/{index}/").items()
                }
            optimiser.load_state_dict(saved)
