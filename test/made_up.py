"""Stored surveys of a straight road along x, written without driving it."""

from contextlib import closing

import cv2
import numpy as np

from crack_seg_ros.ground.earth import Fix, metres_per_degree
from crack_seg_ros.mapping.ground_map import TILE_CELLS, Station, blank_tile
from crack_seg_ros.mapping.layers import PICTURE, VERDICT, Verdict
from crack_seg_ros.pictures.images import encode
from crack_seg_ros.survey.classes import width_class
from crack_seg_ros.survey.ledger import Changes
from crack_seg_ros.survey.photo import Photo
from crack_seg_ros.survey.record import CrackRecord, Stretch
from crack_seg_ros.survey.schema import Facts
from crack_seg_ros.survey.store import Store
from crack_seg_ros.survey.tile_codec import encode_tile

HOSTILE = '=1+2 </script><script>window.taken=1</script> <b>"O\'Neill" & Müller, {{ x }}'
CELL_M = 2.5 / TILE_CELLS
"""So that the road is one tile wide, and a section four long."""
BEARING = np.exp(0.6j)
START = np.array([8.0, 50.0])
ROAD_BGR, SPOT_BGR = (120, 130, 140), (30, 30, 220)


def on_earth(x_m, y_m):
    turned = (x_m + 1j * y_m) * BEARING
    return START + np.array([turned.real, turned.imag]) / metres_per_degree(START[1])


def crack(number, x_m, width_mm=6.0, kind="transverse", along_m=0.0, across_m=1.0):
    steps = np.linspace(-0.5, 0.5, 2 + int(10 * along_m))[:, None]
    line = ((x_m, 1.25) + steps * (along_m, across_m)).tolist()
    length_m, grade = round(float(np.hypot(along_m, across_m)), 3), width_class(width_mm, "astm")
    area_m2 = 0.5 * (kind == "alligator")
    return CrackRecord(
        *(number, 0.9, [60, 60, 40, 2], [[[60, 60], [100, 60]]], 40.0, 3.0, True, x_m, 1.25),
        *([line], length_m, width_mm, width_mm, True, grade, kind),
        area_m2=area_m2 or None,
        stretches=(Stretch(kind, length_m, width_mm, grade, area_m2, [line]),),
    )


CRACKS = [
    crack(1, 2.0, 2.0),
    crack(2, 10.3, 12.0, "longitudinal", along_m=7.001, across_m=0),
    crack(3, 15.0),
    crack(4, 16.0, 30.0),
    crack(5, 17.0, 4.0, "alligator"),
]


def scattered(length_m):
    """Return a crack a metre on average, in clusters."""
    rng, even_m = np.random.default_rng(0), np.arange(length_m) + 0.5
    places_m = (even_m + 95 * np.sin(even_m / 100) + 100 * np.sin(even_m / 2000)).clip(
        1, length_m - 1
    )
    widths_mm = rng.lognormal(1.7, 0.5, length_m).round(1).tolist()
    return [
        crack(n + 1, round(float(x), 3), widths_mm[n], across_m=2.0) for n, x in enumerate(places_m)
    ]


def _tile(verdict):
    """Grey, with a red spot around (0.625, 1.875) m."""
    tile = blank_tile()
    tile[VERDICT][:], tile[PICTURE][:] = verdict, ROAD_BGR
    cv2.circle(tile[PICTURE], (64, 192), 20, SPOT_BGR, -1)
    return encode_tile(tile)


def _photo():
    mask = cv2.line(np.zeros((122, 160), np.uint8), (60, 60), (100, 60), 255, 3)
    return Photo(encode(150 - mask // 3, ".jpg"), encode(mask, ".png"), 0.002)


def stored(folder, length_m=40, cracks=CRACKS, *, dark_m=(30, 37.5), fixes_to_m=np.inf, **facts):
    """A length of 0 gives a survey without a map."""
    facts = {"about": {"Source": HOSTILE}, "is_complete": True, **facts}
    route = [Station(0, x_m, 1.25, 0, view_m=2.5) for x_m in np.arange(0, length_m, 0.625).tolist()]
    fixes = [Fix(0, x, 0, *on_earth(x, 0), 0.02) for x in range(0, length_m, 2) if x < fixes_to_m]
    judged, dark, photo = _tile(Verdict.JUDGED), _tile(Verdict.DARK), _photo()
    tiles = [
        (layer, column, 0, blob)
        for column in range(round(length_m / 2.5))
        for layer, blob in (dark if dark_m[0] <= 2.5 * column < dark_m[1] else judged).items()
    ]
    with closing(Store.create(folder)) as store:
        store.hold(Changes({c.id: c for c in cracks}, {c.id: photo for c in cracks}))
        store.save(Facts(cell_m=CELL_M if length_m else None, **facts), route, fixes)
        with store.transaction() as database:
            database.executemany("INSERT INTO tiles VALUES (?, ?, ?, ?)", tiles)
    return folder
