"""The one owner of a crack's identity: its id, its record, one `appeared` and one `finished`.

On the map, a crack is what the reader finds connected. Without a map, it is a track in the picture.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from crack_seg_ros.cracks.tracker import Track
from crack_seg_ros.ground.earth import Earth
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.mapping.ground_map import TileKey
from crack_seg_ros.survey.account import Account
from crack_seg_ros.survey.events import Event
from crack_seg_ros.survey.photo import Photo
from crack_seg_ros.survey.reader import CrackReader, Fragment, segments_of
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.sightings import Outlook
from crack_seg_ros.survey.summary import metric_fields


@dataclass
class Changes:
    """What a store, or a display, has yet to take."""

    records: dict[int, CrackRecord | None] = field(default_factory=dict)
    """None for a crack that is gone."""
    photos: dict[int, Photo] = field(default_factory=dict)


class Ledger:
    def __init__(self, ids: Iterator[int], scheme: str, earth: Callable[[], Earth]) -> None:
        self._ids, self._scheme, self._earth = ids, scheme, earth
        self.takes_photos = False
        self.reader: CrackReader | None = None
        self._accounts: dict[int, Account] = {}
        self._owners: dict[Fragment, int] = {}
        self._id_of_track: dict[int, int] = {}
        self._open: dict[int, str] = {}
        """The cracks in or near a view, each with its camera."""
        self._changes = Changes()
        self._events: list[Event] = []

    def id_of(self, track: Track) -> int:
        """A track gives its id to the first crack it founds, so detections and events agree."""
        return self._id_of_track.get(track.id, track.id)

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def take_changes(self) -> Changes:
        for crack_id in sorted(self._open):
            if self._accounts[crack_id].announced and self._accounts[crack_id].is_stale:
                self._sum_up(crack_id)
        changes, self._changes = self._changes, Changes()
        return changes

    def follow_tracks(
        self, tracks: Sequence[Track], seen: Segmentation, camera: str, lon_lat: Any
    ) -> None:
        """Take a frame that has no place on the map."""
        for track in tracks:
            account = self._accounts.get(self.id_of(track))
            if track.confirmed and track.current and not (account and account.fragments):
                if track.id in self._id_of_track and not account:
                    self._id_of_track[track.id] = next(self._ids)  # Its own id is spent.
                crack_id = self._id_of_track.setdefault(track.id, track.id)
                account = self._accounts.setdefault(crack_id, Account())
                self._open[crack_id] = camera
                if account.offer(track.current, seen, track.current.rough_area_px, None):
                    account.lon_lat = lon_lat
                self._announce(crack_id)

    def end_tracks(self, tracks: Sequence[Track], *, on_map_too: bool) -> None:
        for track in tracks:
            crack_id = self._id_of_track.get(track.id, 0)
            senior_id = self._id_of_track.get(track.merged_into or 0, 0)
            if crack_id not in self._open:
                continue
            if self._accounts[crack_id].fragments:
                if on_map_too and track.merged_into is None:
                    self._finish(crack_id)
            elif senior_id in self._open and senior_id != crack_id:
                self._merge(crack_id, senior_id)
            else:
                self._finish(crack_id)
        for track in tracks:
            self._id_of_track.pop(track.id, None)

    def read_map(self, changed: set[TileKey], outlook: Outlook) -> None:
        """Take a view that has been painted."""
        assert self.reader
        groups, ceased = self.reader.read(changed)
        sightings = outlook.sightings(self.reader)
        founders = {fragment: s.track for s in reversed(sightings) for fragment in s.fragments}
        self._name(groups, ceased, founders, outlook.camera)
        for sighting in reversed(sightings):  # A track ends up with the crack that it shows most.
            shown = [*dict.fromkeys(self._owners[fragment] for fragment in sighting.fragments)]
            crack_id, track_id = shown[0], sighting.track.id
            in_pixels_id = self._id_of_track.get(track_id, 0)
            self._id_of_track[track_id] = crack_id
            for each in shown:
                self._open[each] = outlook.camera
                self._accounts[each].offer(sighting.crack, outlook.seen, *sighting[3:])
            if in_pixels_id in self._open and not self._accounts[in_pixels_id].fragments:
                self._merge(in_pixels_id, crack_id)
        near, settled = ({self._owners[f] for f in some} for some in outlook.standing(self.reader))
        for crack_id, camera in sorted(self._open.items()):
            is_own = camera == outlook.camera
            if crack_id in settled:
                self._announce(crack_id)
            elif self._accounts[crack_id].fragments and crack_id not in near and is_own:
                self._finish(crack_id)

    def read_stored(self, keys: set[TileKey], records: Sequence[CrackRecord] = ()) -> None:
        """Take tiles of a stored map. Cracks that have `records` keep their ids and sightings."""
        assert self.reader
        groups, ceased = self.reader.read(keys)
        for record in records:
            if fragment := self.reader.fragment_under(record):
                self._owners[fragment] = record.id
                self._accounts.setdefault(record.id, Account()).adopt(record)
        self._name(groups, ceased, {}, "")
        for crack_id in self._open:
            self._accounts[crack_id].is_attested = True

    def announce_all(self) -> None:
        """No closer view is coming."""
        for crack_id in sorted(self._open):
            self._announce(crack_id)

    def finish_all(self) -> None:
        for crack_id in sorted(self._open):
            self._finish(crack_id)

    def _name(
        self,
        groups: list[list[Fragment]],
        ceased: list[Fragment],
        founders: dict[Fragment, Track],
        camera: str,
    ) -> None:
        """Give each connected group the id of the senior crack that lay there, or a new one."""
        assert self.reader
        heirs: dict[int, int] = {}
        named: dict[int, list[Fragment]] = {}
        for group in sorted(groups, key=lambda group: -round(sum(f.length_m for f in group), 6)):
            kin = [*group, *(forebear for fragment in group for forebear in fragment.forebears)]
            claims = {self._owners[fragment] for fragment in kin if fragment in self._owners}
            free = sorted(claims - named.keys(), key=lambda i: (not self._accounts[i].announced, i))
            tracks = sorted((founders[f] for f in group if f in founders), key=lambda t: t.id)
            crack_id = free[0] if free else self._new_id(tracks, named)
            named[crack_id] = group
            heirs = dict.fromkeys(claims, crack_id) | heirs
        bereft = {self._owners.pop(fragment) for fragment in ceased} | heirs.keys()
        for crack_id, group in named.items():
            account = self._accounts.setdefault(crack_id, Account())
            if account.record and not account.record.located:
                account.merit = 0.0  # The map judges sightings on a scale of its own.
            account.changed_m += sum(f.length_m for f in group if self._owners.get(f) != crack_id)
            account.fragments, self._open[crack_id] = group, camera
            for fragment in group:
                self._owners[fragment], fragment.forebears = crack_id, []
        for crack_id in sorted(bereft - named.keys()):
            self._merge(crack_id, heirs.get(crack_id))

    def _new_id(self, tracks: list[Track], named: dict[int, list[Fragment]]) -> int:
        for track in tracks:
            crack_id = self.id_of(track)
            in_pixels = crack_id in self._open and not self._accounts[crack_id].fragments
            if crack_id not in named and (in_pixels or track.id not in self._id_of_track):
                self._id_of_track[track.id] = crack_id
                return crack_id
        return next(self._ids)

    def _counts(self, account: Account) -> bool:
        min_length_m = self.reader.link_m if self.reader else 0
        return account.is_attested and (not account.fragments or account.is_sizeable(min_length_m))

    def _announce(self, crack_id: int, *, anyway: bool = False) -> None:
        account = self._accounts[crack_id]
        if not account.announced and (anyway or self._counts(account)):
            account.announced = True
            self._events.append(Event("appeared", self._sum_up(crack_id)))

    def _finish(self, crack_id: int) -> None:
        """Close a crack that is left behind. Seeing it again amends its record, without events."""
        self._announce(crack_id)
        del self._open[crack_id]
        account = self._accounts[crack_id]
        if account.announced:
            is_current = account.record and not (account.changed_m or account.is_stale)
            record = account.record if account.record and is_current else self._sum_up(crack_id)
            if not account.finished:
                self._events.append(Event("finished", record))
            account.finished = True
            if not self._counts(account):  # A closer look has left only a speck.
                self._changes.records[crack_id] = None
        else:
            account.develop(photo=False)
        if not account.fragments:  # It cannot be recognised again.
            del self._accounts[crack_id]

    def _merge(self, junior_id: int, senior_id: int | None) -> None:
        """End a crack that has proved to be part of another or, without one, to be none."""
        junior = self._accounts.pop(junior_id)
        self._open.pop(junior_id, None)
        if senior_id:
            self._accounts[senior_id].is_attested |= junior.is_attested
        if junior.record:
            self._changes.records[junior_id] = None
            if senior_id:
                self._announce(senior_id, anyway=True)
            if not junior.finished:
                self._events.append(Event("finished", junior.record, merged_into=senior_id))

    def _sum_up(self, crack_id: int) -> CrackRecord:
        account = self._accounts[crack_id]
        in_pixels, photo = account.develop(photo=self.takes_photos)
        fields: dict[str, Any] = {"id": crack_id, "confidence": 0.0, **in_pixels}
        if self.reader and account.fragments:
            fields |= metric_fields(
                segments_of(account.fragments), self.reader.ground, self._scheme
            )
        elif account.lon_lat:
            fields["longitude"], fields["latitude"] = (round(deg, 8) for deg in account.lon_lat)
        account.record, account.changed_m = CrackRecord(**fields).placed(self._earth()), 0.0
        self._changes.records[crack_id] = account.record
        if photo:
            self._changes.photos[crack_id] = photo
        return account.record
