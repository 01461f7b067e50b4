"""Launch arguments and the parameter file. An argument that is left empty sets nothing."""

import datetime
import fnmatch
import os
import posixpath
from pathlib import Path
from typing import Any

import yaml
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from crack_seg_ros.support.errors import CrackSegError

CLOSING_S = 60  # launch would kill a node after 10 s, while it draws a long survey's report.


class Given:
    """What the user gave."""

    def __init__(self, values: dict[str, str], pushed_namespace: str | None) -> None:
        self._values = {name: value for name, value in values.items() if value}
        own = self._values.get("namespace", "")
        self.namespace = "/" + posixpath.join(pushed_namespace or "", own).strip("/")

    def assume(self, name: str, text: str) -> None:
        """Set an argument, unless it was given."""
        self._values.setdefault(name, text)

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
        names = f"/{node}", posixpath.join(self.namespace, node)
        parameters: dict[str, Any] = {}
        try:
            tree = yaml.safe_load(Path(os.path.expanduser(path)).read_bytes())
            sections = dict(_sections(tree or {}, ""))
            for pattern in sorted(sections, key=lambda pattern: ("*" not in pattern, len(pattern))):
                if any(fnmatch.fnmatchcase(name, pattern.replace("/**/", "*/")) for name in names):
                    parameters |= sections[pattern] or {}
        except (OSError, yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
            raise CrackSegError(f"params_file {path} is no ROS parameter file: {error}") from None
        # To ROS, 2027-01-02 is no date but text.
        return {
            name: str(value) if isinstance(value, datetime.date) else value
            for name, value in parameters.items()
            if value is not None
        }

    def node(self, executable: str, parameters: dict[str, Any]) -> Any:
        """Return one of our nodes; `parameters` override the file's."""
        merged = self.from_file(executable) | self.flags("use_sim_time") | parameters
        # launch would read text as YAML again, and turn a folder called 20270102 into a number.
        typed = {
            k: ParameterValue(v, value_type=str) if isinstance(v, str) else v
            for k, v in merged.items()
        }
        return Node(
            package="crack_seg_ros",
            executable=executable,
            name=executable,
            namespace=self.namespace,
            parameters=[typed] if typed else [],
            output="screen",
            sigterm_timeout=str(CLOSING_S),
        )


def _sections(tree: Any, prefix: str) -> list[tuple[str, Any]]:
    if "ros__parameters" in tree:
        return [(prefix, tree["ros__parameters"])]
    return [
        s for key, branch in tree.items() for s in _sections(branch, f"{prefix}/{key.strip('/')}")
    ]
