"""rviz, with the shipped view fitted to the segmenter's frames and topics."""

import tempfile
from typing import Any

import yaml
from ament_index_python import get_packages_with_prefixes
from launch.logging import launch_config
from launch_ros.actions import Node

from crack_seg_ros.ros.launching.given import Given
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.resources import share_dir


def rviz_node(given: Given, segmenter: dict[str, Any]) -> Any:
    """Return rviz for a segmenter with these parameters."""
    if "rviz2" not in get_packages_with_prefixes():
        raise CrackSegError("rviz:=true needs the package rviz2")
    config = yaml.safe_load((share_dir() / "config" / "crack_seg.rviz").read_bytes())
    manager = config["Visualization Manager"]
    topics = {each["Name"]: each.get("Topic") for each in manager["Displays"]}
    for section, key, parameter in (
        (manager["Global Options"], "Fixed Frame", "world_frame"),
        (manager["Views"]["Current"], "Target Frame", "base_frame"),
        (topics["Route"], "Value", "odom_topic"),
    ):
        section[key] = str(segmenter.get(parameter) or section[key])
    topics["Overlay"]["Value"] = "crack/overlay"  # On one host, JPEG would only cost time.
    with tempfile.NamedTemporaryFile(
        "w", prefix="crack_seg_", suffix=".rviz", dir=launch_config.log_dir, delete=False
    ) as file:
        yaml.safe_dump(config, file, sort_keys=False)
    clock = {name: segmenter[name] for name in segmenter.keys() & {"use_sim_time"}}
    return Node(
        package="rviz2",
        executable="rviz2",
        namespace=given.namespace,
        arguments=["-d", file.name],
        parameters=[clock] if clock else [],
    )
