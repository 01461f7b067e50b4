"""The player's parameters, and the source that they name."""

import os
from dataclasses import dataclass
from pathlib import Path

from crack_seg_ros.sources import open_feed
from crack_seg_ros.sources.feed import Feed
from crack_seg_ros.sources.photographs import Photographs
from crack_seg_ros.sources.simulation.drive import DriveSettings, SimulatedDrive
from crack_seg_ros.support.settings import setting


@dataclass(frozen=True)
class PlayerSettings(DriveSettings):
    source: str = setting(
        "", "A bag, video, image or folder of images; empty is the simulated road."
    )
    bag_topic: str = setting("", "The image topic to play, if a bag has several cameras.")
    rate: float = setting(1.0, "Speed of play; 2 is twice as fast.", (0.001, 1000))
    loop: bool = setting(False, "Start again at the end.")
    clock: bool = setting(False, "Publish /clock, for nodes with use_sim_time.")
    photo_hold_s: float = setting(
        0.3,
        "How long each photograph is shown, so that its cracks are confirmed; 0 is one frame.",
        (0, 3600),
    )
    wait_for_subscriber: bool = setting(True, "Start only when a node listens to the images.")

    def open(self) -> Feed:
        if not self.source:
            return SimulatedDrive(self)
        feed = open_feed(Path(os.path.expanduser(self.source)), self.bag_topic)
        if isinstance(feed, Photographs):
            feed.period_s = 1 / self.frame_rate_hz
            feed.repeats = max(1, round(self.photo_hold_s * self.frame_rate_hz))
        return feed
