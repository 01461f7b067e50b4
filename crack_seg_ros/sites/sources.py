"""What `crack-seg survey` is given, as drives and the jobs that survey them."""

import hashlib
import mimetypes
import os
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.offline.playback import Engine
from crack_seg_ros.offline.survey import SurveySettings, survey_recording
from crack_seg_ros.pictures.images import is_image_file
from crack_seg_ros.sites.drives import Drive, building
from crack_seg_ros.sources import open_recording
from crack_seg_ros.sources.bag_files import BAG_NAME, bags_in
from crack_seg_ros.sources.recording import Recording
from crack_seg_ros.sources.tracks import Tracked, with_track
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.store import FILE_NAME
from crack_seg_ros.survey.survey import Survey

MAX_LEGS = 8  # Each reads its source from the start.
FILE_SETTINGS = ("model", "ignore_mask", "camera_info_file")
NOT_IN_KEY = ("threads", "device", "cpu_runtime", "width_scheme", *FILE_SETTINGS)
SAMPLES, SAMPLE_BYTES = 32, 4096


@dataclass(frozen=True)
class Source:
    """What any process needs to open a recording."""

    path: Path
    image_topic: str = ""
    gpx: Path | None = None
    start_time: str = ""

    def open(self) -> Recording:
        """Of a bag's several cameras, all that are calibrated play."""
        recording = open_recording(self.path, self.image_topic, all_cameras=True)
        if not self.image_topic and len(getattr(recording, "cameras", ())) > 1:
            calibrated = ",".join(getattr(recording, "info_topics", ()))
            recording = open_recording(self.path, calibrated)
        return with_track(recording, self.gpx, self.start_time)


def is_survey(path: Path) -> bool:
    return (path / FILE_NAME).is_file()


def expanded(path: Path) -> list[Path]:
    """Return the videos and bags of a folder that holds them, or else the path itself."""
    if not path.is_dir() or is_survey(path):
        return [path]
    bags, entries = bags_in(path), sorted(path.glob("[!.]*"))
    if len(bags) == 1 or any(len(parts) > 1 for parts in bags):
        return [path]
    videos = [e for e in entries if (mimetypes.guess_type(e.name)[0] or "").startswith("video/")]
    inner = [entry for entry in entries if entry.is_dir() and bags_in(entry)]
    return [*(parts[0] for parts in bags), *videos, *inner] or [path]


def fingerprint(path: Path) -> str:
    """Return what tells a file, or a folder's bag or photographs, from others, by samples."""
    files, digest = [path], hashlib.sha256()
    if path.is_dir():
        files = [f for f in sorted(path.iterdir()) if BAG_NAME.match(f.name) or is_image_file(f)]
    for file in files:
        with file.open("rb") as opened:
            size = os.fstat(opened.fileno()).st_size
            digest.update(size.to_bytes(8, "big"))
            for number in range(SAMPLES):
                digest.update(os.pread(opened.fileno(), SAMPLE_BYTES, size * number // SAMPLES))
    return digest.hexdigest()[:16]


@dataclass(frozen=True)
class Leg:
    """One job: a run of a source's frames."""

    source: Source
    drive: Drive
    frames: tuple[int, int | None]
    """As `survey_recording` takes them. Its first frame is the last of the leg before."""
    folder: Path
    settings: SurveySettings
    model_sha256: str

    def __str__(self) -> str:
        part = f" from frame {self.frames[0]}" if self.drive.legs > 1 else ""
        return f"{self.source.path}{part}"

    def run(self) -> None:
        """Leave its sheets in its folder: all of them or none."""
        if not (site := self.folder.parents[1]).is_dir():
            raise CrackSegError(f"a worker has no {site}; all must share that disk")
        engine = _engine(self.settings, self.model_sha256)
        with building(self.folder) as partial:
            playback = survey_recording(
                *(self.source.open(), partial, self.settings, self.drive.name),
                engine=engine,
                frames=self.frames,
            )
            with Survey.open(partial) as survey:
                if not (survey.facts.about or self.frames[0]):
                    raise CrackSegError(playback.broke_off or "no frame could be read")


@lru_cache(1)
def _engine(settings: SurveySettings, model_sha256: str) -> Engine:
    engine = Engine(settings, is_quiet=True)
    if engine.segmenter.sha256 != model_sha256:
        raise CrackSegError(f"a worker has other weights as {settings.model}")
    return engine


class Planner:
    """How a source is cut does not depend on the workers, so that the survey does not either."""

    def __init__(self, site: Path, settings: SurveySettings, leg_frames: int) -> None:
        self._site, self._leg_frames = site, leg_frames
        self._sha256 = load_weights(settings.model).sha256
        texts = {name: getattr(settings, name) for name in FILE_SETTINGS}
        files = {name: Path(os.path.expanduser(text)).absolute() for name, text in texts.items()}
        files = {name: file for name, file in files.items() if file.is_file()}
        self._settings = replace(settings, **{n: str(f) for n, f in files.items()})  # type: ignore[arg-type]
        chosen = {name: value for name, value in asdict(settings).items() if name not in NOT_IN_KEY}
        contents = [fingerprint(file) for name, file in files.items() if name != "model"]
        self._recipe = self._sha256, chosen, contents

    def legs(self, source: Source, recording: Recording) -> list[Leg]:
        frames, name = recording.frame_count or 0, source.path.name
        count = min(max(1, round(frames / self._leg_frames)), MAX_LEGS)
        how = source.image_topic
        if isinstance(recording, Tracked):
            how = f"{source.gpx and fingerprint(source.gpx)} {source.start_time}"
        text = ascii((name, fingerprint(source.path), how, count, self._recipe))
        drive = Drive(hashlib.sha256(text.encode()).hexdigest()[:16], name, count)
        ends = [frames * number // count for number in range(count)]
        return [
            Leg(
                source,
                drive,
                (max(0, (after or 0) - 1), last),
                folder,
                self._settings,
                self._sha256,
            )
            for (after, last), folder in zip(
                pairwise([*ends, None]), drive.leg_folders(self._site), strict=True
            )
        ]
