"""What the launch files share. It imports nothing heavy: cv2 here would break rviz's Qt.

An argument that is left empty sets nothing, so the parameter file or the node's default applies.
"""

import fnmatch
from pathlib import Path
from typing import Any

import yaml
from launch.actions import DeclareLaunchArgument, Shutdown
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.resources import share_dir

PACKAGE = "crack_seg_ros"
ROBOT_ARGUMENTS = {
    "image_topic": "The camera's raw or compressed images; camera/image_raw by default.",
    "model": "crack_swift (the default), rha_net_lite, rha_net, dual_encoder, or a path.",
    "device": "auto (the default), cpu or cuda.",
    "namespace": "For the nodes and their topics.",
    "params_file": "A file like config/params.yaml. Arguments that are given override it.",
    "use_sim_time": "true to follow /clock.",
    "rviz": "true to open rviz.",
    "record": "true to record a dataset.",
    "dataset_dir": "The dataset's folder; crack_dataset by default.",
    "survey_dir": "A folder to write a survey in.",
}
RVIZ_TOPICS = ("crack/overlay", "crack/mask", "crack/markers", "odom")


def declared(arguments: dict[str, str]) -> list[Any]:
    return [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in arguments.items()
    ]


class Given:
    """The launch arguments that the user gave."""

    def __init__(self, context: Any) -> None:
        self._values = {
            name: value for name, value in context.launch_configurations.items() if value
        }
        self.namespace: str = self._values.get("namespace", "").strip("/")

    def texts(self, *names: str) -> dict[str, Any]:
        return {name: self._values[name] for name in names if name in self._values}

    def flags(self, *names: str) -> dict[str, Any]:
        words = {"true": True, "1": True, "false": False, "0": False}
        for name, text in self.texts(*names).items():
            if text.lower() not in words:
                raise CrackSegError(f"{name} must be true or false, not {text!r}")
        return {name: words[text.lower()] for name, text in self.texts(*names).items()}

    def from_file(self, node: str) -> dict[str, Any]:
        """Return a node's section of `params_file`, even if the file omits the namespace."""
        path = self._values.get("params_file")
        if not path:
            return {}
        try:
            sections = dict(
                _sections(yaml.safe_load(Path(path).expanduser().read_bytes()) or {}, "")
            )
        except (OSError, yaml.YAMLError, AttributeError) as error:
            raise CrackSegError(f"params_file {path} is no ROS parameter file: {error}") from None
        names = f"/{node}", f"/{self.namespace}/{node}"
        parameters: dict[str, Any] = {}
        for pattern in sorted(sections, key=lambda pattern: ("*" not in pattern, len(pattern))):
            if any(fnmatch.fnmatchcase(name, pattern.replace("/**/", "*/")) for name in names):
                parameters |= sections[pattern] or {}
        return parameters

    def node(self, executable: str, parameters: dict[str, Any], **options: Any) -> Any:
        merged = self.from_file(executable) | self.flags("use_sim_time") | parameters
        # launch would read text as YAML again, and turn a folder called 20270102 into a number.
        typed = {
            k: ParameterValue(v, value_type=str) if isinstance(v, str) else v
            for k, v in merged.items()
        }
        return Node(
            package=PACKAGE,
            executable=executable,
            name=executable,
            namespace=f"/{self.namespace}" if self.namespace else None,
            parameters=[typed] if typed else [],
            output="screen",
            **options,
        )


def _sections(tree: Any, prefix: str) -> list[tuple[str, Any]]:
    if "ros__parameters" in tree:
        return [(prefix, tree["ros__parameters"])]
    return [
        s for key, branch in tree.items() for s in _sections(branch, f"{prefix}/{key.strip('/')}")
    ]


def robot_actions(context: Any) -> list[Any]:
    given = Given(context)
    segmenter = given.texts("image_topic", "model", "device", "survey_dir")
    actions = [given.node("crack_segmenter", segmenter, on_exit=Shutdown())]
    if given.flags("record").get("record"):
        # The recorder watches the segmenter's camera, wherever that was named.
        shared = given.from_file("crack_segmenter") | segmenter
        same = {k: shared[k] for k in ("image_topic", "world_frame", "base_frame") if k in shared}
        actions.append(given.node("crack_recorder", same | given.texts("dataset_dir")))
    if given.flags("rviz").get("rviz"):
        prefix = f"/{given.namespace}" if given.namespace else ""
        rviz = Node(
            package="rviz2",
            executable="rviz2",
            arguments=["-d", str(share_dir() / "config" / "crack_seg.rviz")],
            remappings=[(f"/{topic}", f"{prefix}/{topic}") for topic in RVIZ_TOPICS],
            parameters=[{"use_sim_time": False} | given.flags("use_sim_time")],
        )
        actions.append(rviz)
    return actions


def replay_actions(context: Any) -> list[Any]:
    given = Given(context)
    player = given.texts("source", "rate") | given.flags("loop")
    if given.flags("use_sim_time").get("use_sim_time"):
        player |= {"clock": True, "use_sim_time": False}
    # The player renames the bag's camera, so `image_topic` says which to play.
    if topic := given.texts("image_topic").get("image_topic"):
        player["bag_topic"] = topic
    context.launch_configurations["image_topic"] = "camera/image_raw"
    return [given.node("crack_player", player), *robot_actions(context)]
