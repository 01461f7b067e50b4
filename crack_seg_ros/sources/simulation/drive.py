"""A robot driving over the simulated road, and everything that it would publish."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from crack_seg_ros.ground.camera import Camera, mounted
from crack_seg_ros.ground.earth import metres_per_degree
from crack_seg_ros.sources.bag import frame_item
from crack_seg_ros.sources.feed import CAMERA_FRAME, COMPRESSED_TYPE, USUAL_TYPES, Item, Role
from crack_seg_ros.sources.simulation import messages
from crack_seg_ros.sources.simulation.renderer import Renderer
from crack_seg_ros.sources.simulation.road import Road, TrueCrack
from crack_seg_ros.support.geometry import Matrix, planar
from crack_seg_ros.support.settings import Settings, setting

SIZE_WH = (640, 480)
FOCAL_PX = 600.0
DISTORTION = (-0.08, 0.02, 0.0, 0.0, 0.0)
HEIGHT_M = 0.6  # Straight down, a pixel is then one millimetre.
START_NS = 1_700_000_000 * 10**9
START_LON_LAT = (8.0, 50.0)
WEAVE_M = 0.02


@dataclass(frozen=True)
class DriveSettings(Settings):
    frame_rate_hz: float = setting(30.0, "Of the simulated camera, and of a folder.", (0.01, 1000))
    road_length_m: float = setting(0.0, "Simulation: how far to drive; 0 is endless.", (0, 1e6))
    speed_m_s: float = setting(0.5, "Simulation: the robot's speed.", (0.001, 30))
    pitch_deg: float = setting(90.0, "Simulation: camera tilt; 90 is straight down.", (40, 90))
    odometry_drift: float = setting(
        0.0, "Simulation: error in distance as a share, and in heading in rad/m.", (-0.5, 0.5)
    )
    seed: int = setting(0, "Simulation: which road.", (0, 2**31))


class SimulatedDrive:
    """Drives through `waypoints_m` along the road; a repeated one is a stop of two seconds."""

    image_topic = Role.IMAGE.value
    is_footage = True

    def __init__(
        self,
        settings: DriveSettings,
        cracks: Sequence[TrueCrack] | None = None,
        waypoints_m: Sequence[float] | None = None,
        *,
        jpeg: bool = False,
    ) -> None:
        self._settings, self._jpeg = settings, jpeg
        self.message_types = USUAL_TYPES | ({Role.IMAGE: COMPRESSED_TYPE} if jpeg else {})
        self.road = Road(settings.seed, cracks)
        self._waypoints_m = waypoints_m or (0, settings.road_length_m or 1e9)
        legs_s = [abs(leg_m) / settings.speed_m_s or 2.0 for leg_m in np.diff(self._waypoints_m)]
        self._times_s = np.cumsum([0, *legs_s])
        self._frames = int(self._times_s[-1] * settings.frame_rate_hz) + 1
        self.frame_count = self._frames if waypoints_m or settings.road_length_m else None
        centre_x, centre_y = (np.array(SIZE_WH) - 1) / 2
        matrix = np.array([[FOCAL_PX, 0, centre_x], [0, FOCAL_PX, centre_y], [0, 0, 1]])
        self.camera = Camera(SIZE_WH, matrix, np.array(DISTORTION))
        self.base_from_camera = mounted(0, 0, HEIGHT_M, settings.pitch_deg, 0)
        self.renderer = Renderer(self.road, self.camera, self.base_from_camera)

    def true_pose(self, time_s: float) -> Matrix:
        """Return where the robot really is. It weaves a little, as one that is steered does."""
        x_m = float(np.interp(time_s, self._times_s, self._waypoints_m))
        return planar(x_m, WEAVE_M * (1 - math.cos(x_m)), math.atan(WEAVE_M * math.sin(x_m)))

    def items(self, start_ns: int = 0) -> Iterator[Item]:
        start_ns, rate_hz = start_ns or START_NS, self._settings.frame_rate_hz
        mount = messages.tf(start_ns, "base_link", CAMERA_FRAME, self.base_from_camera)
        yield Item(Role.TF_STATIC, start_ns, mount)
        odometry = pose = np.eye(4)
        for number in range(self._frames):
            at_ns = start_ns + round(number * 1e9 / rate_hz)
            last_pose, pose = pose, self.true_pose(number / rate_hz)
            odometry = odometry @ self._as_measured(np.linalg.solve(last_pose, pose))
            image = self.renderer.render(pose)
            yield Item(Role.TF, at_ns, messages.tf(at_ns, "odom", "base_link", odometry))
            yield Item(Role.ODOMETRY, at_ns, messages.odometry(at_ns, odometry))
            if number % math.ceil(rate_hz) == 0:
                lon_lat = START_LON_LAT + pose[:2, 3] / metres_per_degree(START_LON_LAT[1])
                yield Item(Role.FIX, at_ns, messages.fix(at_ns, *lon_lat))
            yield Item(Role.CAMERA_INFO, at_ns, messages.camera_info(at_ns, self.camera))
            message = (messages.jpeg if self._jpeg else messages.image)(at_ns, image)
            yield frame_item(message, at_ns, f"simulated_{number:06d}", f"simulated#{number}")

    def _as_measured(self, step: Matrix) -> Matrix:
        drift, forward_m = self._settings.odometry_drift, step[0, 3]
        return step @ planar(drift * forward_m, 0, drift * abs(forward_m))
