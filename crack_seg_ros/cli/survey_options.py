"""The options of `crack-seg survey` that place a video, and those that amend a survey."""

import argparse
from pathlib import Path

from crack_seg_ros.cli import options
from crack_seg_ros.offline.amend import Amendments
from crack_seg_ros.reports.rating import RatingSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    footage = parser.add_argument_group("videos and photographs")
    footage.add_argument("--gpx", type=Path, metavar="FILE", help="The track of the drive.")
    footage.add_argument(
        "--start-time",
        default="",
        metavar="ISO8601",
        help="The first frame's time, if the file has none or a wrong one; UTC without a zone.",
    )
    review = parser.add_argument_group("review and sections")
    review.add_argument(
        "--review", type=Path, metavar="FILE", help="A CSV with id, verdict, and maybe type, note."
    )
    review.add_argument(
        "--export-rejected", type=Path, metavar="DATASET", help="Add rejected cracks to a dataset."
    )
    sections = review.add_mutually_exclusive_group()
    sections.add_argument(
        "--sections",
        type=Path,
        metavar="FILE",
        help="Your own polygons, in a file that GDAL reads.",
    )
    sections.add_argument("--no-sections", action="store_true", help="Go back to sections of 10 m.")
    options.add_settings(parser, RatingSettings, "rating")


def amendments(arguments: argparse.Namespace) -> Amendments:
    rating = options.given(arguments, RatingSettings)
    return Amendments(
        rating, arguments.review, arguments.sections, no_sections=arguments.no_sections
    )
