"""The four executables. Nothing heavy is imported until they can explain a failure."""

import importlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.resources import share_dir

PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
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


def use_large_shared_memory() -> None:
    """Give this process and its children our Fast DDS profile, unless the user has chosen one."""
    chosen = (*PROFILE_VARIABLES, "FASTDDS_BUILTIN_TRANSPORTS")
    by_file = any(Path(f"DEFAULT_{name}_PROFILES.xml").exists() for name in ("FASTRTPS", "FASTDDS"))
    # A container's /dev/shm is 64 MB by default, and a process that overfills it is killed.
    shared_memory = os.statvfs("/dev/shm") if os.path.isdir("/dev/shm") else None
    roomy = shared_memory and shared_memory.f_bavail * shared_memory.f_frsize > 256 * 2**20
    if roomy and not by_file and not any(map(os.environ.get, chosen)):
        os.environ.update(
            dict.fromkeys(PROFILE_VARIABLES, str(share_dir() / "config" / "fastdds.xml"))
        )


def _node(name: str, module: str) -> int:
    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())

    def main() -> int:
        use_large_shared_memory()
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
