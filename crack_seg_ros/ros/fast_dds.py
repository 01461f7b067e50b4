"""Fast DDS's transports: our profile for them, and its files in /dev/shm. This needs no ROS."""

import fcntl
import os
import re
import shutil
import time
from contextlib import suppress
from pathlib import Path

from crack_seg_ros.support.resources import share_dir

FOLDER = Path("/dev/shm")
SEGMENT_LOCK = re.compile(r"fast(rtps|dds)_[0-9a-f]{16}_el")
PROFILE_VARIABLES = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE")
MIN_FREE_BYTES = 256 * 2**20


def use_our_profile() -> None:
    """Give this process and its children our Fast DDS profile, unless the user has chosen one."""
    for_drivers, for_nodes = (share_dir() / "config" / f"fastdds{n}.xml" for n in ("", "_nodes"))
    files = [Path(os.environ[name]) for name in PROFILE_VARIABLES if os.environ.get(name)]
    is_chosen = (
        any(file.resolve() != for_drivers.resolve() for file in files)
        or any(Path(f"DEFAULT_{name}_PROFILES.xml").exists() for name in ("FASTRTPS", "FASTDDS"))
        or os.environ.get("FASTDDS_BUILTIN_TRANSPORTS")
    )
    # A container's /dev/shm is 64 MB by default, and a process that overfills it is killed.
    if not is_chosen and FOLDER.is_dir() and shutil.disk_usage(FOLDER).free > MIN_FREE_BYTES:
        profile = for_drivers if os.environ.get("ROS_LOCALHOST_ONLY") == "1" else for_nodes
        os.environ.update(dict.fromkeys(PROFILE_VARIABLES, str(profile)))


def remove_stale_segments() -> None:
    """Free what killed processes have left. A living one holds the lock beside its segment."""
    for lock in FOLDER.glob("*_el"):
        if SEGMENT_LOCK.fullmatch(lock.name):
            with suppress(OSError), lock.open("rb") as file:
                # One that is just being made is not locked yet.
                if abs(time.time() - lock.stat().st_mtime) > 1:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    lock.with_name(lock.name.removesuffix("_el")).unlink(missing_ok=True)
                    lock.unlink()


def segment_was_deleted() -> bool:
    """Whether this process's own segment has been deleted, so that no newcomer can reach it."""
    held = [Path(os.path.realpath(link)) for link in Path("/proc/self/fd").iterdir()]
    return any(SEGMENT_LOCK.match(path.name) and path.name.endswith("(deleted)") for path in held)
