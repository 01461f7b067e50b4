"""When and where a photograph was taken."""

import math
from dataclasses import dataclass
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

from PIL.ExifTags import GPS, IFD, Base

from crack_seg_ros.pictures.images import opened

MALFORMED = (LookupError, TypeError, ValueError, ZeroDivisionError, OverflowError)


@dataclass(frozen=True)
class Capture:
    time_ns: int | None
    """Since 1970."""
    is_utc: bool
    """False if the camera's clock names no zone; its time is then taken as UTC."""
    lon_lat: tuple[float, float] | None


def read_capture(path: Path) -> Capture:
    """Return what a photograph's EXIF says; what is absent or malformed is None."""
    with path.open("rb") as file, opened(file) as image:
        exif = image.getexif()
        shot, gps = exif.get_ifd(IFD.Exif), exif.get_ifd(IFD.GPSInfo)
    time = _camera_time(shot)
    if not (time and time.tzinfo):
        time = _satellite_time(gps, time) or time
    if time is None:
        return Capture(None, False, _lon_lat(gps))
    since_1970_s = time.replace(tzinfo=time.tzinfo or timezone.utc).timestamp()
    return Capture(round(since_1970_s * 1e6) * 1000, bool(time.tzinfo), _lon_lat(gps))


def _camera_time(shot: dict[int, Any]) -> datetime | None:
    def text(tag: Base) -> str:
        return str(shot.get(tag, "")).strip("\0 :")

    zone, fraction = text(Base.OffsetTimeOriginal), text(Base.SubsecTimeOriginal)[:6] or "0"
    written = f"{text(Base.DateTimeOriginal)}.{fraction}{zone}"
    try:
        return datetime.strptime(written, "%Y:%m:%d %H:%M:%S.%f" + ("%z" if zone else ""))
    except ValueError:
        return None


def _satellite_time(gps: dict[int, Any], local: datetime | None) -> datetime | None:
    """A fix may be some seconds old, so it only gives the zone of a clock that is about right."""
    try:
        day = datetime.strptime(gps[GPS.GPSDateStamp].strip("\0"), "%Y:%m:%d")
        utc = day + timedelta(hours=_sexagesimal(gps[GPS.GPSTimeStamp]))
    except (*MALFORMED, AttributeError):
        return None
    quarter_hour = timedelta(minutes=15)
    if local and abs(local - utc) < timedelta(hours=15):
        zone = round((local - utc) / quarter_hour) * quarter_hour
        if abs(local - zone - utc) < timedelta(seconds=30):
            utc = local - zone
    return utc.replace(tzinfo=timezone.utc)


def _lon_lat(gps: dict[int, Any]) -> tuple[float, float] | None:
    try:
        east = {"E": 1, "W": -1}[gps[GPS.GPSLongitudeRef][0].upper()]
        north = {"N": 1, "S": -1}[gps[GPS.GPSLatitudeRef][0].upper()]
        lon, lat = _sexagesimal(gps[GPS.GPSLongitude]), _sexagesimal(gps[GPS.GPSLatitude])
    except MALFORMED:
        return None
    has_fix = gps.get(GPS.GPSStatus) != "V" and (lon or lat) and math.isfinite(lon + lat)
    return (east * lon, north * lat) if has_fix and lon <= 180 and lat <= 90 else None


def _sexagesimal(parts: Any) -> float:
    return sum(float(part) / 60.0**place for place, part in enumerate(parts))
