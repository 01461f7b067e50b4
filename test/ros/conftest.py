"""Real nodes, as processes, over real DDS."""

import itertools
import signal

import pytest

_namespaces = (f"/robot{number}" for number in itertools.count())


@pytest.fixture(scope="session")
def ros():
    pytest.importorskip("rclpy", reason="needs ROS 2")
    from crack_seg_ros.ros.harness import private_ros

    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # Under nohup, the nodes would inherit "ignore".
    with private_ros():
        yield


def _rig():
    from rig import Rig

    with Rig(next(_namespaces)) as rig:
        yield rig


@pytest.fixture
def rig(ros):
    """A probe in a namespace of its own, which can start nodes there."""
    yield from _rig()


@pytest.fixture(scope="module")
def running(ros):
    """The same with a segmenter, for tests that leave it as they found it."""
    for rig in _rig():
        rig.segmenter = rig.start("crack_segmenter")
        yield rig
