"""A frame's whole way from its mask on: track, place, paint, read the cracks, and store.

The node and every command call this, and it knows no ROS.
"""

import itertools
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from crack_seg_ros.cracks.measure import Crack
from crack_seg_ros.cracks.tracker import Tracker, TrackerSettings
from crack_seg_ros.ground.fix_track import FixTrack
from crack_seg_ros.ground.locator import Shot
from crack_seg_ros.ground.problems import Problem, Problems
from crack_seg_ros.ground.view import View
from crack_seg_ros.inference.segmenter import Segmentation, Segmenter
from crack_seg_ros.mapping.fixtures import Fixtures, read_ignore_mask
from crack_seg_ros.mapping.ground_map import GroundMap
from crack_seg_ros.mapping.layers import WIDTH
from crack_seg_ros.mapping.pace import Pace
from crack_seg_ros.mapping.painter import Painter
from crack_seg_ros.mapping.placer import Placer
from crack_seg_ros.pictures.images import size_wh
from crack_seg_ros.support.geometry import Matrix
from crack_seg_ros.support.settings import setting
from crack_seg_ros.survey.classes import WIDTH_SCHEMES
from crack_seg_ros.survey.events import Event
from crack_seg_ros.survey.ledger import Changes, Ledger
from crack_seg_ros.survey.reader import CrackReader
from crack_seg_ros.survey.schema import Facts
from crack_seg_ros.survey.sightings import Outlook
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.survey import Survey

CELL_PX = 2  # Of the network's pixels, in the better part of the first view.
MIN_CELL_M = 0.0005
STANDING_FRAMES = 3


@dataclass(frozen=True)
class PipelineSettings(TrackerSettings):
    width_scheme: str = setting("astm", "The limits of the width classes.", choices=WIDTH_SCHEMES)
    ignore_mask: str = setting("", "A picture, white where the camera sees the robot itself.")
    corridor_width_m: float = setting(
        0.0, "Only this width along the route is surveyed; 0 is all pavement in view.", (0, 1000)
    )


@dataclass
class Eye:
    """What is kept for each camera."""

    tracker: Tracker
    fixtures: Fixtures
    pace: Pace = field(default_factory=Pace)
    painter: Painter | None = None
    latest: tuple[Shot, Segmentation] | None = None
    is_placed: bool = False
    standing_frames: int = 0


class Pipeline:
    """Takes the frames of one survey in order, from any number of cameras."""

    def __init__(
        self,
        settings: PipelineSettings,
        ids: Iterator[int] | None = None,
        cameras: Sequence[str] = (),
    ) -> None:
        """Name the `cameras` if threads of their own will call `wants`."""
        self._settings, self._ids = settings, ids or itertools.count(1)
        self.store: Store | None = None
        self._ignored = read_ignore_mask(settings.ignore_mask)
        self.facts = Facts(width_scheme=settings.width_scheme)
        self.problems = Problems(
            expected=("uncalibrated", "no_poses")
        )  # Unless it stores a survey.
        self.fixes = FixTrack()
        self.ground: GroundMap | None = None
        self.frames = 0
        self.eyes: dict[str, Eye] = {}
        self._ledger = Ledger(self._ids, settings.width_scheme, lambda: self.fixes.recent())
        for camera in cameras:
            self._eye(camera)

    def wants(self, camera: str, stamp_ns: int, world_from_base: Matrix | None) -> bool:
        """Whether the map needs a frame. Ask once for each, in order, before it is decoded."""
        return self._eye(camera).pace.wants(stamp_ns, world_from_base)

    def top_share(self, camera: str) -> float:
        """Return how much of a frame's height, from its top, the map can do without."""
        return self._eye(camera).pace.top_share

    def describe(self, source: str, start_ns: int, segmenter: Segmenter) -> None:
        """Note what the survey is made from, unless that is known."""
        if not self.facts.about:
            self.facts.model_sha256 = segmenter.sha256
            self.facts.about = {
                "Source": source,
                "Started": time.strftime("%Y-%m-%d %H:%M:%S UTC", time.gmtime(start_ns // 10**9)),
                "Model": f"{segmenter.card.network} ({segmenter.sha256[:12]})",
            }

    def follow(self, before: "Pipeline") -> None:
        """Begin where another map of the same drive ends, knowing what is fixed to each camera."""
        self.facts.about, self.facts.model_sha256 = before.facts.about, before.facts.model_sha256
        for camera, eye in before.eyes.items():
            self._eye(camera).fixtures = eye.fixtures

    def take(self, shot: Shot, seen: Segmentation, *, wanted: bool = True) -> list[Event]:
        """Return the events that a frame causes. One that is not `wanted` is only tracked."""
        eye = self._eye(shot.camera)
        self.frames += 1
        self.fixes.receive(shot.readings)
        ended = eye.tracker.update(seen)
        eye.latest = shot, seen
        if wanted:
            self._map(eye, shot, seen)
        if not eye.is_placed:
            tracks = [track for track in eye.tracker.tracks if not eye.fixtures.hides(track.points)]
            self._ledger.follow_tracks(tracks, seen, shot.camera, shot.lon_lat)
        self._ledger.end_tracks(ended, on_map_too=not eye.is_placed)
        return self._ledger.take_events()

    def _map(self, eye: Eye, shot: Shot, seen: Segmentation, *, is_last: bool = False) -> None:
        view = shot.view_of(seen.picture.size_wh)
        if isinstance(view, Problem):
            eye.is_placed = False
            eye.pace.learn(None, None)
            self.problems.note([view])
            return
        eye.painter = eye.painter or self._new_painter(eye, shot.camera, view, seen)
        placement, is_new, changed = eye.painter.add(shot, view, seen, is_last=is_last)
        eye.is_placed = eye.painter.is_placed
        eye.pace.learn(view, eye.painter.speed_m_s)
        self.fixes.advance(shot.stamp_ns, placement.map_from_base)
        eye.standing_frames = (
            eye.standing_frames + 1 if eye.painter.is_standing and not is_new else 0
        )
        if is_new or changed:
            tracks = eye.tracker.tracks if eye.is_placed else []
            outlook = Outlook(shot.camera, seen, tracks, placement, eye.painter.is_settled)
            self._ledger.read_map(changed, outlook)
        elif eye.standing_frames == STANDING_FRAMES:
            self._ledger.announce_all()
        self.problems.note([*eye.painter.problems, *shot.problems, *self.fixes.problems])
        self.facts.world_frame = shot.world_frame
        self.facts.about["Poses"] = shot.pose_source or "the picture"

    def finish(self) -> list[Event]:
        """Finish every crack that is still open, as at the end of a drive."""
        for eye in self.eyes.values():
            if eye.latest and eye.is_placed:
                self._map(eye, *eye.latest, is_last=True)
            eye.latest = None
        self._ledger.finish_all()
        for eye in self.eyes.values():
            self._ledger.end_tracks(eye.tracker.end_all(), on_map_too=True)
        return self._ledger.take_events()

    def cracks_in_view(self, camera: str) -> list[tuple[int, Crack]]:
        """Return the latest frame's cracks with their ids, confirmed or not yet."""
        eye = self._eye(camera)
        tracks = [track for track in eye.tracker.tracks if not eye.fixtures.hides(track.points)]
        return [(self._ledger.id_of(track), track.current) for track in tracks if track.current]

    def take_changes(self) -> Changes:
        return self._ledger.take_changes()

    def save(self) -> None:
        """Store all that has changed."""
        assert self.store
        self.store.hold(self.take_changes())
        if self.ground:
            self.ground.shelve()
        if self.fixes.topic is not None:
            self.facts.about["Fixes"] = self.fixes.topic
        for camera, eye in self.eyes.items():
            if eye.painter:
                self.facts.progress.setdefault("cameras", {})[camera] = eye.painter.placer.bookmark
        route, problems = self.ground.route if self.ground else [], self.problems.by_kind.values()
        self.store.save(self.facts, route, self.fixes.fixes, problems)

    def store_in(self, store: Store) -> None:
        """Call it before any frame. It goes on from what the store holds; cracks keep their ids."""
        survey, self.store, self._ledger.takes_photos = Survey(store), store, True
        self.facts = replace(survey.facts, width_scheme=self._settings.width_scheme)
        self.problems = Problems(survey.problems)
        self.fixes = FixTrack(survey.fixes, survey.facts.about.get("Fixes", ""))
        last_id = max((crack.id for crack in survey.found), default=0)
        while last_id and next(self._ids) < last_id:
            pass
        if ground := survey.ground():
            self.ground, self._ledger.reader = ground, CrackReader(ground)
            self._ledger.read_stored(set(survey.tiles(WIDTH)), survey.found)
            self.finish()

    def _eye(self, camera: str) -> Eye:
        if camera not in self.eyes:
            self.eyes[camera] = Eye(Tracker(self._settings, self._ids), Fixtures(self._ignored))
        return self.eyes[camera]

    def _new_painter(self, eye: Eye, camera: str, view: View, seen: Segmentation) -> Painter:
        if not self.ground:
            cell_m = max(MIN_CELL_M, CELL_PX * view.pixel_m(size_wh(seen.small_mask)))
            self.facts.cell_m = float(f"{cell_m:.2g}")
            self.ground = GroundMap(self.facts.cell_m, self.store)
            self._ledger.reader = CrackReader(self.ground)
        placer = Placer(self.facts.progress.get("cameras", {}).get(camera))
        return Painter(self.ground, camera, placer, eye.fixtures, self._settings.corridor_width_m)
