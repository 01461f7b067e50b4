"""Dividing a recorded dataset so that neighbouring frames never straddle two splits."""

import random
from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree

from crack_seg_ros.dataset.manifest import UNUSED, ManifestEntry, rewrite_manifest
from crack_seg_ros.dataset.store import locked
from crack_seg_ros.ground.earth import metres_per_degree
from crack_seg_ros.support.errors import CrackSegError
from crack_seg_ros.support.geometry import Points
from crack_seg_ros.support.settings import Settings, setting

Kept = list[str | None]
"""The split that each sample is to keep, if any."""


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
    afresh: bool = setting(
        False, "Deal all samples again. A model trained before may then have seen the test split."
    )


def split_dataset(root: Path, settings: SplitSettings) -> tuple[Counter[str], int]:
    """Give a split to each sample without one. Return the splits' sizes, and how many had one."""
    with locked(root) as entries:
        kept = [None if settings.afresh else entry.split for entry in entries]
        if settings.by == "run":
            splits = _dealt([entry.run for entry in entries], kept, settings)
        else:
            places_m = _places_m(entries)
            squares = (np.floor(places_m / settings.place_m) @ (1, 1j)).tolist()
            splits = _with_gaps(_dealt(squares, kept, settings), kept, places_m, settings.gap_m)
        splits = _without_twins(splits, kept, entries)
        rewrite_manifest(root, [replace(e, split=s) for e, s in zip(entries, splits, strict=True)])
    return Counter(splits), len(kept) - kept.count(None)


def _places_m(entries: list[ManifestEntry]) -> Points:
    """GNSS is comparable between runs, so it comes before odometry."""
    fixes = [(e.fix["longitude"], e.fix["latitude"]) for e in entries if e.fix]
    if fixes and len(fixes) == len(entries):
        return np.asarray((np.array(fixes) - fixes[0]) * metres_per_degree(fixes[0][1]))
    poses = [entry.pose["position_m"][:2] for entry in entries if entry.pose]
    if len(poses) < len(entries) or not poses:
        raise CrackSegError(f"{len(entries) - len(poses)} samples have no pose; split --by run")
    return np.asarray(np.array(poses) - np.min(poses, axis=0))


def _dealt(groups: list[Hashable], kept: Kept, settings: SplitSettings) -> list[str]:
    """Give each new group, largest first, to the split that is furthest short of its share."""
    shares = {"val": settings.val_share, "test": settings.test_share}
    shares = {"train": 1 - sum(shares.values())} | {k: v for k, v in shares.items() if v}
    if len(set(groups)) < len(shares) and not any(kept):
        other = "split --by place" if settings.by == "run" else "lower --place-m"
        raise CrackSegError(
            f"{len(shares)} splits need as many {settings.by}s, but there are {len(set(groups))}; "
            f"record more, {other}, or set --test-share 0"
        )
    pairs = list(zip(groups, kept, strict=True))
    split_of = {group: split for group, split in pairs if split and split != UNUSED}
    counts = Counter(split or split_of.get(group) for group, split in pairs)
    sizes = list(Counter(g for g, split in pairs if not split and g not in split_of).items())
    random.Random(settings.seed).shuffle(sizes)
    for group, size in sorted(sizes, key=lambda pair: -pair[1]):
        split_of[group] = min(shares, key=lambda split: counts[split] / max(shares[split], 1e-9))
        counts[split_of[group]] += size
    return [split or split_of[group] for group, split in pairs]


def _with_gaps(splits: list[str], kept: Kept, places_m: Points, gap_m: float) -> list[str]:
    """New samples give way to old ones; among the new, training to both others, and val to test."""
    result, is_new = np.array(splits, object), np.array([not split for split in kept], bool)
    for standing in (~is_new, is_new):
        for split in ("test", "val", "train"):
            if (holders := standing & (result == split)).any():
                distances_m, _ = cKDTree(places_m[holders]).query(places_m)
                result[is_new & (result != split) & (distances_m < gap_m)] = UNUSED
    return list(result.tolist())


def _without_twins(splits: list[str], kept: Kept, entries: list[ManifestEntry]) -> list[str]:
    """A bag played twice gives two runs of the same pictures; the first split keeps each one."""
    rows = list(zip(entries, splits, kept, strict=True))
    owners = {entry.image_sha256: old for entry, _, old in rows if old and old != UNUSED}
    return [
        split
        if old or split == UNUSED or owners.setdefault(entry.image_sha256, split) == split
        else UNUSED
        for entry, split, old in rows
    ]
