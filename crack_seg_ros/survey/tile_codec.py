"""A tile's layers as bytes: the picture as JPEG, the others deflated."""

import zlib

import cv2
import numpy as np

from crack_seg_ros.mapping.ground_map import TILE_CELLS, Layers
from crack_seg_ros.mapping.layers import LAYERS, PICTURE, VERDICT, Verdict
from crack_seg_ros.pictures.images import Pixels, encode_jpeg
from crack_seg_ros.support.geometry import Array

JPEG_QUALITY = 80
COVER = "cover"
"""Stored beside the layers: for each block of a tile, how many cells have each verdict."""
BLOCKS_A_SIDE = 8
BLOCK_CELLS = TILE_CELLS // BLOCKS_A_SIDE
VERDICT_SLOTS = 16


def encode_tile(tile: Layers) -> dict[str, bytes]:
    """Layers that are all 0 are left out."""
    blobs = {name: _encode(name, cells) for name, cells in tile.items() if cells.any()}
    blocks = tile[VERDICT].reshape(BLOCKS_A_SIDE, BLOCK_CELLS, BLOCKS_A_SIDE, BLOCK_CELLS)
    counts = np.zeros((BLOCKS_A_SIDE, BLOCKS_A_SIDE, VERDICT_SLOTS), "<u2")
    for verdict in range(Verdict.JUDGED, tile[VERDICT].max() + 1):
        counts[..., verdict] = (blocks == verdict).sum(axis=1, dtype=np.uint8).sum(axis=2)
    return blobs | {COVER: zlib.compress(counts.tobytes())}


def _encode(name: str, cells: Pixels) -> bytes:
    if name == PICTURE:
        return encode_jpeg(cells, JPEG_QUALITY)
    packer = zlib.compressobj(1, strategy=zlib.Z_RLE if cells.itemsize == 1 else 0)
    return packer.compress(cells.tobytes()) + packer.flush()


def decode_layer(name: str, blob: bytes | None) -> Pixels:
    dtype, channels = LAYERS[name]
    if blob is None:
        return np.zeros((TILE_CELLS, TILE_CELLS, *channels), dtype)
    if name == PICTURE:
        return np.asarray(cv2.imdecode(np.frombuffer(blob, np.uint8), cv2.IMREAD_COLOR))
    return np.frombuffer(bytearray(zlib.decompress(blob)), dtype).reshape(TILE_CELLS, TILE_CELLS)


def decode_cover(blob: bytes) -> Array:
    """Return counts by row, column and verdict."""
    return np.frombuffer(zlib.decompress(blob), "<u2").reshape(BLOCKS_A_SIDE, BLOCKS_A_SIDE, -1)
