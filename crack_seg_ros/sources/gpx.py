"""A GPX track, as phones, watches and action cameras save it."""

from datetime import datetime, timezone
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from dateutil.parser import isoparse

from crack_seg_ros.support.errors import CrackSegError

MAX_BYTES = 200_000_000
SIGMA_M = 3.0  # Of a consumer's receiver under an open sky.


class TrackPoint(NamedTuple):
    time_ns: int
    longitude: float
    latitude: float
    sigma_m: float = SIGMA_M


def since_1970_ns(text: str, where: str) -> int:
    """Read an ISO 8601 time; without a zone it is UTC."""
    try:
        time: datetime = isoparse(text.strip())
    except ValueError:
        raise CrackSegError(
            f"{where}: {text!r} is no time such as 2027-05-03T14:20:05+02:00"
        ) from None
    return round(time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp() * 1e6) * 1000


def read_track(path: Path) -> list[TrackPoint]:
    """Return the timed points of all its tracks, in order of time."""
    if path.stat().st_size > MAX_BYTES:
        raise CrackSegError(f"{path} is past the limit of {MAX_BYTES:,} bytes")
    try:
        root = ElementTree.fromstring(path.read_bytes().lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise CrackSegError(f"{path} is no GPX file: {error}") from None
    points = []
    for number, point in enumerate(root.iterfind(".//{*}trkpt"), 1):
        where, time = f"{path}, point {number}", point.findtext("{*}time")
        if not time or point.findtext("{*}fix") == "none":
            continue
        try:
            lon, lat = float(point.attrib["lon"]), float(point.attrib["lat"])
            dilution = float(point.findtext("{*}hdop") or 1)
        except (KeyError, ValueError):
            raise CrackSegError(f"{where}: lat, lon and hdop must be numbers") from None
        if not (abs(lon) <= 180 and abs(lat) <= 90):
            raise CrackSegError(f"{where}: latitude {lat}, longitude {lon} is not on the Earth")
        points.append(TrackPoint(since_1970_ns(time, where), lon, lat, SIGMA_M * max(1, dilution)))
    if not points:
        raise CrackSegError(f"{path} has no track points with times; a planned route will not do")
    return sorted(points)
