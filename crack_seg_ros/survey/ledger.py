"""The account of every crack: its latest record, and which of its two events are out."""

from dataclasses import dataclass, field
from typing import Any

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.survey.photo import photo_jpeg
from crack_seg_ros.survey.record import CrackRecord, pixel_fields

BETTER_PHOTO_FACTOR = 1.2
STALE_SHARE = 0.02  # Summing up a long crack again only after it grew this much keeps that linear.


@dataclass
class Entry:
    """One crack's account."""

    on_map: bool = False
    announced: bool = False
    finished: bool = False
    record: CrackRecord | None = None
    length_m_by_section: dict[int, float] = field(default_factory=dict)
    lon_lat: tuple[float, float] | None = None
    """Where the robot was at its best sighting."""
    unsaved_photo: bytes | None = None
    segments: int = 0
    changed_segments: int = 0
    _merit: float = 0.0
    _best: Crack | None = None
    _pixel_fields: dict[str, Any] = field(default_factory=dict)

    def offer(self, crack: Crack, merit: float, image: Pixels | None) -> bool:
        """Keep a sighting, with a photograph from `image`, if it is clearly the best so far."""
        if merit <= BETTER_PHOTO_FACTOR * self._merit:
            return False
        self._best, self._merit = crack, merit
        if image is not None:
            self.unsaved_photo = photo_jpeg(image, crack.box_xywh)
        return True

    def move_to_map(self) -> None:
        """From now on the map judges the sightings, on a scale of its own."""
        if not self.on_map:
            self.on_map, self._merit = True, 0.0

    def pixel_fields(self) -> dict[str, Any]:
        """Measure the best sighting, and let go of its frame."""
        if self._best:
            self._pixel_fields, self._best = pixel_fields(self._best), None
        return self._pixel_fields

    @property
    def is_stale(self) -> bool:
        """Whether `record` is notably behind."""
        return self._best is not None or self.changed_segments > STALE_SHARE * self.segments
