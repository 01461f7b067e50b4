"""`crack-seg`. Each verb is a module with `add_arguments` and `run`, imported only when used."""

import argparse
import importlib
import logging
import signal
import sys

from crack_seg_ros import __version__
from crack_seg_ros.support.process import use_no_thread_pools

VERBS = {
    "segment": "Turn images, folders, videos or bags into masks, overlays and events.",
    "survey": "Turn recorded drives into one list and map of their cracks.",
    "compare": "Say which cracks are new, grown or gone between two surveys.",
    "simulate": "Write a drive over the simulated road as a bag.",
    "dataset": "Record, check, export, import and split datasets.",
    "train": "Train a network, or fine-tune one.",
    "evaluate": "Score a model on labelled photographs.",
    "export": "Write a model as ONNX.",
    "benchmark": "Time the networks, the stages and the node on this machine.",
}


def main() -> int:
    if sys.argv[1:2] not in (["train"], ["benchmark"]):  # They run torch, which needs its pools.
        use_no_thread_pools()
    parser = argparse.ArgumentParser(prog="crack-seg", description="Pavement crack segmentation.")
    parser.add_argument("--version", action="version", version=__version__)
    verbs = parser.add_subparsers(dest="verb", required=True)
    for name, summary in VERBS.items():
        verb = verbs.add_parser(name, help=summary, description=summary)
        if sys.argv[1:2] == [name]:
            module = importlib.import_module(f"{__name__}.{name}")
            module.add_arguments(verb)
    arguments = parser.parse_args()
    logging.basicConfig(format="crack-seg: %(message)s")
    logging.getLogger("crack_seg_ros").setLevel(logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Lets files be finished.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    return int(module.run(arguments))
