"""`crack-seg simulate`."""

import argparse
from pathlib import Path

from crack_seg_ros.cli import options
from crack_seg_ros.sources.bag import write_bag
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.support.errors import CrackSegError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--output", required=True, type=Path, metavar="BAG")
    parser.add_argument("--raw", action="store_true", help="Store raw images, not JPEG.")
    options.add_settings(parser, DriveSettings)


def run(arguments: argparse.Namespace) -> int:
    settings = options.settings_from(arguments, DriveSettings)
    if not settings.road_length_m:
        raise CrackSegError("give --road-length-m: a bag cannot be endless")
    drive = SimulatedDrive(settings, jpeg=not arguments.raw)
    write_bag(drive, arguments.output)
    print(f"{drive.frame_count} frames in {arguments.output}")
    return 0
