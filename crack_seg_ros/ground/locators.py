"""A `Locator` for each of a robot's cameras. They share its poses and fixes."""

from collections.abc import Mapping
from typing import Any

from crack_seg_ros.ground.gnss import Gnss
from crack_seg_ros.ground.locator import Locator
from crack_seg_ros.ground.poses import Poses
from crack_seg_ros.ground.settings import GroundSettings


class Locators(dict[str, Locator]):
    """By image topic. `info_topics` has each camera's calibration topic, if there are several."""

    def __init__(
        self, settings: GroundSettings, first: str, info_topics: Mapping[str, str]
    ) -> None:
        self._settings, self._first, self._info_topics = settings, first, info_topics
        self._shared = Poses(settings), Gnss(settings.fix_topic)

    def __missing__(self, camera: str) -> Locator:
        return self.setdefault(camera, Locator(self._settings, camera, *self._shared))

    def receive(self, role: str, message: Any, topic: str, arrival_ns: int) -> None:
        """A calibration is for its own cameras. Any one locator takes what they all share."""
        own = [camera for camera, info in self._info_topics.items() if info == topic]
        for camera in own or [self._first]:
            self[camera].receive(role, message, topic, arrival_ns)
