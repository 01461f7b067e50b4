"""`crack-seg survey`."""

import argparse
import logging
from pathlib import Path

from crack_seg_ros.cli import options
from crack_seg_ros.offline.survey import SurveySettings, survey_recording
from crack_seg_ros.sources import open_recording
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey import store
from crack_seg_ros.survey.writer import redraw

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="BAG",
        help="A bag or video; or a survey, to write its files again.",
    )
    parser.add_argument("--output", type=Path, metavar="DIR", help="A folder without a survey.")
    options.add_image_topic(parser)
    options.add_settings(parser, SurveySettings)


def run(arguments: argparse.Namespace) -> int:
    source, folder = arguments.source, arguments.output
    if (source / store.FILE_NAME).is_file():
        if folder and folder != source:
            raise CrackSegError(f"{source} is a survey, which is redrawn in place; drop --output")
        survey, folder = redraw(source), source
    elif not folder:
        raise CrackSegError("--output DIR is required")
    else:
        settings = options.settings_from(arguments, SurveySettings)
        recording = open_recording(source, arguments.image_topic)
        survey, playback = survey_recording(recording, folder, settings, source.name)
        if not playback.frames:
            raise CrackSegError(f"no frame of {source} could be read, so nothing was surveyed")
        if playback.unlocated_frames:
            counts = playback.unlocated_frames, playback.frames
            logger.warning("%d of %d frames are not located: %s", *counts, playback.why_unlocated)
    length_m = sum(crack.length_m or 0 for crack in survey.cracks)
    area_m2 = sum(section.ground.area for section in survey.sections.values())
    extent = f", {length_m:.2f} m in all, on {area_m2:.1f} m2" if survey.sections else ", in pixels"
    print(f"{len(survey.cracks)} cracks{extent}: {folder / 'report.html'}")
    return 0
