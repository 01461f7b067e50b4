"""Writes all of a survey's files from its store."""

import logging
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from typing import TYPE_CHECKING

from crack_seg_ros.reports.contents import Contents
from crack_seg_ros.reports.page import write_report
from crack_seg_ros.reports.pyramid import Pyramid
from crack_seg_ros.reports.tables import write_tables
from crack_seg_ros.survey.survey import Survey

if TYPE_CHECKING:
    from crack_seg_ros.reports.grid import Grid

GIS_LIBRARIES = ("pyogrio", "pyproj", "rasterio")
logger = logging.getLogger(__name__)


def draw(survey: Survey, *, gis: bool = True) -> Contents:
    """The tables and the page come first, and need no GIS library."""
    contents, pyramid, folder = Contents(survey), Pyramid(survey), survey.store.folder
    write_tables(contents, folder)
    write_report(contents, pyramid, folder)
    if gis and (missing := [name for name in GIS_LIBRARIES if not find_spec(name)]):
        logger.warning("no GeoPackage or GeoTIFF is written without %s", ", ".join(missing))
    elif gis:
        from crack_seg_ros.reports.geotiff import write_geotiffs
        from crack_seg_ros.reports.grid import Grid

        grid = Grid(contents)
        with ThreadPoolExecutor(1) as pool:  # The page has left it nothing to read from the store.
            vectors = pool.submit(_write_geopackage, contents, grid)
            write_geotiffs(contents, pyramid, grid, folder)
            vectors.result()
    return contents


def _write_geopackage(contents: Contents, grid: "Grid") -> None:
    from crack_seg_ros.reports.geopackage import write_geopackage

    write_geopackage(contents, grid, contents.survey.store.folder)
