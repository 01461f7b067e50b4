"""Which cracks of the map a frame shows, and which it has left behind."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from crack_seg_ros.cracks.measure import CELL_PX, Crack
from crack_seg_ros.cracks.tracker import Track
from crack_seg_ros.inference.segmentation import Segmentation
from crack_seg_ros.mapping.placer import Placement
from crack_seg_ros.pictures.images import size_wh
from crack_seg_ros.support.geometry import moved, norms
from crack_seg_ros.support.nearby import Nearest
from crack_seg_ros.survey.reader import CrackReader, Fragment, points_of

LEFT_BEHIND_VIEWS = 0.3
SETTLED_VIEWS = 2


class Sighting(NamedTuple):
    track: Track
    crack: Crack
    fragments: list[Fragment]
    """Never empty; first the one that it shows most."""
    merit: float
    """Greater for more of the crack in the picture."""
    pixel_m: float


@dataclass(frozen=True)
class Outlook:
    """A painted frame."""

    camera: str
    seen: Segmentation
    tracks: Sequence[Track]
    placement: Placement
    is_settled: bool
    """False while what it paints may yet be taken back."""

    def _fragments(self, reader: CrackReader) -> list[Fragment]:
        view = self.placement.view
        outline_m = moved(self.placement.map_from_ground, view.outline_m)
        box = reader.ground.box_around(outline_m, LEFT_BEHIND_VIEWS * view.size_m)
        return reader.fragments_in(key for key, _, _ in box.parts())

    def sightings(self, reader: CrackReader) -> list[Sighting]:
        """Return one for each track and each crack under it, best first."""
        fragments, view, found = self._fragments(reader), self.placement.view, []
        points_m, owners = points_of(fragments)
        tree = Nearest(points_m)
        for track in self.tracks if fragments else ():
            if not (crack := track.current):
                continue
            shares = (crack.cells_xy + 0.5) * CELL_PX / size_wh(self.seen.small_mask)
            ground_m = view.to_ground(shares)
            shares, ground_m = (a[np.isfinite(ground_m[:, 0])] for a in (shares, ground_m))
            distances_m, nearest = tree.to(moved(self.placement.map_from_ground, ground_m))
            hits = distances_m < reader.link_m
            if not hits.any():
                continue
            middle = shares[hits].mean(axis=0) + np.array(
                [[0, 0], [1 / self.seen.picture.size_wh[0], 0]]
            )
            pixel_m = float(np.nan_to_num(norms(np.diff(view.to_ground(middle), axis=0))[0]))
            votes = np.bincount(owners[nearest[hits]])
            shown = [fragments[i] for i in np.argsort(-votes, kind="stable") if votes[i]]
            found.append(Sighting(track, crack, shown, float(votes.sum()), pixel_m))
        return sorted(found, key=lambda sighting: -sighting.merit)

    def standing(self, reader: CrackReader) -> tuple[list[Fragment], list[Fragment]]:
        """Return the fragments not yet left behind, and those that have had their best view."""
        fragments, view = self._fragments(reader), self.placement.view
        points_m, owners = points_of(fragments)
        in_base_m = moved(np.linalg.inv(self.placement.map_from_base), points_m)
        margin_m = LEFT_BEHIND_VIEWS * view.size_m
        low_m, high_m = view.outline_m.min(axis=0) - margin_m, view.outline_m.max(axis=0) + margin_m
        inside = ((in_base_m > low_m) & (in_base_m < high_m)).all(axis=1)
        near = [fragments[index] for index in np.unique(owners[inside])]
        newest = len(reader.ground.route) - 1
        lasted = [f for f in near if f.segments["station"].min() <= newest - SETTLED_VIEWS]
        return near, lasted if self.is_settled else []
