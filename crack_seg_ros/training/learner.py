"""A network with its optimisers and running average: the state that a checkpoint holds."""

import copy

import torch
from torch import Tensor
from torch.optim import Optimizer

from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.networks import Network
from crack_seg_ros.networks.base import Logits
from crack_seg_ros.training.echo import Echo
from crack_seg_ros.training.losses import loss_of
from crack_seg_ros.training.muon import Muon
from crack_seg_ros.training.recipe import Recipe
from crack_seg_ros.training.rehearsal import Memory, freeze
from crack_seg_ros.training.replay import Replayed

WARM_UP_SHARE = 0.02
DECAY_SHARE = 0.7
AVERAGE_EVERY_STEPS = 8
AVERAGED_SHARE = 0.02
PRETRAINED_PACE = 0.15
TILE_PX, TILED_EVERY_STEPS = 128, 6


def _has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def _optimisers(network: Network, recipe: Recipe, device: torch.device) -> list[Optimizer]:
    """Muon suits layers that mix many channels; biases, norms and thin layers keep AdamW."""
    dense: list[Tensor] = []
    thin: list[Tensor] = []
    pretrained: list[Tensor] = []
    for name, weight in network.named_parameters():
        if not weight.requires_grad:
            continue
        is_dense = weight.ndim == 4 and min(weight.shape[:2]) >= 16 and name != "head.weight"
        (pretrained if name.startswith("backbone.") else dense if is_dense else thin).append(weight)

    def rate() -> Tensor:  # On the device, so that a replayed step reads the current one.
        return torch.tensor(recipe.learning_rate, device=device)

    groups = [
        {"params": thin, "lr": rate()},
        {"params": pretrained, "lr": rate(), "pace": PRETRAINED_PACE},
    ]
    on_gpu = device.type == "cuda"
    return [
        torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True, capturable=on_gpu),
        Muon(dense, rate(), recipe.weight_decay),
    ]


def _tiled(batch: Tensor) -> Tensor:
    """Cut large crops into small ones: a network that never sees small pictures fails on them."""
    if batch.shape[1] % TILE_PX:
        return batch
    count, side_px, _, channels = batch.shape
    tiles = batch.view(count, side_px // TILE_PX, TILE_PX, side_px // TILE_PX, TILE_PX, channels)
    return tiles.transpose(2, 3).flatten(0, 2)


def _rows(output: Logits, rows: slice) -> Logits:
    return {name: logits[rows] for name, logits in output.items()}


class Learner:
    """Takes optimiser steps, in mixed precision where the device gains from it."""

    def __init__(self, network: Network, recipe: Recipe, device: torch.device) -> None:
        self._recipe, self._device = recipe, device
        self._network = network.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        self.average: Network = copy.deepcopy(self._network).eval().requires_grad_(False)
        bfloat16 = _has_fast_bfloat16(device)
        float16 = device.type == "cuda" and not bfloat16
        dtype = torch.float16 if float16 else torch.bfloat16
        self._mixed_precision = torch.autocast(device.type, dtype, bfloat16 or float16, False)
        self._scaler = torch.amp.GradScaler(device.type, enabled=float16)
        self._echo = Echo(recipe.batch_size - recipe.scenes_a_step, device)
        self._memory = None
        if recipe.scenes_a_step:
            freeze(self._network)
            self._memory = Memory(self._network, load_weights(recipe.start_from).card.layers)
        self._optimisers = _optimisers(self._network, recipe, device)
        # Loss scaling decides on the host whether to step, which a graph cannot.
        self._step = (
            Replayed(self._descend) if device.type == "cuda" and bfloat16 else self._descend
        )

    def learn(self, step: int, fresh: Tensor) -> Tensor:
        """Take step number `step`, counted from 0, on crops from `Batches`; return its loss."""
        done = (step + 0.5) / self._recipe.steps
        rate = self._recipe.learning_rate * min(done / WARM_UP_SHARE, 1, (1 - done) / DECAY_SHARE)
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"].fill_(rate * group.get("pace", 1))
        own, scenes = fresh.tensor_split([len(fresh) - self._recipe.scenes_a_step])
        batch = torch.cat([self._echo.batch(own), scenes.to(self._device, non_blocking=True)])
        loss = self._step(_tiled(batch) if step % TILED_EVERY_STEPS == 1 else batch)
        if (self._recipe.steps - 1 - step) % AVERAGE_EVERY_STEPS == 0:
            self._update_average(min(1, AVERAGE_EVERY_STEPS / (AVERAGED_SHARE * (step + 1))))
        return loss

    def _descend(self, batch: Tensor) -> Tensor:
        channels = batch.permute(0, 3, 1, 2)
        rgb = (channels[:, :3].flip(1) / 255).contiguous(memory_format=torch.channels_last)
        own = len(batch) - len(batch) * self._recipe.scenes_a_step // self._recipe.batch_size
        with self._mixed_precision:
            outputs = self._network.supervised_outputs(rgb)
            drift = (
                self._memory.drift(rgb[own:], _rows(outputs[0], slice(own, None)))
                if self._memory
                else 0
            )
        outputs = [_rows(output, slice(own)) for output in outputs]
        loss = drift + loss_of(outputs, channels[:own, 3:].contiguous() / 255, self._recipe)
        self._network.zero_grad()
        self._scaler.scale(loss).backward()  # type: ignore[no-untyped-call]
        for optimiser in self._optimisers:
            with self._mixed_precision:  # For Muon's matrix products; the weights stay float32.
                self._scaler.step(optimiser)
        self._scaler.update()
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
            weights = [weight for group in optimiser.param_groups for weight in group["params"]]
            for index, weight in enumerate(weights):
                # Fused AdamW needs each moment laid out in memory like its weight.
                saved["state"][index] = {
                    name: torch.empty_like(weight).copy_(slot) if slot.ndim == 4 else slot
                    for name, slot in under(f"optimiser{number}/{index}/").items()
                }
            optimiser.load_state_dict(saved)
