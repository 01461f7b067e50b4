"""Which of a bag's topics matter, going by their names and types."""

import posixpath
import re
from collections.abc import Mapping, Sequence

from crack_seg_ros.ground.calibration import camera_info_topic
from crack_seg_ros.sources.feed import COMPRESSED_TYPE, USUAL_TYPES, Role

Types = Mapping[str, str]
"""The message type of each topic."""

USUAL_ENDINGS = {
    Role.TF: "/tf",
    Role.TF_STATIC: "/tf_static",
    Role.ODOMETRY: "/odom",
    Role.FIX: "/fix",
}


def of_images(types: Types) -> list[str]:
    return sorted(
        t for t, kind in types.items() if kind in (USUAL_TYPES[Role.IMAGE], COMPRESSED_TYPE)
    )


def cameras(image_topics: Sequence[str]) -> list[str]:
    """Leave out depth, our own output, and the compressed copy of a raw topic."""
    return [
        topic
        for topic in image_topics
        if not _is_named_depth(topic)
        and "/crack/" not in topic
        and (not topic.endswith("/compressed") or posixpath.dirname(topic) not in image_topics)
    ]


def _is_named_depth(topic: str) -> bool:
    """`/camera/depth/image` is; `/depthai/image` and `/depth_camera/image` are not."""
    own_names = topic.lower().removesuffix("/compressed").split("/")[-2:]
    words = [set(re.findall("[a-z]+", name)) for name in own_names]
    return any("depth" in each and not each & {"camera", "cam"} for each in words)


def camera_infos(types: Types, image_topics: Sequence[str]) -> dict[str, str]:
    """Return the calibration's topic for each camera that has one."""
    infos = {t.lstrip("/"): t for t, kind in types.items() if kind == USUAL_TYPES[Role.CAMERA_INFO]}
    beside = {camera: camera_info_topic(camera).lstrip("/") for camera in image_topics}
    return {camera: infos[name] for camera, name in beside.items() if name in infos}


def of_poses(types: Types, camera: str) -> dict[str, Role]:
    """Return the camera's own TF topics, and all of odometry and fixes, the likeliest first."""
    roles: dict[str, Role] = {}
    for role, ending in USUAL_ENDINGS.items():
        topics = [topic for topic, kind in types.items() if kind == USUAL_TYPES[role]]
        usual = {topic for topic in topics if f"/{topic}".endswith(ending)}
        topics.sort(key=lambda t: (t not in usual, -_shared_length(t, camera), len(t), t))
        if role in (Role.TF, Role.TF_STATIC):
            topics = topics[:1] if usual else []
        roles |= dict.fromkeys(topics, role)
    return roles


def _shared_length(topic: str, camera: str) -> int:
    """Of several robots' topics, the camera's own shares most of its namespace."""
    return len(posixpath.commonpath([f"/{topic}", f"/{camera}"]))
