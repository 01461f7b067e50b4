"""The jobs that survey the sources."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from crack_seg_ros.inference.weights import load_weights
from crack_seg_ros.offline.playback import Engine
from crack_seg_ros.offline.survey import SurveySettings, survey_feed
from crack_seg_ros.sites.drives import Drive, building
from crack_seg_ros.sites.sources import Outline, Source, fingerprint
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.survey import Survey

MAX_LEGS = 8  # Each reads its source from the start.
FILE_SETTINGS = ("model", "ignore_mask", "camera_info_file")
NOT_IN_KEY = ("threads", "device", "cpu_runtime", "width_scheme", "model")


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
            playback = survey_feed(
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


def plan(
    outlines: Sequence[Outline], site: Path, settings: SurveySettings, leg_frames: int
) -> list[Leg]:
    """How a source is cut does not depend on the workers, so that the survey does not either."""
    sha256, legs = load_weights(settings.model).sha256, []
    files: dict[str, Any] = {
        name: os.path.abspath(path)
        for name in FILE_SETTINGS
        if os.path.isfile(path := os.path.expanduser(getattr(settings, name)))
    }
    settings = replace(settings, **files)
    is_mixed = not all(outline.has_calibration for outline in outlines)
    for source, frames, has_calibration, identity in outlines:
        own = settings
        if has_calibration and is_mixed:  # These were given for the sources that have none.
            own = replace(settings, camera_fov_deg=0.0, camera_info_file="")
        count = min(max(1, round(frames / leg_frames)), MAX_LEGS)
        text = ascii((identity, count, sha256, _recipe(own)))
        drive = Drive(hashlib.sha256(text.encode()).hexdigest()[:16], source.path.name, count)
        ends = [frames * number // count for number in range(1, count)]
        spans = zip([0, *(end - 1 for end in ends)], [*ends, None], strict=True)
        for span, folder in zip(spans, drive.leg_folders(site), strict=True):
            legs.append(Leg(source, drive, span, folder, own, sha256))
    return legs


def _recipe(settings: SurveySettings) -> dict[str, Any]:
    """Return the settings that decide what is found; a file counts by its content."""
    return {
        name: fingerprint(Path(value)) if name in FILE_SETTINGS and os.path.isfile(value) else value
        for name, value in asdict(settings).items()
        if name not in NOT_IN_KEY
    }
