"""`make demo`: the player and the segmenter as two processes, on the simulated road."""

import json
import statistics
import sys
import time
from pathlib import Path
from typing import Any

import cv2
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

from crack_seg_ros.cli.entry_points import explained
from crack_seg_ros.pictures.encodings import decode_message, stamp_ns
from crack_seg_ros.pictures.images import write_image
from crack_seg_ros.ros.harness import NodeProcess, Probe, private_ros, wait_until
from crack_seg_ros.sources.simulation.drive import HEIGHT_M, SIZE_WH
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.survey.writer import next_free

FOLDER = Path("demo_output")
ROAD_M = 5
METRIC_SIZE = "{type}, {length_m:.2f} m long, {mean_width_mm} mm wide, at x = {x_m:.2f} m"


def _print_event(message: Any) -> None:
    event = json.loads(message.data)
    size = f"{event['length_px']:.0f} px long"
    if event["located"]:
        size = METRIC_SIZE.format(**event)
    print(f"  crack {event['crack_id']} {event['event']}: {size}", flush=True)


def _save_pictures(overlays: list[Any]) -> None:
    clip = cv2.VideoWriter(
        str(FOLDER / "overlay.mp4"), cv2.VideoWriter.fourcc(*"mp4v"), 30, SIZE_WH
    )
    for message in overlays:
        clip.write(decode_message(message))
    clip.release()

    def tinted_pixels(message: Any) -> int:
        image = decode_message(message)
        return int((cv2.subtract(image[..., 2], image[..., 1]) > 80).sum())

    write_image(FOLDER / "overlay.png", decode_message(max(overlays, key=tinted_pixels)))


def main() -> int:
    FOLDER.mkdir(exist_ok=True)
    survey = next_free(FOLDER / "survey")
    arrivals_ns: list[tuple[int, int]] = []
    print(f"Driving {ROAD_M} m over the simulated road...", flush=True)
    # The mount stands in for TF, which the ROS 2 wheels lack.
    with (
        private_ros(),
        Probe() as probe,
        NodeProcess("crack_segmenter", camera_height_m=HEIGHT_M, survey_dir=survey) as segmenter,
    ):
        overlays = probe.collect(CompressedImage, "crack/overlay/compressed")
        probe.node.create_subscription(String, "crack/events", _print_event, 100)
        probe.node.create_subscription(
            Image,
            "crack/mask",
            lambda mask: arrivals_ns.append((time.time_ns(), stamp_ns(mask))),
            10,
        )
        wait_until(
            lambda: probe.node.count_publishers(probe.node.resolve_topic_name("crack/mask")),
            "the segmenter",
        )
        with NodeProcess("crack_player", road_length_m=ROAD_M) as player:
            player.process.wait()
        segmenter.stop()
        if len(overlays) < 2 or len(arrivals_ns) < 2:
            raise CrackSegError("no masks arrived")
    rate_hz = 1e9 * (len(arrivals_ns) - 1) / (arrivals_ns[-1][0] - arrivals_ns[0][0])
    delay_ms = statistics.median(arrived - stamped for arrived, stamped in arrivals_ns) / 1e6
    _save_pictures(overlays)
    print(f"{len(arrivals_ns)} masks at {rate_hz:.1f} Hz; median delay {delay_ms:.1f} ms")
    print(f"Picture: {FOLDER / 'overlay.png'}\nClip:    {FOLDER / 'overlay.mp4'}")
    print(f"Report:  {(survey / 'report.html').absolute().as_uri()}")
    return 0


if __name__ == "__main__":
    sys.exit(explained("demo", main))
