"""Bags of drives over a site, on the asphalt and with the camera of the shared `drives.py`."""

from dataclasses import dataclass

import cv2
import numpy as np
from rosbags.rosbag2 import Writer

from crack_seg_ros.support.geometry import on_plane, yaw_rad

HALF_WIDTH_M = 0.7
K = np.array([[600.0, 0, 320], [0, 600, 240], [0, 0, 1]])


@dataclass(frozen=True)
class Crack:
    along_m: float
    reach_m: tuple[float, float] = (0.17, -0.15)
    """From its middle to one end."""
    width_mm: int = 7
    share: float = 1.0
    """How much of it is there yet."""

    @property
    def line_m(self):
        reach = np.array(self.reach_m)
        steps = np.linspace(-1, 1, 41)[:, None]
        line = steps * reach + 0.03 * np.sin(9 * steps + self.along_m) * reach[::-1] * (1, -1)
        return line[: round(40 * self.share) + 1] + np.array([self.along_m, 0])


def cracks_along(length_m, spacing_m=1.3):
    reaches = (0.02, 0.17), (0.3, 0.04), (0.17, -0.15)
    places_m = np.arange(1.2, length_m - 0.8, spacing_m)
    return [Crack(place_m, reaches[n % 3]) for n, place_m in enumerate(places_m)]


class Road:
    """A strip along x with one pixel a millimetre, or that strip bent into a ring."""

    def __init__(self, tools, seed, length_m, cracks, *, is_ring=False):
        tools.LENGTH_M, tools.HALF_WIDTH_M = length_m, HALF_WIDTH_M
        self.tools, self.cracks = tools, cracks
        self._radius_m = length_m / (2 * np.pi) if is_ring else 0
        self._picture = tools.asphalt(np.random.default_rng(seed))
        rays = np.dstack([*np.meshgrid(np.arange(640), np.arange(480)), np.ones((480, 640))])
        rays = cv2.transform(rays, tools.OPTICAL @ np.linalg.inv(K))
        self._ground_m = np.float32(-rays[..., :2] * tools.MOUNT[2] / rays[..., 2:])
        for crack in cracks:
            left = max(0, round(1000 * crack.along_m) - 500)
            near = self._picture[:, left : left + 1000]
            shade = np.zeros(near.shape[:2], np.uint8)
            points = 1000 * (crack.line_m + np.array([0, HALF_WIDTH_M])) - (left, 0)
            cv2.polylines(shade, [points.astype(np.int32)], False, 255, crack.width_mm)
            near[:] = near * (1 - cv2.GaussianBlur(shade, (0, 0), 0.8)[..., None] / 320)

    def pose(self, along_m, left_m=0.0, turn_rad=0.0):
        if not (radius_m := self._radius_m):
            return on_plane(along_m, left_m, turn_rad)
        around = on_plane(0, radius_m, along_m / radius_m)
        return around @ on_plane(0, left_m - radius_m, turn_rad)

    def lane(self, start_m, end_m, step_m=0.2, left_m=0.0):
        places_m = np.linspace(start_m, end_m, round(abs(end_m - start_m) / step_m) + 1)
        return [self.pose(place_m, left_m, np.pi * (end_m < start_m)) for place_m in places_m]

    def turn(self, along_m):
        return [self.pose(along_m, 0, turn_rad) for turn_rad in np.linspace(0, np.pi, 24)[1:-1]]

    def seen_from(self, pose, mount_m):
        x_m, y_m = cv2.split(cv2.transform(self._ground_m, (pose @ on_plane(*mount_m[:2]))[:2]))
        if radius_m := self._radius_m:
            angles = np.arctan2(x_m, radius_m - y_m)
            angles += np.float32(2 * np.pi) * ((angles < -2) & (angles.max() > 2))
            x_m, y_m = radius_m * angles, radius_m - np.hypot(x_m, radius_m - y_m)
        left = int(1000 * x_m.min()) - 2
        near = self._picture.take(range(left, int(1000 * x_m.max()) + 2), axis=1, mode="wrap")
        places = np.float32(1000 * x_m - left), np.float32(1000 * (y_m + HALF_WIDTH_M))
        return cv2.remap(near, *places, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)

    def drive(
        self,
        path,
        poses,
        *,
        origin=(0, 0, 0),
        gnss_off_m=(0, 0),
        light=1.0,
        drift=0.0,
        veer_rad_m=0.0,
        black_m=(0, 0),
        cameras_left_m=(0.0,),
        world="odom",
    ):
        """Write a bag. `gnss_off_m` is east and north, or None for no GNSS."""
        tools, believed, links = self.tools, on_plane(*origin) @ poses[0], {}
        make, header, transform = tools.make, tools.header, tools.transform
        mounts_m = [np.add(tools.MOUNT, (0, left_m, 0)) for left_m in cameras_left_m]
        lens = np.zeros(5), K.ravel(), np.eye(3).ravel(), (K @ np.eye(3, 4)).ravel(), 0, 0
        whole = make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        with Writer(path, version=8) as bag:

            def put(topic, message):
                kind = message.__msgtype__
                if topic not in links:
                    links[topic] = bag.add_connection(topic, kind, typestore=tools.STORE)
                bag.write(links[topic], now, tools.STORE.serialize_cdr(message, kind))

            for number, pose in enumerate(poses):
                now = 1_800_000_000 * 10**9 + number * 4 * 10**8
                step = np.linalg.solve(poses[max(0, number - 1)], pose)
                step_m = np.hypot(*step[:2, 2])
                believed = believed @ step @ on_plane(drift * step_m, 0, veer_rad_m * step_m)
                turn, place_m = tools.about(2, yaw_rad(believed)), [*believed[:2, 2], 0]
                put("/tf", transform(now, world, "base_link", turn, place_m))
                if gnss_off_m is not None:
                    fix = tools.LAT_LON + (pose[:2, 2] + gnss_off_m)[::-1] * tools.DEGREES_PER_M
                    head = header(now, "base_link"), make("sensor_msgs/NavSatStatus", 0, 1)
                    claim = np.eye(3).ravel() * 0.02**2, 2
                    put("/gps/fix", make("sensor_msgs/NavSatFix", *head, *fix, 400.0, *claim))
                for camera, mount_m in enumerate(mounts_m):
                    name, head = f"/camera{camera}", header(now, f"optical{camera}")
                    if not number:
                        mount = "base_link", head.frame_id, tools.OPTICAL, mount_m
                        put("/tf_static", transform(now, *mount))
                    info = make("sensor_msgs/CameraInfo", head, 480, 640, "plumb_bob", *lens, whole)
                    put(f"{name}/camera_info", info)
                    gain = light * (not black_m[0] < pose[0, 2] < black_m[1])
                    frame = cv2.convertScaleAbs(self.seen_from(pose, mount_m), alpha=gain)
                    jpeg = cv2.imencode(".jpg", frame)[1].ravel()
                    image = make("sensor_msgs/CompressedImage", head, "jpeg", jpeg)
                    put(f"{name}/image_raw/compressed", image)
        return path
