"""Where the package's weights, recipes and configuration are, however it was installed."""

from pathlib import Path

from crack_seg_ros.support.errors import CrackSegError


def share_dir() -> Path:
    """Return the checkout's root, or the `share/crack_seg_ros` that pip or colcon filled."""
    package = Path(__file__).resolve().parents[1]
    for folder in (package.parent, *(up / "share" / package.name for up in package.parents)):
        if (folder / "package.xml").is_file():
            return folder
    raise CrackSegError(f"share/{package.name} is missing above {package}; install it again")
