"""Dividing a recorded dataset so that neighbouring frames never straddle two splits."""

import random
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from crack_seg_ros.dataset.manifest import UNUSED, Entry, rewrite_manifest
from crack_seg_ros.dataset.store import locked
from crack_seg_ros.ground.earth import metres_per_degree
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import Points
from crack_seg_ros.support.settings import Settings, setting


@dataclass(frozen=True)
class SplitSettings(Settings):
    by: str = setting("run", "What stays together.", choices=("run", "place"))
    val_share: float = setting(0.15, "Share of the samples to validate on.", (0, 0.5))
    test_share: float = setting(0.15, "Share of the samples to test on.", (0, 0.5))
    place_m: float = setting(25.0, "By place: the side of one place.", (0.1, 1e6))
    gap_m: float = setting(
        2.0, "By place: samples this near another split are left unused.", (0, 1e3)
    )
    seed: int = setting(0, "Which of the possible splits.", (0, 2**31))


def split_dataset(root: Path, settings: SplitSettings) -> Counter[str]:
    """Write each sample's split into the manifest, and return the counts."""
    with locked(root) as entries:
        if settings.by == "run":
            splits = _dealt([entry.run for entry in entries], settings)
        else:
            places_m = _places_m(entries)
            splits = _dealt((np.floor(places_m / settings.place_m) @ (1, 1j)).tolist(), settings)
            splits = _with_gaps(splits, places_m, settings.gap_m)
        splits = _without_twins(splits, entries)
        rewrite_manifest(root, [replace(e, split=s) for e, s in zip(entries, splits, strict=True)])
    return Counter(splits)


def _places_m(entries: list[Entry]) -> Points:
    """GNSS is comparable between runs, so it comes before odometry."""
    fixes = [(e.fix["longitude"], e.fix["latitude"]) for e in entries if e.fix]
    if fixes and len(fixes) == len(entries):
        return np.asarray((np.array(fixes) - fixes[0]) * metres_per_degree(fixes[0][1]))
    poses = [entry.pose["position_m"][:2] for entry in entries if entry.pose]
    if len(poses) < len(entries) or not poses:
        raise CrackSegError(f"{len(entries) - len(poses)} samples have no pose; split --by run")
    return np.asarray(np.array(poses) - np.min(poses, axis=0))


def _dealt(groups: list[Hashable], settings: SplitSettings) -> list[str]:
    """Give each group, largest first, to the split that is furthest short of its share."""
    shares = {"val": settings.val_share, "test": settings.test_share}
    shares = {"train": 1 - sum(shares.values())} | {k: v for k, v in shares.items() if v}
    sizes = list(Counter(groups).items())
    if len(sizes) < len(shares):
        other = "split --by place" if settings.by == "run" else "lower --place-m"
        raise CrackSegError(
            f"{len(shares)} splits need as many {settings.by}s, but there are {len(sizes)}; "
            f"record more, {other}, or set --test-share 0"
        )
    random.Random(settings.seed).shuffle(sizes)
    counts, split_of = dict.fromkeys(shares, 0), {}
    for group, size in sorted(sizes, key=lambda pair: -pair[1]):
        split_of[group] = min(shares, key=lambda split: counts[split] / max(shares[split], 1e-9))
        counts[split_of[group]] += size
    return [split_of[group] for group in groups]


def _with_gaps(splits: list[str], places_m: Points, gap_m: float) -> list[str]:
    """Training gives way to both others, and validation to test."""
    result = np.array(splits, object)
    for kept, yielding in (("test", ["val", "train"]), ("val", ["train"])):
        if (result == kept).any():
            distances_m, _ = cKDTree(places_m[result == kept]).query(places_m)
            result[np.isin(result, yielding) & (distances_m < gap_m)] = UNUSED
    return list(result.tolist())


def _without_twins(splits: list[str], entries: list[Entry]) -> list[str]:
    """A bag played twice gives two runs of the same pictures; the first split keeps each one."""
    owners: dict[str, str] = {}
    return [
        split
        if split != UNUSED and owners.setdefault(entry.image_sha256, split) == split
        else UNUSED
        for entry, split in zip(entries, splits, strict=True)
    ]
