"""Gathers calibration and poses, and gives each frame its view of the ground."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from crack_seg_ros.ground.camera import Camera, mounted
from crack_seg_ros.ground.transforms import Transforms
from crack_seg_ros.ground.view import View
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import Matrix
from crack_seg_ros.support.settings import Settings, setting


@dataclass(frozen=True)
class FrameSettings(Settings):
    world_frame: str = setting("odom", "The fixed frame that cracks are mapped in.")
    base_frame: str = setting("base_link", "The robot's frame; the ground is level in it.")


@dataclass(frozen=True)
class GroundSettings(FrameSettings):
    ground_z_m: float = setting(0.0, "Height of the ground in the base frame.", (-100, 100))
    camera_height_m: float = setting(
        0.0, "Without TF: the camera's height over the ground; 0 means unknown.", (0, 1000)
    )
    camera_pitch_deg: float = setting(
        90.0, "Without TF: its tilt below the horizon; 90 is straight down.", (0, 180)
    )
    camera_yaw_deg: float = setting(0.0, "Without TF: its turn to the left.", (-180, 180))
    camera_x_m: float = setting(0.0, "Without TF: how far ahead of the base it is.", (-100, 100))
    camera_y_m: float = setting(0.0, "Without TF: how far to the left it is.", (-100, 100))


def camera_info_topic(image_topic: str) -> str:
    """Return the `camera_info` beside an image topic, by image_transport's rule."""
    folder, slash, _ = image_topic.removesuffix("/compressed").rpartition("/")
    return f"{folder}{slash}camera_info"


class Locator:
    """Asks each source of transforms in turn; the mount settings stand in for a missing TF."""

    def __init__(
        self, settings: GroundSettings, sources: Sequence[Transforms], image_topic: str = ""
    ) -> None:
        self._settings, self._sources = settings, sources
        self._rectified = "image_rect" in image_topic
        self._camera: Camera | None = None
        self._no_camera = "no camera info has arrived"
        self._mount: Matrix | None = None
        if settings.camera_height_m:
            self._mount = mounted(
                settings.camera_x_m,
                settings.camera_y_m,
                settings.camera_height_m + settings.ground_z_m,
                settings.camera_pitch_deg,
                settings.camera_yaw_deg,
            )

    def set_camera_info(self, info: Any) -> None:
        """Take the latest `CameraInfo`."""
        try:
            self._camera = Camera.from_info(info, rectified=self._rectified)
            self._no_camera = "camera info says that the camera is not calibrated"
        except CrackSegError as error:
            self._camera, self._no_camera = None, str(error)

    @property
    def is_calibrated(self) -> bool:
        return self._camera is not None

    def base_pose(self, at_ns: int) -> Matrix | None:
        """Return `world_from_base` at that time."""
        return self._lookup(self._settings.world_frame, self._settings.base_frame, at_ns)

    def locate(self, frame_id: str, at_ns: int, frame_wh: tuple[int, int]) -> View | str:
        """Return a frame's view, or why there is none."""
        settings, camera = self._settings, self._camera
        if camera is None:
            return self._no_camera
        if not camera.fits(frame_wh):
            return "camera info is for {}x{}, not {}x{}".format(*camera.size_wh, *frame_wh)
        if not at_ns:
            return "the images have no stamps"
        world_from_base = self.base_pose(at_ns)
        if world_from_base is None:
            return f"no TF or odometry from {settings.base_frame} to {settings.world_frame}"
        base_from_camera = self._lookup(settings.base_frame, frame_id, at_ns)
        if base_from_camera is None:
            base_from_camera = self._mount
        if base_from_camera is None:
            return f"no TF from {frame_id!r} to {settings.base_frame}, and camera_height_m is 0"
        view = View(camera, frame_wh, world_from_base, base_from_camera, settings.ground_z_m)
        if not view.sees_ground:
            return f"{frame_id!r} does not look at the ground; is it an optical frame, z forward?"
        return view

    def _lookup(self, target: str, source: str, at_ns: int) -> Matrix | None:
        for transforms in self._sources:
            found = transforms.lookup(target.lstrip("/"), source.lstrip("/"), at_ns)
            if found is not None:
                return found
        return None
