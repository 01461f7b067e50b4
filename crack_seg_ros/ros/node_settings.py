"""Each node's parameters. Reading them needs no ROS."""

from dataclasses import dataclass

from crack_seg_ros.cracks.overlay import OverlaySettings
from crack_seg_ros.dataset.recorder import RecorderSettings
from crack_seg_ros.ground.settings import GroundSettings
from crack_seg_ros.inference.segmenter import SegmenterSettings
from crack_seg_ros.pipeline import PipelineSettings
from crack_seg_ros.support.settings import Settings, setting


@dataclass(frozen=True)
class CameraSettings(Settings):
    image_topic: str = setting(
        "camera/image_raw", "Raw or compressed images; if it is absent, its /compressed is used."
    )

    @property
    def image_topics(self) -> list[str]:
        """Several are written with commas between them."""
        return [*dict.fromkeys(topic.strip() for topic in self.image_topic.split(","))]


@dataclass(frozen=True)
class SegmenterNodeSettings(
    GroundSettings, PipelineSettings, OverlaySettings, SegmenterSettings, CameraSettings
):
    overlay_jpeg_quality: int = setting(80, "Of the compressed overlay.", (1, 100), live=True)
    max_rate_hz: float = setting(
        0.0,
        "Most frames a second, to leave the robot some CPU; 0 is no limit.",
        (0, 1000),
        live=True,
    )
    survey_dir: str = setting("", "Folder to write a survey in; empty writes none.")
    pose_wait_s: float = setting(
        0.15, "How long cracks wait for a pose that is later than usual; masks never do.", (0, 2)
    )
    camera_timeout_s: float = setting(
        3.0, "Silence after which the node warns, and finishes its open cracks.", (0.5, 3600)
    )
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager.")


@dataclass(frozen=True)
class RecorderNodeSettings(RecorderSettings, CameraSettings):
    dataset_dir: str = setting("crack_dataset", "The dataset's folder; an existing one grows.")
