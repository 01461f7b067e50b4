"""Which files are bags, and which of them are parts of one."""

import re
from collections import defaultdict
from pathlib import Path

from crack_seg_ros.support.files import natural_order

# Other programs keep SQLite and zstd files too, so those count as bags only by name.
BAG_NAME = re.compile(r"[^.].*\.(mcap|db3|bag|bag\.active)(\.zstd?)?", re.IGNORECASE)
BAG_MAGIC = (b"\x89MCAP", b"#ROSBAG")
PART_NAME = re.compile(r"(.*)_(\d+)\..*")


def is_bag_file(path: Path) -> bool:
    if BAG_NAME.fullmatch(path.name):
        return True
    with path.open("rb") as file:
        return file.read(8).startswith(BAG_MAGIC)


def bags_in(folder: Path) -> list[list[Path]]:
    """Return a folder's bags, each as its parts in order, missing ones included."""
    files = [path for path in folder.iterdir() if BAG_NAME.fullmatch(path.name) and path.is_file()]
    listed = [folder / name for name in _listed_names(folder)]
    one_bag = set(map(_series, listed))
    # A recorder killed while it compressed a part leaves that part twice; the plain one is whole.
    by_name = {p.name.removesuffix(".zstd"): p for p in [*listed, *sorted(files, reverse=True)]}
    bags = defaultdict(list)
    for path in sorted(by_name.values(), key=natural_order):
        bags["" if _series(path) in one_bag else _series(path)].append(path)
    return [_with_gaps(parts) for parts in bags.values()]


def _series(path: Path) -> str:
    return match[1] if (match := PART_NAME.fullmatch(path.name)) else path.name


def _with_gaps(parts: list[Path]) -> list[Path]:
    """Add the first of each run of numbers that is left out."""
    numbers = {int(m[2]): path for path in parts if (m := PART_NAME.fullmatch(path.name))}
    missing = [
        path.with_name(f"{_series(path)}_{number + 1}{path.suffix}")
        for number, path in sorted(numbers.items())[:-1]
        if number + 1 not in numbers
    ]
    return sorted([*parts, *missing], key=natural_order)


def _listed_names(folder: Path) -> list[str]:
    """The parts describe themselves, so `metadata.yaml` only says which there should be."""
    if not (path := folder / "metadata.yaml").exists():
        return []
    import yaml  # Slow to import, and photographs need none.

    try:
        about = yaml.safe_load(path.read_bytes())
        return [Path(p).name for p in about["rosbag2_bagfile_information"]["relative_file_paths"]]
    except (OSError, yaml.YAMLError, LookupError, TypeError):
        return []
