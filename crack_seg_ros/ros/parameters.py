"""A `Settings` dataclass as ROS parameters."""

import dataclasses
import logging
from collections.abc import Callable
from typing import Any

from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.exceptions import InvalidParameterValueException

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.failures import explain
from crack_seg_ros.support.settings import AnySettings, Spec

logger = logging.getLogger(__name__)


def declare(node: Any, kind: type[AnySettings], *, read_only: bool = True) -> AnySettings:
    """Declare each setting, and return and log the values in effect."""
    values = {}
    for name, spec in kind.specs().items():
        try:
            parameter = node.declare_parameter(name, spec.default, _descriptor(spec, read_only))
        except InvalidParameterValueException:
            raise CrackSegError(f"{name} must be from {spec.allowed}") from None
        values[name] = parameter.value
    settings = kind(**values)
    logger.info("parameters: %s", ", ".join(f"{k}={v!r}" for k, v in vars(settings).items()))
    return settings


def _descriptor(spec: Spec, read_only: bool) -> Any:
    # Typed dynamically, since `Spec` takes 5 for 5.0 and 20270102 for a name, and ROS does not.
    descriptor = ParameterDescriptor(
        description=spec.description, dynamic_typing=True, read_only=read_only
    )
    if spec.choices:
        descriptor.additional_constraints = f"one of {spec.allowed}"
    elif spec.limits:
        low, high = map(type(spec.default), spec.limits)
        if isinstance(spec.default, int):
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=low, to_value=high)]
    return descriptor


def on_change(
    node: Any, current: Callable[[], AnySettings], apply: Callable[[AnySettings, set[str]], None]
) -> None:
    """Call `apply` with new settings and the names set. If anything fails, the old ones stay."""

    def callback(parameters: list[Any]) -> Any:
        settings = current()
        changes = {p.name: p.value for p in parameters if p.name in settings.specs()}
        try:
            if changes:
                apply(dataclasses.replace(settings, **changes), set(changes))
                logger.info("changed: %s", changes)
        except Exception as error:
            logger.error("refused %s: %s", changes, explain(error))
            return SetParametersResult(successful=False, reason=explain(error))
        return SetParametersResult(successful=True)

    node.add_on_set_parameters_callback(callback)
