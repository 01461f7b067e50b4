"""Keeping to ourselves inside a robot's bringup: our own arguments, and our own processes."""

import traceback
from collections.abc import Callable
from typing import Any

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnProcessExit
from launch.events.process import ShutdownProcess
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions

from crack_seg_ros.ros.launching.given import Given
from crack_seg_ros.support.failures import explain


def scoped(arguments: dict[str, str], actions: Callable[[Given], list[Any]]) -> Any:
    """Return a launch description that neither reads nor sets the arguments of its parent."""

    def start(context: Any) -> list[Any]:
        includes, values = _enclosing_includes(), context.launch_configurations
        names = _argument_names(includes[0], context) if includes else arguments
        try:
            return actions(
                Given({name: values[name] for name in names}, values.get("ros_namespace"))
            )
        except Exception as error:
            if len(includes) <= 1:  # `ros2 launch` itself includes the file that it is given.
                raise
            get_logger("crack_seg_ros").error(f"not started: {explain(error)}")
            return []

    declared = [
        DeclareLaunchArgument(name, default_value="", description=text)
        for name, text in arguments.items()
    ]
    return LaunchDescription([GroupAction([*declared, OpaqueFunction(function=start)])])


def _enclosing_includes() -> list[Any]:
    """Return those that are being executed, the innermost first.

    launch keeps all files' arguments in one table, where a parent's `model` (its URDF) looks like
    ours. Only the include knows what it passed, and only the call stack leads to it.
    """
    entities = (frame.f_locals.get("entity") for frame, _ in traceback.walk_stack(None))
    return [entity for entity in entities if isinstance(entity, IncludeLaunchDescription)]


def _argument_names(include: Any, context: Any) -> list[str]:
    return [
        perform_substitutions(context, normalize_to_list_of_substitutions(name))
        for name, _ in include.launch_arguments
    ]


def ending(others: list[Any], *, after: Any, only_on_failure: bool = False) -> Any:
    """Return an action by which one process's exit stops others, and nothing else."""

    def on_exit(event: Any, _context: Any) -> Any:
        if only_on_failure and not event.returncode:
            return None
        return EmitEvent(event=ShutdownProcess(process_matcher=lambda action: action in others))

    return RegisterEventHandler(OnProcessExit(target_action=after, on_exit=on_exit))
