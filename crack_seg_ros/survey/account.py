"""What is known about one crack while the drive goes on."""

from dataclasses import dataclass, field
from typing import Any

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.survey.photo import Photo, photo_of
from crack_seg_ros.survey.reader import Fragment
from crack_seg_ros.survey.record import CrackRecord, pixel_fields

BETTER_PHOTO_FACTOR = 1.2
STALE_SHARE = 0.1  # Summing up a long crack again only after this much changed keeps that linear.
MIN_LENGTH_WIDTHS = 2  # Far off, even a speck is long in metres; but it is as wide.


@dataclass
class Account:
    fragments: list[Fragment] = field(default_factory=list)
    """Empty unless it is on the map."""
    announced: bool = False
    finished: bool = False
    record: CrackRecord | None = None
    lon_lat: tuple[float, float] | None = None
    """Where the robot was at its best sighting."""
    changed_m: float = 0.0
    """How much of it has been read anew since `record`."""
    is_attested: bool = False
    """Whether a track has shown it, which a speck never gets; or a stored map has."""
    merit: float = 0.0
    _best: tuple[Crack, Segmentation, float | None] | None = None
    _pixel_fields: dict[str, Any] = field(default_factory=dict)

    def offer(self, crack: Crack, seen: Segmentation, merit: float, pixel_m: float | None) -> bool:
        """Keep a sighting, if it is clearly the best so far."""
        self.is_attested = True
        if merit <= BETTER_PHOTO_FACTOR * self.merit:
            return False
        self._best, self.merit = (crack, seen, pixel_m), merit
        return True

    def adopt(self, record: CrackRecord) -> None:
        """Go on from a stored record, whose events are out."""
        names = "box_xywh_px", "centre_lines_px", "length_px", "mean_width_px", "confidence"
        self._pixel_fields = {name: getattr(record, name) for name in names}
        self.record, self.announced, self.finished, self.merit = record, True, True, float("inf")

    def develop(self, *, photo: bool) -> tuple[dict[str, Any], Photo | None]:
        """Return the best sighting's fields, and a new one's photograph; let go of its frame."""
        best, self._best = self._best, None
        if best:
            self._pixel_fields = pixel_fields(best[0])
        taken = photo_of(best[1], best[0].box_xywh, best[2]) if best and photo else None
        return self._pixel_fields, taken

    @property
    def length_m(self) -> float:
        return sum(fragment.length_m for fragment in self.fragments)

    def is_sizeable(self, min_length_m: float) -> bool:
        """A faint mark must be longer than a clear one, or stones beside a crack would count."""
        length_m, area_m2 = self.length_m, sum(fragment.area_m2 for fragment in self.fragments)
        sure_m = sum(fragment.sure_length_m for fragment in self.fragments)
        return sure_m >= min_length_m and length_m**2 >= MIN_LENGTH_WIDTHS * area_m2

    @property
    def is_stale(self) -> bool:
        """Whether `record` is notably behind."""
        recorded_m = (self.record and self.record.length_m) or 0
        return self._best is not None or self.changed_m > STALE_SHARE * recorded_m
