"""What the GIS files share: their coordinate system, and their way into the survey's folder."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyproj

from crack_seg_ros.reports.contents import Contents
from crack_seg_ros.support.files import replacing
from crack_seg_ros.support.geometry import Points

LOCAL = 'LOCAL_CS["Survey metres",UNIT["metre",1],AXIS["x",EAST],AXIS["y",NORTH]]'


class Grid:
    """The survey's UTM zone or, without GNSS, its own metres."""

    def __init__(self, contents: Contents) -> None:
        self.crs, self._transformer = LOCAL, None
        if contents.placing.is_on_earth:
            fixes = sorted(contents.survey.fixes, key=lambda fix: fix.longitude)
            middle = fixes[len(fixes) // 2]
            zone = int((middle.longitude + 180) // 6) % 60 + 1
            self.crs = f"EPSG:{(32600 if middle.latitude >= 0 else 32700) + zone}"
            self._transformer = pyproj.Transformer.from_crs("EPSG:4326", self.crs, always_xy=True)

    def metres(self, placed: Points) -> Points:
        """Take what `Placing` gives."""
        if not self._transformer or not len(placed):
            return placed
        return np.column_stack(self._transformer.transform(placed[:, 0], placed[:, 1]))


@contextmanager
def written_by_gdal(path: Path) -> Iterator[Path]:
    """Give a plain name to write to: GDAL takes some folders' names for archives or addresses."""
    with tempfile.TemporaryDirectory() as scratch:
        yield (plain := Path(scratch) / path.name)
        with replacing(path) as partial:
            shutil.move(plain, partial)
