"""The robot's nodes, fed by a bag, a video, a folder or the simulated road."""

from crack_seg_ros.ros.launching.descriptions import replay_description


def generate_launch_description():
    return replay_description()
