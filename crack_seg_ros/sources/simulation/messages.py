"""The simulated robot's messages, in the form that bags are read in."""

from typing import Any

import numpy as np

from crack_seg_ros.ground.camera import Camera
from crack_seg_ros.pictures.images import Pixels, encode
from crack_seg_ros.sources.bag import typestore
from crack_seg_ros.sources.feed import CAMERA_FRAME
from crack_seg_ros.support.geometry import Matrix, quaternion_xyzw


def _new(kind: str, *fields: Any) -> Any:
    return typestore().types[kind.replace("/", "/msg/")](*fields)


def _header(at_ns: int, frame_id: str) -> Any:
    return _new("std_msgs/Header", _new("builtin_interfaces/Time", *divmod(at_ns, 10**9)), frame_id)


def _rotation(pose: Matrix) -> Any:
    return _new("geometry_msgs/Quaternion", *quaternion_xyzw(pose))


def image(at_ns: int, bgr: Pixels) -> Any:
    height, width = bgr.shape[:2]
    header = _header(at_ns, CAMERA_FRAME)
    return _new("sensor_msgs/Image", header, height, width, "bgr8", 0, 3 * width, bgr.ravel())


def jpeg(at_ns: int, bgr: Pixels) -> Any:
    data = np.frombuffer(encode(bgr, ".jpg"), np.uint8)
    return _new("sensor_msgs/CompressedImage", _header(at_ns, CAMERA_FRAME), "jpeg", data)


def camera_info(at_ns: int, camera: Camera) -> Any:
    k, r, p = camera.matrix.ravel(), np.eye(3).ravel(), (camera.matrix @ np.eye(3, 4)).ravel()
    whole = _new("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
    head = _header(at_ns, CAMERA_FRAME), *camera.size_wh[::-1], "plumb_bob"
    return _new("sensor_msgs/CameraInfo", *head, camera.distortion, k, r, p, 0, 0, whole)


def tf(at_ns: int, parent: str, child: str, pose: Matrix) -> Any:
    translation = _new("geometry_msgs/Vector3", *pose[:3, 3])
    transform = _new("geometry_msgs/Transform", translation, _rotation(pose))
    stamped = _new("geometry_msgs/TransformStamped", _header(at_ns, parent), child, transform)
    return _new("tf2_msgs/TFMessage", [stamped])


def odometry(at_ns: int, pose: Matrix) -> Any:
    place = _new("geometry_msgs/Pose", _new("geometry_msgs/Point", *pose[:3, 3]), _rotation(pose))
    zero, unknown = _new("geometry_msgs/Vector3", 0.0, 0.0, 0.0), np.zeros(36)
    return _new(
        "nav_msgs/Odometry",
        _header(at_ns, "odom"),
        "base_link",
        _new("geometry_msgs/PoseWithCovariance", place, unknown),
        _new("geometry_msgs/TwistWithCovariance", _new("geometry_msgs/Twist", zero, zero), unknown),
    )


def fix(at_ns: int, longitude: float, latitude: float) -> Any:
    head = _header(at_ns, "base_link"), _new("sensor_msgs/NavSatStatus", 0, 1)
    return _new("sensor_msgs/NavSatFix", *head, latitude, longitude, 0.0, np.zeros(9), 0)
