"""The robot's nodes, fed by a bag, a video, a folder or the simulated road."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction

from crack_seg_ros.ros.launching import ROBOT_ARGUMENTS, declared, replay_actions

ARGUMENTS = ROBOT_ARGUMENTS | {
    "source": "A bag, video, image or folder of images; the simulated road by default.",
    "image_topic": "The camera to play, if a bag has several.",
    "rate": "Speed of play; 1 by default.",
    "loop": "true to start again at the end.",
    "use_sim_time": "true to publish /clock and follow it.",
}


def generate_launch_description():
    return LaunchDescription([*declared(ARGUMENTS), OpaqueFunction(function=replay_actions)])
