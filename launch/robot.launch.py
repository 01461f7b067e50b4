"""The segmenter on a robot's camera, with the recorder and rviz on request."""

from launch import LaunchDescription
from launch.actions import OpaqueFunction

from crack_seg_ros.ros.launching import ROBOT_ARGUMENTS, declared, robot_actions


def generate_launch_description():
    return LaunchDescription([*declared(ROBOT_ARGUMENTS), OpaqueFunction(function=robot_actions)])
