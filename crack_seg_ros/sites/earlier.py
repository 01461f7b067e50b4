"""An earlier survey as a source: its drives are taken as they were surveyed."""

import hashlib
import shutil
from contextlib import closing
from pathlib import Path

from crack_seg_ros.offline.survey import sheets_in
from crack_seg_ros.sites.drives import FOLDER, TIES, Drive, building, sheet_name
from crack_seg_ros.sites.lineage import Origin, Reviewed, reviews_by_origin
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey


def drives_of(survey: Survey) -> list[Drive]:
    """Without the sheets that it was merged from, a survey is one drive."""
    facts = survey.facts
    if drives := _kept_drives(survey):
        return drives
    content = ascii((facts.about, survey.route, len(survey.found)))
    key = facts.progress.get("job") if facts.is_complete else ""
    key = (key or hashlib.sha256(content.encode()).hexdigest())[:16]
    return [Drive(key, facts.about.get("Source", ""), 1, facts.is_complete)]


def _kept_drives(survey: Survey) -> list[Drive]:
    drives = [Drive(*fields) for fields in survey.facts.progress.get("drives", ())]
    return drives if all(drive.runs(survey.store.folder) for drive in drives) else []


def take_over(survey: Survey, site: Path) -> dict[Origin, Reviewed]:
    """Copy what `site` lacks of a survey's drives, and return the reviews of their cracks."""
    folder, drives = survey.store.folder, drives_of(survey)
    if not _kept_drives(survey):
        (leg,) = drives[0].leg_folders(site)
        copy_sheets([folder], leg)
        return reviews_by_origin(survey, sheet_name(leg, site))
    for drive in drives:
        for theirs, ours in zip(drive.leg_folders(folder), drive.leg_folders(site), strict=True):
            copy_sheets(sheets_in(theirs), ours)
    if (ties := folder / FOLDER / TIES).is_dir() and not folder.samefile(site):
        shutil.copytree(ties, site / FOLDER / TIES, dirs_exist_ok=True)
    return reviews_by_origin(survey, "")


def copy_sheets(sheets: list[Path], leg: Path) -> None:
    """SQLite makes the copies, so a survey may be of format 1, or still being written."""
    if sheets and not leg.is_dir():
        with building(leg) as partial:
            for sheet in sheets:
                empty = Store.create(partial / sheet.relative_to(sheets[0]))
                assert empty
                with closing(Store.open(sheet)) as store:
                    store.move_into(empty)
