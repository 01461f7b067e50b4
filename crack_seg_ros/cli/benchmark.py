"""`crack-seg benchmark`."""

import argparse
import importlib.util
import itertools
import logging
from pathlib import Path
from typing import Any

import cv2

from crack_seg_ros.benchmark import networks
from crack_seg_ros.benchmark.stages import time_stages
from crack_seg_ros.cli import options
from crack_seg_ros.inference.scaling import network_input
from crack_seg_ros.inference.segmenter import Segmenter, SegmenterSettings
from crack_seg_ros.inference.weights import shipped_models
from crack_seg_ros.pictures.images import Pixels, check_frame_size
from crack_seg_ros.sources import open_feed
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.support.files import write_json

FRAMES = 30
PARTS = ("networks", "stages", "node")
logger = logging.getLogger(__name__)


def size(text: str) -> tuple[int, int]:
    width, height = map(int, text.split("x"))
    return width, height


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", nargs="?", type=Path, metavar="INPUT", help="Default: the simulated road."
    )
    parser.add_argument(
        "--size", type=size, default="640x480", metavar="WxH", help="Default: 640x480."
    )
    parser.add_argument("--only", choices=PARTS, nargs="+", default=PARTS)
    parser.add_argument("--seconds", type=float, default=5.0, help="Of each scenario of the node.")
    parser.add_argument("--json", type=Path, metavar="FILE", help="Also write the figures here.")
    options.add_image_topic(parser)
    options.add_settings(parser, SegmenterSettings)


def run(arguments: argparse.Namespace) -> int:
    settings = options.settings_from(arguments, SegmenterSettings)
    frames, devices = _frames(arguments), networks.devices(settings.device)
    cv2.setNumThreads(1)  # As in the node.
    report: dict[str, list[dict[str, Any]]] = {}

    def show(title: str, rows: list[dict[str, Any]]) -> None:
        report[title] = rows
        columns = list(dict.fromkeys(key for row in rows for key in row))
        options.print_table([columns, *([_cell(row.get(key)) for key in columns] for row in rows)])
        print(flush=True)

    print("{} frames of {}x{}\n".format(len(frames), *arguments.size))
    baselines = {f"B: eager RHA-Net* on {d}, 640x480": networks.baseline_ms(d) for d in devices}
    show("baseline", [{"baseline": name, "ms": ms} for name, ms in baselines.items()])
    if "networks" in arguments.only:
        inputs = [network_input(frame, settings.max_inference_pixels) for frame in frames]
        cases = itertools.product(
            [arguments.model] if arguments.model else shipped_models(), devices
        )
        timed = (networks.time_network(*case, settings.threads, inputs) for case in cases)
        show("networks", list(itertools.chain(*timed)))
    if "stages" in arguments.only:
        stages = time_stages(Segmenter(settings), frames)
        show("stages", [{"stage": name, "ms": ms} for name, ms in stages.items()])
    if "node" in arguments.only and importlib.util.find_spec("rclpy") is None:
        logger.warning("the node is not measured: this Python has no rclpy")
    elif "node" in arguments.only:
        from crack_seg_ros.ros.harness import private_ros
        from crack_seg_ros.ros.node_benchmark import time_node

        with private_ros():
            parameters = options.given(arguments, SegmenterSettings)
            show("node", time_node(frames, parameters, arguments.seconds))
    if arguments.json:
        write_json(arguments.json, report)
    return 0


def _frames(arguments: argparse.Namespace) -> list[Pixels]:
    check_frame_size(*arguments.size)
    if arguments.source:
        feed = open_feed(arguments.source, arguments.image_topic)
    else:
        feed = SimulatedDrive(DriveSettings(frame_rate_hz=5))
    frames = (item.frame for item in feed.items() if item.frame)
    return [cv2.resize(frame.read(), arguments.size) for frame in itertools.islice(frames, FRAMES)]


def _cell(value: object) -> str:
    return "-" if value is None else f"{value:.2f}" if isinstance(value, float) else str(value)
