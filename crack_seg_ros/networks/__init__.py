"""The architectures: torch modules and nothing else."""

from typing import Any

from crack_seg_ros.networks.base import Network
from crack_seg_ros.networks.crack_swift import CrackSwift
from crack_seg_ros.networks.dual_encoder import DualEncoder
from crack_seg_ros.networks.rha_net import RhaNet, RhaNetLite
from crack_seg_ros.networks.teacher import Teacher
from crack_seg_ros.support.errors import CrackSegError

__all__ = ["ARCHITECTURES", "Network", "architecture", "build", "name_of"]

ARCHITECTURES: dict[str, type[Network]] = {
    "crack_swift": CrackSwift,
    "rha_net_lite": RhaNetLite,
    "rha_net": RhaNet,
    "dual_encoder": DualEncoder,
    "teacher": Teacher,
}


def architecture(name: str) -> type[Network]:
    """Return the class that a name stands for."""
    if name not in ARCHITECTURES:
        raise CrackSegError(f"unknown network {name!r}; there are {', '.join(ARCHITECTURES)}")
    return ARCHITECTURES[name]


def build(name: str, **options: Any) -> Network:
    """Return an untrained network."""
    return architecture(name)(**options)


def name_of(network: Network) -> str:
    """Return the name that `build` knows this network by."""
    return next(name for name, kind in ARCHITECTURES.items() if type(network) is kind)
