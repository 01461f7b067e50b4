"""A stored survey, as typed records."""

import json
from functools import cached_property
from pathlib import Path

import numpy as np

from crack_seg_ros.ground.earth import Earth, Fix
from crack_seg_ros.ground.problems import Problem
from crack_seg_ros.mapping.ground_map import TILE_CELLS, GroundMap, Station, TileKey
from crack_seg_ros.mapping.layers import Verdict
from crack_seg_ros.pictures.images import Pixels
from crack_seg_ros.survey.photo import Photo
from crack_seg_ros.survey.record import CrackRecord
from crack_seg_ros.survey.review import REJECTED, Review, stored_reviews
from crack_seg_ros.survey.sections import Cover, Section, cut_sections, format_1_section
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.tile_codec import BLOCK_CELLS, COVER, decode_cover, decode_layer


class Survey:
    """Records are read at once. Tiles and photographs are read when asked for, until `close`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        with store.transaction():
            self.facts = store.facts()
            self.route = [Station(*row[1:]) for row in store.rows("SELECT * FROM route")]
            self.fixes = [Fix(*row[1:]) for row in store.rows("SELECT * FROM fixes")]
            self.problems = [Problem(*row) for row in store.rows("SELECT * FROM problems")]
            stored = store.rows("SELECT json FROM cracks")
            self.reviews = stored_reviews(store)
        self.earth = Earth(self.fixes)
        records = (CrackRecord.from_plain(json.loads(text)) for (text,) in stored)
        self.found = [r.classed(self.facts.width_scheme).placed(self.earth) for r in records]
        """By id, each placed by all the fixes, those that came after it included."""
        self.cracks: list[CrackRecord] = []
        """Those of `found` that count: retyped as `reviews` say, and not `rejected`."""
        self.rejected: list[CrackRecord] = []
        for crack in self.found:
            review = self.reviews.get(crack.id, Review())
            kept = self.rejected if review.verdict == REJECTED else self.cracks
            kept.append(review.applied_to(crack))

    @classmethod
    def open(cls, folder: Path | str) -> "Survey":
        """Open a survey of any format. Its file is not altered."""
        return cls(Store.open(Path(folder)))

    def close(self) -> None:
        self.store.close()

    def __enter__(self) -> "Survey":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @cached_property
    def sections(self) -> list[Section]:
        old = [format_1_section(*row) for row in self.store.rows("SELECT * FROM format_1_sections")]
        return old or cut_sections(self.route, self.cover, self.cracks)

    @property
    def judged_share(self) -> float:
        """Of the ground passed over that may be pavement."""
        judged_m2 = sum(section.area_m2 for section in self.sections)
        return judged_m2 and judged_m2 / (judged_m2 + sum(s.gaps_m2 for s in self.sections))

    @cached_property
    def cover(self) -> Cover:
        cell_m = self.facts.cell_m or 1.0
        corners, counts = [np.empty((0, 2))], [np.empty((0, len(Verdict)), np.uint16)]
        for x, y, blob in self.store.rows("SELECT x, y, data FROM tiles WHERE layer = ?", [COVER]):
            blocks = decode_cover(blob)[..., : len(Verdict)]
            rows, columns = np.nonzero(blocks.any(axis=2))
            corner = np.array([x, y]) * TILE_CELLS
            corners.append(np.column_stack([columns, rows]) * BLOCK_CELLS + corner)
            counts.append(blocks[rows, columns])
        centres_m = (np.vstack(corners) + BLOCK_CELLS / 2) * cell_m
        return Cover(BLOCK_CELLS * cell_m, centres_m, np.vstack(counts) * np.float32(cell_m**2))

    def photo(self, crack_id: int) -> Photo | None:
        found = self.store.rows("SELECT * FROM photos WHERE id = ?", [crack_id])
        return Photo(*found[0][1:]) if found else None

    def tiles(self, layer: str = COVER) -> list[TileKey]:
        """Return all tiles, or those where a layer is not all 0."""
        return self.store.rows("SELECT x, y FROM tiles WHERE layer = ? ORDER BY x, y", [layer])

    def layer(self, name: str, key: TileKey) -> Pixels:
        """Return one layer of one tile; all 0 where there is none."""
        return decode_layer(name, self.store.blob(name, key))

    def ground(self) -> GroundMap | None:
        """Return the map, to read any window of it, or to paint on and save."""
        if not self.facts.cell_m:
            return None
        ground = GroundMap(self.facts.cell_m, self.store)
        ground.route = list(self.route)
        return ground
