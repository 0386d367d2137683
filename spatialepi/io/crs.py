"""Coordinate reference systems, and whether they fit the coordinates."""

from functools import lru_cache
from typing import Any

import numpy as np
import pyproj

from spatialepi.errors import InputError, warn

_ASK = 'Give the true one, for example crs="EPSG:27700".'
_DEGREES_OUTSIDE_USE = 20


def parse_crs(crs: Any) -> pyproj.CRS:
    """Return the reference system that a user named."""
    try:
        return pyproj.CRS.from_user_input(crs)
    except pyproj.exceptions.CRSError as error:
        raise InputError(f"crs={crs!r} is not a coordinate reference system. {_ASK}") from error


def to_degrees(points: np.ndarray, crs: pyproj.CRS) -> np.ndarray:
    """Return (n, 2) coordinates as longitude and latitude on the system's own datum."""
    transformer, degrees_per_unit = _unprojection(crs)
    return np.column_stack(transformer.transform(*points.T)) * degrees_per_unit


@lru_cache(maxsize=16)
def _unprojection(crs: pyproj.CRS) -> tuple[pyproj.Transformer, float]:
    geodetic = crs.geodetic_crs
    if geodetic is None:
        raise InputError(f"The CRS {crs.name!r} is not tied to the Earth. {_ASK}")
    unit = float(np.degrees(geodetic.axis_info[0].unit_conversion_factor))
    return pyproj.Transformer.from_crs(crs, geodetic, always_xy=True), unit


def settle_crs(stated: Any, given: Any, bounds: np.ndarray, what: str) -> pyproj.CRS | None:
    """Return the system of coordinates within `bounds`, or None where nothing tells it.

    `given`, from the user, replaces `stated`, from the source.
    """
    if stated is not None and stated.geodetic_crs is None:
        stated = None
    crs = stated if given is None else parse_crs(given)
    if crs is None:
        return _assume_degrees(bounds, what)
    require_fitting_crs(crs, bounds, what)
    if stated is not None and not stated.equals(crs, ignore_axis_order=True):
        warn(
            f"{what} states the CRS {stated.name!r}; its coordinates are taken as {crs.name!r} "
            "instead. To reproject them, leave out crs= and call to_crs() on the result."
        )
    return crs


def _assume_degrees(bounds: np.ndarray, what: str) -> pyproj.CRS | None:
    if not _could_be_degrees(bounds) or _is_schematic(bounds):
        return None
    warn(
        f"{what} states no CRS. Its coordinates look like longitude and latitude and are taken "
        "as such (EPSG:4326); give crs= if they are not."
    )
    return pyproj.CRS.from_epsg(4326)


def require_fitting_crs(crs: pyproj.CRS, bounds: np.ndarray, what: str) -> None:
    """Refuse a system that cannot be that of coordinates within `bounds`."""
    if problem := _contradiction(crs, bounds):
        west, south, east, north = bounds
        raise InputError(
            f"{what} has x from {west:,.7g} to {east:,.7g} and y from {south:,.7g} to "
            f"{north:,.7g}, which contradicts the CRS {crs.name!r}: {problem}. {_ASK}"
        )


def _contradiction(crs: pyproj.CRS, bounds: np.ndarray) -> str | None:
    if crs.is_geographic:
        if _could_be_degrees(bounds):
            return None
        swapped = _could_be_degrees(bounds[[1, 0, 3, 2]])
        return "longitude and latitude may be swapped" if swapped else "these are not degrees"
    if _is_schematic(bounds):
        return None
    if _could_be_degrees(bounds):
        return 'these look like degrees, which are "EPSG:4326"'
    centre = to_degrees(bounds.reshape(2, 2).mean(axis=0, keepdims=True), crs)[0]
    return None if _is_used_at(crs, *centre) else "they lie far outside the region that it covers"


def _could_be_degrees(bounds: np.ndarray) -> bool:
    west, south, east, north = bounds
    return bool(west >= -360.01 and east <= 360.01 and south >= -90.01 and north <= 90.01)


def _is_schematic(bounds: np.ndarray) -> bool:
    """Tell a made-up grid, which starts at the origin, from a real place."""
    return bool((np.abs(bounds[:2]) <= 1).all())


def _is_used_at(crs: pyproj.CRS, longitude: float, latitude: float) -> bool:
    if not np.isfinite([longitude, latitude]).all():
        return False
    if crs.area_of_use is None:
        return True
    west, south, east, north = crs.area_of_use.bounds
    margin = _DEGREES_OUTSIDE_USE
    width = east - west if east > west else east - west + 360
    inside = (longitude - west + margin) % 360 <= width + 2 * margin
    return inside and south - margin <= latitude <= north + margin
