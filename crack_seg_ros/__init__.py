"""Pavement crack segmentation for ROS 2 robots."""

__version__ = "0.2.0"
