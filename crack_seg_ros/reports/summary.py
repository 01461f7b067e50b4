"""A survey in a few figures and sentences."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from crack_seg_ros.ground.earth import REACH_M
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.reports.contents import Contents, reason
from crack_seg_ros.reports.rating import CONDITIONS, RatedSection
from crack_seg_ros.survey.classes import TYPES, WIDTH_CLASSES
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.sections import unjudged_m2

WORST_SECTIONS = 5
LARGEST_CRACKS = 6


@dataclass(frozen=True)
class Summary:
    driven_m: float
    judged_m2: float
    judged_percent: float
    unjudged_m2: dict[str, float]
    """By reason, of the ground that the camera passed over."""
    length_m: float
    outside_m: float
    """Of cracks, in none of the owner's sections."""
    by_type_and_width_m: dict[str, dict[str, float]]
    by_treatment_m: dict[str | None, float]
    alligator_m2: float
    conditions: dict[str | None, int]
    worst: list[RatedSection]
    largest: list[CrackRecord]


def summarise(contents: Contents) -> Summary:
    survey, sections = contents.survey, contents.sections
    by_type_m = {kind: dict.fromkeys(WIDTH_CLASSES, 0.0) for kind in TYPES}
    by_treatment_m: dict[str | None, float] = defaultdict(float)
    for stretch in (stretch for crack in survey.cracks for stretch in crack.stretches):
        by_type_m[stretch.type][stretch.width_class] += stretch.length_m
        by_treatment_m[contents.limits.treatment(stretch)] += stretch.length_m
    judged_m2 = sum(section.area_m2 for section in sections)
    total_m2 = judged_m2 + sum(section.unjudged_m2 for section in sections)
    length_m = sum(crack.length_m or 0 for crack in survey.cracks)
    cracked = [section for section in sections if section.condition and section.cracked_m2]
    cracked.sort(key=_badness, reverse=True)
    largest = sorted(survey.cracks, key=_opening, reverse=True)
    return Summary(
        driven_m=sum(line.length for line in contents.route_m),
        judged_m2=judged_m2,
        judged_percent=judged_m2 and 100 * judged_m2 / total_m2,
        unjudged_m2={reason(why): m2 for why, m2 in unjudged_m2(survey.sections).items()},
        length_m=length_m,
        outside_m=round(length_m - sum(section.lengths_m["length"] for section in sections), 3),
        by_type_and_width_m={kind: m for kind, m in by_type_m.items() if any(m.values())},
        by_treatment_m=by_treatment_m,
        alligator_m2=sum(crack.area_m2 or 0 for crack in survey.cracks),
        conditions=Counter(section.condition for section in sections),
        worst=cracked[:WORST_SECTIONS],
        largest=largest[:LARGEST_CRACKS],
    )


def _badness(section: RatedSection) -> tuple[float | None, ...]:
    rank = CONDITIONS.index(str(section.condition))
    return rank, section.cracked_percent, section.density_m_per_m2


def _opening(crack: CrackRecord) -> tuple[float, float]:
    return (crack.length_m or 0) * (crack.mean_width_mm or 0), crack.length_px


def caveats(contents: Contents) -> list[Problem]:
    """Return what the reader must know before trusting the figures."""
    survey, found = contents.survey, []
    if not survey.facts.is_complete:
        text = "Incomplete: this survey is still being made, or was interrupted."
        found.append(Problem("incomplete", text, "fault"))
    if not survey.route:
        text = (
            "Nothing was measured on the ground: the camera's calibration or mounting is missing, "
            "or no frame came. There is no map and no rating, and any cracks are sized in pixels."
        )
        found.append(Problem("no_map", text))
    elif not contents.placing.is_on_earth:
        cause = "The GNSS fixes lie too close to show north" if survey.fixes else "There is no GNSS"
        text = f"{cause}, so the map is in local metres and has no place on Earth."
        found.append(Problem("no_gnss", text, "note"))
    elif far := contents.placing.is_reckoned(np.array([s[1:3] for s in survey.route])).sum():
        text = (
            f"{far / len(survey.route):.0%} of the route lies over {REACH_M:.0f} m from any GNSS "
            "fix. It is drawn by dead reckoning, and its cracks have no latitude or longitude."
        )
        found.append(Problem("reckoned", text))
    if survey.route and (count := sum(not crack.located for crack in survey.cracks)):
        text = f"Cracks that have a size in pixels only, and count in no section: {count}."
        found.append(Problem("unlocated", text))
    return [*found, *survey.problems]
