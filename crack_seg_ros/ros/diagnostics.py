"""A node's report on itself, once a second."""

from collections.abc import Callable
from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.node import Node

from crack_seg_ros.ros import clock
from crack_seg_ros.support.failures import Failures


@dataclass
class Health:
    """The summary is the first error that is not empty, else the first warning, else `state`."""

    state: str = ""
    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    values: dict[str, object] = field(default_factory=dict)

    def verdict(self) -> tuple[bytes, str]:
        findings = [(DiagnosticStatus.ERROR, text) for text in self.errors if text]
        findings += [(DiagnosticStatus.WARN, text) for text in self.warnings if text]
        return findings[0] if findings else (DiagnosticStatus.OK, self.state)


def publish_diagnostics(node: Node, examine: Callable[[], Health], failures: Failures) -> None:
    """Start reporting what `examine` finds, and the recent `failures` of the node's callbacks."""
    publisher = node.create_publisher(DiagnosticArray, "/diagnostics", 10)
    name = node.get_fully_qualified_name()

    def report() -> None:
        try:
            health = examine()
        except Exception as error:
            failures.add(error)
            health = Health()
        health.errors.append(failures.recent)
        level, summary = health.verdict()
        status = DiagnosticStatus(level=level, name=name, message=summary, hardware_id=name)
        status.values = [KeyValue(key=k, value=str(v)) for k, v in health.values.items()]
        message = DiagnosticArray(status=[status])
        message.header.stamp = clock.now(node).to_msg()
        publisher.publish(message)

    clock.wall_timer(node, 1.0, report)
