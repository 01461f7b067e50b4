import pytest

pytest.importorskip("torch", reason="needs the train extra")

import torch

from crack_seg_ros import networks
from crack_seg_ros.networks.folding import folded


@pytest.mark.parametrize(
    ("name", "published"), [("rha_net", 1.67e6), ("rha_net_lite", 0.57e6), ("dual_encoder", 1.95e6)]
)
def test_parameter_counts_match_the_papers(name, published):
    count = sum(weight.numel() for weight in networks.build(name).parameters())
    assert count == pytest.approx(published, rel=0.02)


@pytest.mark.parametrize("name", networks.ARCHITECTURES)
def test_every_weight_gets_a_finite_gradient_in_mixed_precision(name):
    network = networks.build(name).to(memory_format=torch.channels_last)
    with torch.autocast("cpu"):
        rgb = torch.rand(2, 3, 64, 64).contiguous(memory_format=torch.channels_last)
        outputs = network.supervised_outputs(rgb)
    assert [output["crack"].shape for output in outputs] == [(2, 1, 64, 64)] * (
        4 if name == "dual_encoder" else 1
    )
    sum(output["crack"].sum() for output in outputs).backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters())


@pytest.mark.parametrize("name", networks.ARCHITECTURES)
@torch.no_grad()
def test_folding_keeps_the_result(name):
    torch.manual_seed(0)
    network, rgb = networks.build(name), torch.rand(2, 3, 64, 64)
    network(rgb)  # Moves the batch norms off their identity start.
    quick = folded(network)
    assert not any(isinstance(layer, torch.nn.BatchNorm2d) for layer in quick.modules())
    torch.testing.assert_close(quick(rgb), network.eval()(rgb), atol=1e-4, rtol=1e-4)


def test_crack_swift_keeps_a_long_line_and_drops_a_lone_speck():
    logits = torch.full((1, 1, 320, 640), -12.0)
    logits[..., 50:54, :] = logits[..., 250:260, 300:310] = 4.0
    cells = torch.nn.functional.pixel_unshuffle(logits, 4)
    kept = (
        torch.nn.functional.pixel_shuffle(networks.build("crack_swift").support(cells), 4)[0, 0] > 0
    )
    assert kept[50:54].all() and kept.sum() == 4 * 640
