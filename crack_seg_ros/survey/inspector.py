"""From masks to cracks: each with one id, one `appeared` and one `finished`.

With a view of the ground, the map decides what is one crack. Without, the tracker does.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.cracks.tracker import Track, Tracker, TrackerSettings
from crack_seg_ros.ground.gnss_track import GnssTrack
from crack_seg_ros.ground.view import View
from crack_seg_ros.inference.segmenter import Segmentation
from crack_seg_ros.support.geometry import norms
from crack_seg_ros.support.settings import setting
from crack_seg_ros.survey.classes import WIDTH_SCHEMES
from crack_seg_ros.survey.crack_map import CrackMap
from crack_seg_ros.survey.events import Event
from crack_seg_ros.survey.ledger import Entry
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.summary import metric_fields

STANDING_FRAMES = 15


@dataclass(frozen=True)
class InspectorSettings(TrackerSettings):
    width_scheme: str = setting("astm", "The limits of the width classes.", choices=WIDTH_SCHEMES)


class Inspector:
    """Takes the frames of one drive, in order."""

    def __init__(
        self, settings: InspectorSettings, ids: Iterator[int] | None = None, *, photos: bool = False
    ) -> None:
        self._settings, self._ids, self._photos = settings, ids or itertools.count(1), photos
        self._tracker = Tracker(settings, self._ids)
        self.map: CrackMap | None = None
        self.gnss = GnssTrack()
        self._entries: dict[int, Entry] = {}
        self._open: set[int] = set()
        """The cracks that are in or near the view."""
        self._changed: set[int] = set()
        self._events: list[Event] = []
        self._sizeable: set[int] = set()
        self._standing_frames = self._unlocated_frames = 0

    def observe(self, seen: Segmentation, view: View | None) -> list[Event]:
        """Take the next frame, and return the events that it causes."""
        ended = self._tracker.update(seen)
        confirmed = [track for track in self._tracker.tracks if track.confirmed]
        self._unlocated_frames = 0 if view else self._unlocated_frames + 1
        # One late pose is no reason to report a crack in pixels.
        lost = not self.map or self._unlocated_frames >= self._settings.confirm_frames
        if view:
            self._observe_ground(seen, view, confirmed)
        elif lost:
            self._observe_picture(seen, confirmed)
        for track in ended:
            self._end_track(track, on_map_too=lost)
        events, self._events = self._events, []
        return events

    def finish_all(self) -> list[Event]:
        """Finish every crack that is still open, as at the end of a drive."""
        self._tracker.end_all()
        self._announce(self._sizeable)
        for crack_id in sorted(self._open):
            self._finish(crack_id)
        events, self._events = self._events, []
        return events

    @property
    def cracks_in_view(self) -> list[tuple[int, Crack]]:
        """The latest frame's cracks with their ids, confirmed or not yet."""
        return [(t.mapped_as or t.id, t.current) for t in self._tracker.tracks if t.current]

    def take_changes(self) -> dict[int, Entry | None]:
        """Return the cracks that changed since the last call; None for one that is gone."""
        for crack_id in self._open:
            if self._entries[crack_id].announced and self._entries[crack_id].is_stale:
                self._sum_up(crack_id)
        changed, self._changed = sorted(self._changed), set()
        changes = {crack_id: self._entries.get(crack_id) for crack_id in changed}
        for crack_id, entry in changes.items():
            if entry and entry.finished and not entry.on_map:  # It cannot be recognised again.
                del self._entries[crack_id]
        return changes

    def _observe_picture(self, seen: Segmentation, tracks: list[Track]) -> None:
        for track in tracks:
            if track.current and track.mapped_as is None:
                entry = self._entries.setdefault(track.id, Entry())
                self._offer(track.id, entry, track.current, track.current.rough_area_px, seen)
                self._announce({track.id})

    def _observe_ground(self, seen: Segmentation, view: View, tracks: list[Track]) -> None:
        self.map = self.map or CrackMap(view, self._ids)
        moved = self.map.has_moved_to(view)
        self._standing_frames = 0 if moved else self._standing_frames + 1
        newcomer = any(t.current and t.hits == self._settings.confirm_frames for t in tracks)
        if moved or newcomer or self._standing_frames == STANDING_FRAMES:
            update = self.map.add(seen, view, tracks)
            for sighting in update.sightings:
                entry = self._entries.setdefault(sighting.crack_id, Entry())
                entry.move_to_map()
                self._offer(sighting.crack_id, entry, sighting.crack, sighting.merit, seen)
            for crack_id, count in update.gained.items():
                self._entries[crack_id].changed_segments += count
            found_on_map = {
                track.id: track.mapped_as
                for track in tracks
                if track.mapped_as and track.id in self._open and not self._entries[track.id].on_map
            }
            for junior, senior in (update.merged | found_on_map).items():
                self._merge(junior, senior)
            self._announce(update.settled)
            for crack_id in sorted(self._open - update.near):
                if self._entries[crack_id].on_map:
                    self._finish(crack_id)
            self._sizeable = update.sizeable
        # A crack waits for its closest view, where its pieces have joined, unless none is coming.
        if self._standing_frames >= STANDING_FRAMES:
            self._announce(self._sizeable)

    def _offer(
        self, crack_id: int, entry: Entry, crack: Crack, merit: float, seen: Segmentation
    ) -> None:
        self._open.add(crack_id)
        if entry.offer(crack, merit, seen.image if self._photos else None):
            entry.lon_lat = self.gnss.current_lon_lat

    def _end_track(self, track: Track, *, on_map_too: bool) -> None:
        crack_id = track.mapped_as or track.id
        if crack_id not in self._open:
            return
        if self._entries[crack_id].on_map:
            if on_map_too and track.merged_into is None:
                self._announce({crack_id} & self._sizeable)
                self._finish(crack_id)
        elif track.merged_into in self._entries:
            self._merge(crack_id, track.merged_into)
        else:
            self._finish(crack_id)

    def _announce(self, crack_ids: set[int]) -> None:
        for crack_id in sorted(crack_ids & self._open):
            entry = self._entries[crack_id]
            if not entry.announced:
                entry.announced = True
                self._events.append(Event("appeared", self._sum_up(crack_id)))

    def _finish(self, crack_id: int) -> None:
        """Close a crack that is left behind. Seeing it again amends its record, without events."""
        self._open.discard(crack_id)
        entry = self._entries[crack_id]
        if entry.announced:
            record = self._sum_up(crack_id)
            if not entry.finished:
                self._events.append(Event("finished", record))
            entry.finished = True
        if not entry.announced or (entry.on_map and not entry.segments):
            del self._entries[crack_id]

    def _merge(self, junior_id: int, senior_id: int) -> None:
        junior = self._entries.pop(junior_id, None)
        self._open.discard(junior_id)
        if junior and junior.record:
            self._changed.add(junior_id)
            self._entries[senior_id].changed_segments += junior.segments
            self._announce({senior_id})
            if not junior.finished:
                self._events.append(Event("finished", junior.record, merged_into=senior_id))

    def _sum_up(self, crack_id: int) -> CrackRecord:
        entry = self._entries[crack_id]
        fields: dict[str, Any] = {"id": crack_id, **entry.pixel_fields()}
        lon_lat = entry.lon_lat
        if self.map and entry.on_map:
            segments = self.map.tiles.of_crack(crack_id)
            entry.segments, entry.changed_segments = len(segments), 0
            if len(segments):
                fields |= metric_fields(segments, self.map.pixel_m, self._settings.width_scheme)
                lon_lat = self.gnss.lon_lat_at(fields["x_m"], fields["y_m"])
            lengths_m = np.bincount(segments["section"], norms(segments["step_m"]))
            entry.length_m_by_section = {i: m for i, m in enumerate(lengths_m.tolist()) if m}
        if lon_lat:
            fields |= {"longitude": round(lon_lat[0], 8), "latitude": round(lon_lat[1], 8)}
        entry.record = CrackRecord(**fields)
        self._changed.add(crack_id)
        return entry.record
