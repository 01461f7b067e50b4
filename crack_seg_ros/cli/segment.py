"""`crack-seg segment`."""

import argparse
from pathlib import Path

from crack_seg_ros.cli import options
from crack_seg_ros.offline.segment import SegmentJob, SegmentSettings
from crack_seg_ros.sources import open_feeds


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="INPUT")
    parser.add_argument("--output", required=True, type=Path, metavar="DIR")
    parser.add_argument("--masks-only", action="store_true", help="Write no overlays or events.")
    options.add_image_topic(parser)
    options.add_settings(parser, SegmentSettings)


def run(arguments: argparse.Namespace) -> int:
    settings = options.settings_from(arguments, SegmentSettings)
    inputs = open_feeds(arguments.inputs, arguments.image_topic)
    job = SegmentJob(settings, arguments.output, masks_only=arguments.masks_only)
    frames = sum(playback.frames for playback in options.play_all(inputs, job.run))
    device = job.engine.segmenter.runtime.description
    print(f"{frames} masks in {arguments.output / 'masks'}, by {settings.model} on {device}")
    return options.exit_status(inputs)
