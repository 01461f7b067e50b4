"""The weights file: one safetensors file that needs neither pickle nor torch to run.

It holds the torch tensors, the same network as a ready ONNX graph, and a JSON card.
"""

import hashlib
import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from crack_seg_ros.pictures.layers import CRACK
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically
from crack_seg_ros.support.resources import share_dir

FORMAT_VERSION = 2
SUFFIX = ".safetensors"
MAX_FILE_BYTES = 2**30
CARD_KEY = "crack_seg_ros"
GRAPH_KEY = "onnx_graph"
PREPROCESSING = "RGB / 255; right and bottom edges repeated to the network's size multiple"
# Format 1 stored no options, because each network then had one shape.
FORMAT_1_OPTIONS = {
    "crack_swift": {
        "widths": [32, 48, 80, 96],
        "dilations": [[1], [1], [1, 1], [1, 1]],
        "full_support_px": 500,
    }
}


@dataclass(frozen=True)
class Card:
    """What the tensors mean and where they came from."""

    network: str
    threshold: float
    provenance: dict[str, Any]
    options: dict[str, Any] = field(default_factory=dict)
    """The architecture's arguments."""
    graph_precision: str = "float32"
    preprocessing: str = PREPROCESSING
    format_version: int = FORMAT_VERSION

    @property
    def layers(self) -> tuple[str, ...]:
        """What the network marks, in the order of its graph's outputs."""
        return CRACK, *self.options.get("regions", ())


@dataclass(frozen=True)
class Weights:
    """A weights file in memory."""

    card: Card
    tensors: dict[str, NDArray[Any]] = field(repr=False)
    graph: bytes = field(repr=False)
    sha256: str = ""


def shipped_models() -> list[str]:
    """Return the names that `model` accepts."""
    return sorted(path.stem for path in (share_dir() / "models").glob(f"*{SUFFIX}"))


def locate(model: str) -> Path:
    """Return the file behind a shipped name, a path, or a training run's folder."""
    if model in shipped_models():
        return share_dir() / "models" / f"{model}{SUFFIX}"
    path = Path(os.path.expanduser(model))
    if path.is_dir():
        path /= f"weights{SUFFIX}"
    if not path.is_file():
        raise CrackSegError(
            f"model {model!r} is neither a weights file nor one of {', '.join(shipped_models())}"
        )
    return path


def load_weights(model: str) -> Weights:
    """Read the weights that `model` names."""
    path = locate(model)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise CrackSegError(f"{path} is past the limit of {MAX_FILE_BYTES:,} bytes for weights")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            card = json.loads(file.metadata()[CARD_KEY])
            if card["format_version"] == 1:
                options = FORMAT_1_OPTIONS.get(card["network"], {})
                card |= {"options": options, "format_version": FORMAT_VERSION}
            if card["format_version"] != FORMAT_VERSION:
                raise CrackSegError(
                    f"{path} has weights format {card['format_version']}, and this release reads "
                    f"up to format {FORMAT_VERSION}; upgrade crack_seg_ros"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        graph = tensors.pop(GRAPH_KEY).tobytes()
        return Weights(Card(**card), tensors, graph, hashlib.sha256(path.read_bytes()).hexdigest())
    except safetensors.SafetensorError as error:
        raise CrackSegError(
            f"{path} is truncated or not a safetensors file ({error}); "
            "pickled checkpoints such as .pt and .pth are never loaded"
        ) from None
    except (KeyError, TypeError, ValueError):
        raise CrackSegError(f"{path} holds no weights written by `crack-seg train`") from None


def save_weights(path: Path, weights: Weights) -> None:
    """Write a weights file atomically."""
    tensors = {**weights.tensors, GRAPH_KEY: np.frombuffer(weights.graph, np.uint8)}
    metadata = {CARD_KEY: json.dumps(asdict(weights.card))}
    write_atomically(path, safetensors.numpy.save(tensors, metadata))
