"""The two launch files."""

from typing import Any

from crack_seg_ros.ros.launching.given import Given
from crack_seg_ros.ros.launching.rviz import rviz_node
from crack_seg_ros.ros.launching.scope import ending, scoped

ROBOT_ARGUMENTS = {
    "image_topic": "Raw or compressed images, camera/image_raw by default; several with commas.",
    "model": "A shipped model's name, or a path to weights.",
    "device": "auto (the default), cpu or cuda.",
    "namespace": "For the nodes and their topics.",
    "params_file": "A file like config/params.yaml. Arguments that are given override it.",
    "use_sim_time": "true to follow /clock.",
    "rviz": "true to open rviz.",
    "record": "true to record a dataset.",
    "dataset_dir": "The dataset's folder; crack_dataset by default.",
    "survey_dir": "A folder to write a survey in.",
    "odom_topic": "Odometry to take poses from; by default TF, or a topic that is found.",
    "fix_topic": "GNSS fixes; by default the topic that moves with the robot.",
}
REPLAY_ARGUMENTS = ROBOT_ARGUMENTS | {
    "source": "A bag, video, image or folder of images; the simulated road by default.",
    "image_topic": "The camera to play, if a bag has several.",
    "rate": "Speed of play; 1 by default.",
    "loop": "true to start again at the end.",
    "use_sim_time": "true to publish /clock and follow it; the default for a loop in rviz.",
}
POSE_TOPICS = ("odom_topic", "fix_topic")
SHARED_PARAMETERS = ("image_topic", "world_frame", "base_frame", *POSE_TOPICS)
"""The recorder takes these from the segmenter, wherever they were set."""


def robot_description() -> Any:
    return scoped(ROBOT_ARGUMENTS, _robot_actions)


def replay_description() -> Any:
    return scoped(REPLAY_ARGUMENTS, _replay_actions)


def _robot_actions(given: Given) -> list[Any]:
    segmenter, *others = _nodes(given, given.texts("image_topic", *POSE_TOPICS))
    return [ending(others, after=segmenter), segmenter, *others]


def _replay_actions(given: Given) -> list[Any]:
    parameters = given.texts("source", "rate") | given.flags("loop")
    if parameters.get("loop") and given.flags("rviz").get("rviz"):
        given.assume("use_sim_time", "true")  # Or rviz would refuse every later pass's TF as old.
    if given.flags("use_sim_time").get("use_sim_time"):
        parameters |= {"clock": True, "use_sim_time": False}
    # The player renames the bag's camera, so `image_topic` says which to play.
    if topic := given.texts("image_topic").get("image_topic"):
        parameters["bag_topic"] = topic
    player = given.node("crack_player", parameters)
    # Its odometry and fixes come out inside the namespace.
    named = given.from_file("crack_segmenter") | given.texts(*POSE_TOPICS)
    inputs = {name: str(named[name]).lstrip("/") for name in POSE_TOPICS if name in named}
    segmenter, *others = _nodes(given, inputs | {"image_topic": "camera/image_raw"})
    return [
        ending([player, *others], after=segmenter),
        ending([segmenter, *others], after=player, only_on_failure=True),
        *(player, segmenter, *others),
    ]


def _nodes(given: Given, inputs: dict[str, Any]) -> list[Any]:
    """Return the segmenter on these topics, then the recorder and rviz if they are asked for."""
    parameters = given.from_file("crack_segmenter") | given.flags("use_sim_time") | inputs
    parameters |= given.texts("model", "device", "survey_dir")
    nodes = [given.node("crack_segmenter", parameters)]
    if given.flags("record").get("record"):
        shared = {name: parameters[name] for name in SHARED_PARAMETERS if name in parameters}
        nodes.append(given.node("crack_recorder", shared | given.texts("dataset_dir")))
    if given.flags("rviz").get("rviz"):
        nodes.append(rviz_node(given, parameters))
    return nodes
