"""`crack-seg export`."""

import argparse
from pathlib import Path

from crack_seg_ros.inference.segmenter import SegmenterSettings
from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.files import write_atomically


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=SegmenterSettings.model, help="A name or a path.")
    parser.add_argument("--output", required=True, type=Path, metavar="FILE.onnx")


def run(arguments: argparse.Namespace) -> int:
    if arguments.output.suffix != ".onnx":
        raise CrackSegError(f"--output must end in .onnx, not {arguments.output.name}")
    weights = load_weights(arguments.model)

    from crack_seg_ros.training.export import checked_graph  # It imports torch.

    graph, difference = checked_graph(weights)
    write_atomically(arguments.output, graph)
    print(
        f"{arguments.output}: uint8 RGB (H, W, 3) to uint8 probability x 255 (H, W); "
        f"threshold {weights.card.threshold}; within {difference}/255 of torch"
    )
    return 0
