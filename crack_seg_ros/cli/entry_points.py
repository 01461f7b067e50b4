"""The four executables. Nothing heavy is imported until they can explain a failure."""

import importlib
import signal
import sys
import threading
from collections.abc import Callable

from crack_seg_ros.ros import fast_dds
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.process import reuse_large_buffers, use_no_thread_pools
from crack_seg_ros.support.resources import share_dir

ROS_MODULES = ("rclpy", "rcl_interfaces")


def explained(name: str, main: Callable[[], int]) -> int:
    """Run `main`, turning the failures that a user can fix into one line and exit status 1."""
    try:
        return main()
    except ModuleNotFoundError as error:
        missing = (error.name or "").partition(".")[0]
        if missing in ROS_MODULES or missing.endswith(("_msgs", "_srvs")):
            fix = "source your ROS 2 setup.bash, or run `make setup` in a clone"
        else:
            requirements = (
                "torch onnx"
                if missing in ("torch", "onnx")
                else f"-r {share_dir() / 'requirements.txt'}"
            )
            install = f"{sys.executable} -m pip install {requirements}"
            fix = f"activate the environment that has it, or run: {install}"
        problem = f"{sys.executable} has no module {missing!r}; {fix}"
    except (CrackSegError, OSError) as error:
        problem = str(error)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    print(f"{name}: error: {problem}", file=sys.stderr)
    return 1


def _node(name: str, module: str) -> int:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As it is under nohup.
        signal.signal(signal.SIGHUP, lambda *_: stop.set())

    def main() -> int:
        use_no_thread_pools()
        reuse_large_buffers()
        fast_dds.remove_stale_segments()
        fast_dds.use_our_profile()
        importlib.import_module(f"crack_seg_ros.ros.{module}.node").main(stop)
        return 0

    return explained(name, main)


def crack_segmenter() -> int:
    return _node("crack_segmenter", "segmenter")


def crack_recorder() -> int:
    return _node("crack_recorder", "recorder")


def crack_player() -> int:
    return _node("crack_player", "player")


def crack_seg() -> int:
    return explained("crack-seg", lambda: importlib.import_module("crack_seg_ros.cli").main())
