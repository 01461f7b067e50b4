"""How cracked each section is, and what it would take to mend."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from shapely import Geometry

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.settings import Settings, setting
from crack_seg_ros.survey.classes import TYPES, WIDTH_CLASSES
from crack_seg_ros.survey.record import CrackRecord, Stretch
from crack_seg_ros.survey.sections import Share

CONDITIONS = ("good", "fair", "poor", "very poor")
TREATMENTS = ("watch", "seal", "repair")
LENGTHS = ("length", *TYPES, *WIDTH_CLASSES, *TREATMENTS)
PERCENT = (0, 100)


@dataclass(frozen=True)
class RatingSettings(Settings):
    fair_from_percent: float = setting(2.0, "Cracked area from which a section is fair.", PERCENT)
    poor_from_percent: float = setting(10.0, "The same for poor.", PERCENT)
    very_poor_from_percent: float = setting(25.0, "The same for very poor.", PERCENT)
    min_judged_percent: float = setting(50.0, "With less judged, a section has no band.", PERCENT)
    crack_strip_m: float = setting(
        0.25, "The width of pavement that counts as cracked along a crack.", (0.001, 10)
    )
    seal_from_mm: float = setting(3.0, "Narrower cracks are only watched.", (0, 1000))
    seal_to_mm: float = setting(25.0, "Wider cracks need repair, not sealing.", (0, 1000))

    def __post_init__(self) -> None:
        super().__post_init__()
        if list(self.limits_percent) != sorted(self.limits_percent):
            limits = ", ".join(f"{limit:g}" for limit in self.limits_percent)
            raise CrackSegError(
                f"the limits of fair, poor and very poor must rise, not be {limits}"
            )
        if self.seal_from_mm > self.seal_to_mm:
            raise CrackSegError(f"seal_from_mm must not be over seal_to_mm, {self.seal_to_mm:g}")

    @property
    def limits_percent(self) -> tuple[float, ...]:
        return self.fair_from_percent, self.poor_from_percent, self.very_poor_from_percent

    def treatment(self, stretch: Stretch) -> str | None:
        """None for alligator cracking, which is patched by its area."""
        if stretch.type == "alligator":
            return None
        width_mm = stretch.mean_width_mm
        return TREATMENTS[(width_mm >= self.seal_from_mm) + (width_mm > self.seal_to_mm)]


@dataclass(frozen=True)
class Plot:
    """A piece of road to rate: 10 m of the route, or one of the owner's polygons."""

    number: int
    start_m: float | None
    end_m: float | None
    outline: Geometry
    """In longitude and latitude or, for a survey that has no place on Earth, in its metres."""
    area_m2: float
    """Pavement that was judged."""
    unjudged_m2: float
    shares: list[Share] = field(repr=False)
    attributes: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class RatedSection(Plot):
    lengths_m: dict[str, float]
    """In all (`length`), and by type, width class and treatment."""
    density_m_per_m2: float | None
    judged_percent: float
    alligator_m2: float
    cracked_m2: float
    cracked_percent: float | None
    condition: str | None
    """One of `CONDITIONS`, or None if too little was judged."""


def rate(plot: Plot, cracks: Mapping[int, CrackRecord], limits: RatingSettings) -> RatedSection:
    lengths_m = dict.fromkeys(LENGTHS, 0.0)
    for share in plot.shares:
        stretch = cracks[share.crack_id].stretches[share.stretch]
        for name in ("length", stretch.type, stretch.width_class, limits.treatment(stretch)):
            if name:
                lengths_m[name] += share.length_m
    area_m2, alligator_m2 = plot.area_m2, sum(share.area_m2 for share in plot.shares)
    strips_m2 = limits.crack_strip_m * (lengths_m["length"] - lengths_m["alligator"])
    cracked_m2 = min(area_m2, alligator_m2 + strips_m2)
    judged_percent = area_m2 and round(100 * area_m2 / (area_m2 + plot.unjudged_m2), 1)
    cracked_percent = round(100 * cracked_m2 / area_m2, 1) if area_m2 else None
    condition = None
    if cracked_percent is not None and judged_percent >= limits.min_judged_percent:
        rank = sum(cracked_percent >= limit for limit in limits.limits_percent)
        condition = CONDITIONS[max(rank, bool(lengths_m["repair"] or lengths_m["alligator"]))]
    rounded: dict[str, Any] = {n: round(getattr(plot, n), 3) for n in ("area_m2", "unjudged_m2")}
    return RatedSection(
        **vars(plot) | rounded,
        lengths_m={name: round(length_m, 3) for name, length_m in lengths_m.items()},
        density_m_per_m2=round(lengths_m["length"] / area_m2, 4) if area_m2 else None,
        judged_percent=judged_percent,
        alligator_m2=round(float(alligator_m2), 3),
        cracked_m2=round(cracked_m2, 3),
        cracked_percent=cracked_percent,
        condition=condition,
    )


def rounded_shares(plots: list[Plot], cracks: Mapping[int, CrackRecord]) -> list[Plot]:
    """Round so that a crack's parts still add up to it, and the tables to each other."""
    so_far: dict[object, float] = defaultdict(float)
    area_factors = {
        crack.id: crack.area_m2 / sum(stretch.area_m2 for stretch in crack.stretches)
        for crack in cracks.values()
        if crack.area_m2
    }

    def part(whole: object, amount: float) -> float:
        before, so_far[whole] = so_far[whole], so_far[whole] + amount
        return round(so_far[whole], 3) - round(before, 3)

    def rounded(share: Share) -> Share:
        area_m2 = part(share.crack_id, share.area_m2 * area_factors.get(share.crack_id, 0))
        return Share(*share[:2], part(share[:2], share.length_m), area_m2)

    return [replace(plot, shares=list(map(rounded, plot.shares))) for plot in plots]
