"""From chosen frames to stored samples. The node and `crack-seg dataset record` share this."""

import hashlib
import secrets
import time
from dataclasses import dataclass
from typing import Any

from crack_seg_ros.dataset.manifest import ManifestEntry
from crack_seg_ros.dataset.selection import Candidate, SelectionSettings
from crack_seg_ros.dataset.store import DatasetWriter
from crack_seg_ros.ground.settings import GroundSettings, PoseSettings
from crack_seg_ros.pictures.images import encode
from crack_seg_ros.support.geometry import Matrix, quaternion_xyzw
from crack_seg_ros.support.settings import setting


@dataclass(frozen=True)
class RecorderSettings(PoseSettings, SelectionSettings):
    quota_mb: int = setting(0, "Largest size of the dataset; 0 is no limit.", (0, 10**9))
    min_free_mb: int = setting(500, "Disk space that recording leaves free.", (0, 10**9))

    def ground(self) -> GroundSettings:
        """Return what a locator needs to find the robot; the camera's mount plays no part."""
        return GroundSettings(**{name: getattr(self, name) for name in PoseSettings.specs()})


def new_run() -> str:
    """Return a name for one spell of recording. Robots' clocks repeat, hence the random part."""
    return f"{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}-{secrets.token_hex(2)}"


def place_fields(
    world_frame: str, world_from_base: Matrix | None, lon_lat: tuple[float, float] | None
) -> dict[str, Any]:
    """Return the `pose` and `fix` of a `Candidate`."""
    fields: dict[str, Any] = {}
    if world_from_base is not None:
        fields["pose"] = {
            "frame": world_frame,
            "position_m": world_from_base[:3, 3].round(4).tolist(),
            "quaternion_xyzw": quaternion_xyzw(world_from_base).round(6).tolist(),
        }
    if lon_lat:
        fields["fix"] = {"longitude": lon_lat[0], "latitude": lon_lat[1]}
    return fields


def store_sample(writer: DatasetWriter, run: str, candidate: Candidate, reason: str) -> str:
    """Store a frame losslessly, and return its stem."""
    facts = dict(vars(candidate))
    fields = {"images": "image", "masks": "mask", "probabilities": "probability"}
    pngs = {kind: encode(facts.pop(field), ".png") for kind, field in fields.items()}
    digest = hashlib.sha256(pngs["images"]).hexdigest()
    entry = ManifestEntry(writer.next_stem(run), run, reason=reason, image_sha256=digest, **facts)
    writer.add(entry, pngs)
    return entry.stem
