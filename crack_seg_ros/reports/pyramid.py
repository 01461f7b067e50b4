"""The road's picture at three scales. A pack of 8x8 tiles shrinks to one tile of the next."""

import io
import zlib
from collections import defaultdict
from collections.abc import Generator, Iterator
from functools import cached_property, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
import PIL.Image

from crack_seg_ros.mapping.ground_map import TILE_CELLS, TileKey
from crack_seg_ros.mapping.layers import PICTURE, VERDICT, Verdict
from crack_seg_ros.pictures.images import Pixels, encode_jpeg
from crack_seg_ros.survey.survey import Survey
from crack_seg_ros.survey.tile_codec import JPEG_QUALITY

PACK_TILES = 8  # JPEG decodes fastest at an eighth of its size.
LEVELS = 3
SHRUNK_CELLS = TILE_CELLS // PACK_TILES
WITHOUT_PICTURE = (Verdict.UNSEEN, Verdict.DARK, Verdict.HIDDEN, Verdict.MISSED, Verdict.MISPLACED)
IS_PICTURED = np.uint8(255) * ~np.isin(np.arange(256), WITHOUT_PICTURE)


class Tile(NamedTuple):
    jpeg: bytes
    pictured: Pixels
    """255 where the JPEG shows ground."""

    def mask_png(self) -> bytes | None:
        """Return a picture that is transparent where there is no ground; None if all is."""
        if self.pictured.all():
            return None
        bits = np.packbits(self.pictured).tobytes()
        PIL.Image.frombytes("1", self.pictured.shape[::-1], bits).save(
            file := io.BytesIO(), "PNG", transparency=0, compress_level=1
        )
        return file.getvalue()


class Pyramid:
    def __init__(self, survey: Survey) -> None:
        self._survey, self.keys = survey, survey.tiles(PICTURE)
        self._shrunk = lru_cache(maxsize=256)(self._shrink)

    @cached_property
    def checksums(self) -> dict[TileKey, int]:
        """Of each stored tile, to tell which of the files that show it are out of date."""
        blob = self._survey.store.blob
        return {
            key: zlib.crc32(blob(PICTURE, key) or b"", zlib.crc32(blob(VERDICT, key) or b""))
            for key in self.keys
        }

    @cached_property
    def _members(self) -> list[dict[TileKey, list[TileKey]]]:
        """For each level, the tiles of each pack."""
        levels, keys = [], self.keys
        for _ in range(LEVELS):
            packs = defaultdict(list)
            for column, row in keys:
                packs[column // PACK_TILES, row // PACK_TILES].append((column, row))
            levels.append(dict(packs))
            keys = list(packs)
        return levels

    def packs(self) -> Iterator[tuple[int, list[TileKey], int]]:
        """Yield each pack's level, tiles and checksum; a coarse one right after what it shows."""

        def below(
            level: int, pack: TileKey
        ) -> Generator[tuple[int, list[TileKey], int], None, int]:
            keys, checksum = self._members[level][pack], 0
            for key in keys:
                own = (yield from below(level - 1, key)) if level else self.checksums[key]
                checksum = zlib.crc32(repr((key, own)).encode(), checksum)
            yield level, keys, checksum
            return checksum

        for pack in self._members[-1]:
            yield from below(LEVELS - 1, pack)

    def tile(self, level: int, key: TileKey) -> Tile:
        if level:
            return self._shrunk(level, key)
        pictured = cv2.LUT(self._survey.layer(VERDICT, key), IS_PICTURED)
        return Tile(self._survey.store.blob(PICTURE, key) or b"", pictured)

    def _shrink(self, level: int, key: TileKey) -> Tile:
        picture = np.zeros((TILE_CELLS, TILE_CELLS, 3), np.uint8)
        pictured = np.zeros((TILE_CELLS, TILE_CELLS), np.uint8)
        for member in self._members[level - 1][key]:
            jpeg, mask = self.tile(level - 1, member)
            if not jpeg:  # A live survey has taken it back meanwhile.
                continue
            left, top = (index % PACK_TILES * SHRUNK_CELLS for index in member)
            part = np.s_[top : top + SHRUNK_CELLS, left : left + SHRUNK_CELLS]
            eighth = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_REDUCED_COLOR_8)
            picture[part] = np.asarray(eighth)
            small = cv2.resize(mask, (SHRUNK_CELLS, SHRUNK_CELLS), interpolation=cv2.INTER_AREA)
            pictured[part] = np.where(small > 200, 255, 0)
        return Tile(encode_jpeg(picture, JPEG_QUALITY), pictured)
