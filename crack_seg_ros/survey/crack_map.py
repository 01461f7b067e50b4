"""One map of all cracks, in the world frame."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.cracks.tracker import Track
from crack_seg_ros.ground.view import View
from crack_seg_ros.inference.segmenter import Segmentation
from crack_seg_ros.support.geometry import Array, norms, yaw_rad
from crack_seg_ros.survey import fusion
from crack_seg_ros.survey.route import Route
from crack_seg_ros.survey.segments import NO_SEGMENTS, project
from crack_seg_ros.survey.tiles import Tiles

# In pixels at the best part of the view, as in `fusion`.
KEYFRAME_STEP_PX = 40
LEFT_BEHIND_PX = 150
MIN_LENGTH_PX = 30
TILE_PX = 1000
MIN_LENGTH_WIDTHS = 2  # Far off, even a speck is long in metres; but it is as wide.
KEYFRAME_TURN_RAD = 0.1
SETTLED_KEYFRAMES = 2


@dataclass(frozen=True)
class Sighting:
    """A crack's share of one keyframe."""

    crack_id: int
    crack: Crack
    merit: float
    """Greater for more of the crack, seen better."""


@dataclass(frozen=True)
class MapUpdate:
    """What one keyframe did to the map."""

    sightings: list[Sighting]
    gained: Counter[int]
    """New or replaced segments, by crack."""
    merged: dict[int, int]
    """From each id that ceased to the one that took its segments."""
    near: set[int]
    """The cracks that are not yet left behind."""
    sizeable: set[int]
    """Those of them that are long enough to count."""
    settled: set[int]
    """Those of them that the camera has come as close to as it will."""


class CrackMap:
    """Fuses keyframes, and gives one id to all segments that touch."""

    def __init__(self, first_view: View, ids: Iterator[int]) -> None:
        self.pixel_m = first_view.pixel_m
        self.tiles = Tiles(TILE_PX * self.pixel_m)
        self.route = Route()
        self._ids = ids
        self._last_view: View | None = None
        self._keyframes = 0

    def has_moved_to(self, view: View) -> bool:
        """Whether a view is far enough from the last keyframe's to be the next."""
        last = self._last_view
        if last is None:
            return True
        turn_rad = yaw_rad(np.linalg.solve(last.world_from_base, view.world_from_base))
        step_px = norms(view.best_m - last.best_m) / self.pixel_m
        return bool(step_px >= KEYFRAME_STEP_PX or abs(turn_rad) >= KEYFRAME_TURN_RAD)

    def add(self, seen: Segmentation, view: View, tracks: Sequence[Track]) -> MapUpdate:
        """Fuse the tracks' current sightings, and set each track's `mapped_as`."""
        if self.has_moved_to(view):
            self._last_view, self._keyframes = view, self._keyframes + 1
        self.route.advance(view)
        sighted = [(track, track.current) for track in tracks if track.current]
        parts = [project(crack, seen, view) for _, crack in sighted]
        new = np.concatenate([NO_SEGMENTS, *parts])
        new["odometer_m"], new["section"] = self.route.odometer_m, self.route.section_index
        new["keyframe"] = self._keyframes
        part_of_new = np.repeat(np.arange(len(parts)), [len(part) for part in parts])

        margin_m = LEFT_BEHIND_PX * self.pixel_m
        old = self.tiles.take(view.outline_m.min(0) - margin_m, view.outline_m.max(0) + margin_m)
        repeats = fusion.match(new, old, view)
        owners = [sighted[part][0] for part in part_of_new.tolist()]
        merged = self._name(old, new, repeats, owners, view)
        for track in tracks:
            track.mapped_as = merged.get(track.mapped_as or 0, track.mapped_as)
        blinking = [track.mapped_as or 0 for track in tracks if not track.current]
        outdone = fusion.superseded(old, view) & ~np.isin(old["crack_id"], blinking)
        wanted = np.append(outdone, True)[repeats]  # A repeat is wanted only as a replacement.
        kept = np.concatenate([old[~outdone], new[wanted]])
        self.tiles.put(kept)

        sightings = [
            sighting
            for part, (track, crack) in enumerate(sighted)
            for sighting in self._sightings(track, crack, new[part_of_new == part])
        ]
        gained = Counter(new["crack_id"][wanted].tolist())
        return MapUpdate(sightings, gained, merged, *self._standing(kept, view))

    def _sightings(self, track: Track, crack: Crack, segments: Array) -> list[Sighting]:
        ids, index = np.unique(segments["crack_id"], return_inverse=True)
        merits = np.bincount(index, 1 / (segments["off_best_m"] / self.pixel_m + LEFT_BEHIND_PX))
        if len(ids):
            track.mapped_as = int(ids[merits.argmax()])
        return [Sighting(i, crack, m) for i, m in zip(ids.tolist(), merits.tolist(), strict=True)]

    def _name(
        self, old: Array, new: Array, repeats: Array, owners: list[Track], view: View
    ) -> dict[int, int]:
        """Set `crack_id` in both arrays, and return the merges that this took."""
        merged: dict[int, int] = {}
        if not len(new):
            return merged
        # A repeat stands where its original does, so that drift cannot part them.
        places = np.concatenate([old["xy_m"], new["xy_m"]])
        places[len(old) :][repeats >= 0] = old["xy_m"][repeats[repeats >= 0]]
        old_groups, new_groups = np.split(fusion.linked_groups(places, view), [len(old)])
        for group in np.unique(new_groups).tolist():
            members = new_groups == group
            known = np.unique(old["crack_id"][old_groups == group]).tolist()
            senior, *juniors = known or [self._new_id(owners[int(members.argmax())])]
            new["crack_id"][members] = senior
            for junior in juniors:
                for segments in (old, new):
                    segments["crack_id"][segments["crack_id"] == junior] = senior
                self.tiles.rename(junior, senior)
                merged = {k: senior if v == junior else v for k, v in merged.items()}
                merged[junior] = senior
        return merged

    def _new_id(self, track: Track) -> int:
        """A track gives its id to the first crack it founds, so detections and events agree."""
        if track.mapped_as is None:
            track.mapped_as = track.id
            return track.id
        return next(self._ids)

    def _standing(self, segments: Array, view: View) -> tuple[set[int], set[int], set[int]]:
        segments = segments[fusion.in_view(segments["xy_m"], view, LEFT_BEHIND_PX * self.pixel_m)]
        ids, index = np.unique(segments["crack_id"], return_inverse=True)
        steps_m = norms(segments["step_m"])
        length_m, area_m2 = (np.bincount(index, steps_m * by) for by in (1, segments["width_m"]))
        long_enough = length_m >= MIN_LENGTH_PX * self.pixel_m
        long_enough &= length_m**2 >= MIN_LENGTH_WIDTHS * area_m2
        lasted = np.bincount(index, segments["keyframe"] <= self._keyframes - SETTLED_KEYFRAMES) > 0
        near, sizeable, settled = ids, ids[long_enough], ids[long_enough & lasted]
        return set(near.tolist()), set(sizeable.tolist()), set(settled.tolist())
