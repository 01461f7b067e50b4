"""The segmenter on a robot's camera, with the recorder and rviz on request."""

from crack_seg_ros.ros.launching.descriptions import robot_description


def generate_launch_description():
    return robot_description()
