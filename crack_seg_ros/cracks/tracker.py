"""Following cracks from frame to frame, in the picture alone."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from crack_seg_ros.cracks.measure import CELL_PX, Crack, Pieces
from crack_seg_ros.cracks.motion import estimate_motion, thumbnail
from crack_seg_ros.inference.segmenter import Segmentation
from crack_seg_ros.pictures.images import Pixels, size_wh
from crack_seg_ros.support.geometry import Array, Points
from crack_seg_ros.support.settings import Settings, setting

MIN_OVERLAP = 0.3
MAX_NEW_TRACKS_A_FRAME = 64  # Bounds the work on a frame of pure noise.
STILL = np.eye(2, 3)


@dataclass(frozen=True)
class TrackerSettings(Settings):
    min_crack_area_px: int = setting(
        80, "Smaller specks, at the network's size, start no crack.", (1, 1_000_000)
    )
    confirm_frames: int = setting(
        3, "Without a map: frames that must show a crack before it counts.", (1, 1000)
    )
    lost_frames: int = setting(10, "Frames without a crack before it is given up.", (1, 10_000))


@dataclass(eq=False)
class Track:
    """One crack over time."""

    id: int
    points: Points
    """Where it is expected, in shares of the frame's width and height."""
    current: Crack | None = None
    hits: int = 0
    misses: int = 0
    confirmed: bool = False
    merged_into: int | None = None


class Tracker:
    """Moves each track along with the road, then gives it the pieces that it lands on."""

    def __init__(self, settings: TrackerSettings, ids: Iterator[int]) -> None:
        self._settings, self._ids = settings, ids
        self.tracks: list[Track] = []
        self._last_thumbnail: Pixels | None = None
        self._motion: Array = STILL

    def update(self, seen: Segmentation) -> list[Track]:
        """Take the next frame, and return the tracks that ended with it."""
        pieces = Pieces(seen.small_mask, seen.small_probability, seen.picture.size_wh)
        cells_wh = np.divide(size_wh(seen.small_mask), CELL_PX)
        self._follow_road(seen.small_rgb, needed=bool(self.tracks) or pieces.count > 1)
        numbers_by_track = self._assign(pieces, cells_wh)
        self._start_tracks(pieces, numbers_by_track)
        for track in self.tracks:
            if track not in numbers_by_track:
                track.current, track.misses = None, track.misses + 1
                continue
            track.current = crack = Crack(pieces, numbers_by_track[track])
            track.points = (crack.cells_xy + 0.5) / cells_wh
            track.hits, track.misses = track.hits + 1, 0
            track.confirmed = track.hits >= self._settings.confirm_frames
        ended = [track for track in self.tracks if self._has_ended(track)]
        self.tracks = [track for track in self.tracks if track not in ended]
        return ended

    def end_all(self) -> list[Track]:
        """Give up every track, and return them."""
        ended, self.tracks = self.tracks, []
        return ended

    def _has_ended(self, track: Track) -> bool:
        patience = self._settings.lost_frames if track.confirmed else 2
        return track.merged_into is not None or track.misses >= patience

    def _follow_road(self, rgb: Pixels, *, needed: bool) -> None:
        before, self._last_thumbnail = self._last_thumbnail, thumbnail(rgb) if needed else None
        if not self.tracks or before is None or self._last_thumbnail is None:
            return
        motion = estimate_motion(before, self._last_thumbnail)
        # A blurred frame is best bridged by the last known motion; a lasting loss, by none.
        self._motion = (self._motion + STILL) / 2 if motion is None else motion
        for track in self.tracks:
            track.points = track.points @ self._motion[:, :2].T + self._motion[:, 2]

    def _assign(self, pieces: Pieces, cells_wh: Array) -> dict[Track, list[int]]:
        """Return each track's pieces. Where tracks share one, the senior absorbs the others."""
        reach = cv2.dilate(pieces.cell_labels.astype(np.float32), np.ones((3, 3), np.uint8))
        labels = np.where(pieces.cell_labels > 0, pieces.cell_labels, reach).astype(np.intp)
        cell_counts = np.bincount(pieces.piece_of_cell, minlength=pieces.count)
        owners: dict[int, Track] = {}
        for track in sorted(self.tracks, key=lambda track: (not track.confirmed, track.id)):
            in_view = track.points[((track.points >= 0) & (track.points < 1)).all(axis=1)]
            columns, rows = (in_view * cells_wh).astype(np.intp).T
            votes = np.bincount(labels[rows, columns], minlength=pieces.count)
            enough = np.maximum(1, MIN_OVERLAP * np.minimum(cell_counts, len(in_view)))
            claimed = (np.flatnonzero((votes >= enough)[1:]) + 1).tolist()
            owner = next((owners[number] for number in claimed if number in owners), track)
            if owner is not track:
                track.merged_into = owner.id
            for number in claimed:
                owners.setdefault(number, owner)
        numbers_by_track = defaultdict(list)
        for number, owner in owners.items():
            numbers_by_track[owner].append(number)
        return dict(numbers_by_track)

    def _start_tracks(self, pieces: Pieces, numbers_by_track: dict[Track, list[int]]) -> None:
        areas_px = pieces.rough_areas_px.copy()
        areas_px[[number for numbers in numbers_by_track.values() for number in numbers]] = 0
        for number in np.argsort(-areas_px, kind="stable")[:MAX_NEW_TRACKS_A_FRAME].tolist():
            if areas_px[number] < self._settings.min_crack_area_px:
                break
            track = Track(next(self._ids), np.empty((0, 2)))
            self.tracks.append(track)
            numbers_by_track[track] = [number]
