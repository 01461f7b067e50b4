"""Writes all of a survey's files from its store."""

from pathlib import Path

from crack_seg_ros.reports.report import write_report
from crack_seg_ros.reports.tables import write_tables
from crack_seg_ros.survey.survey import Survey


def draw(survey: Survey) -> None:
    write_tables(survey, survey.store.folder)
    write_report(survey, survey.store.folder)


def redraw(folder: Path) -> None:
    with Survey.open(folder) as survey:
        draw(survey)
