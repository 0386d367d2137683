"""Finding the area that each geocoded case lies in."""

from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.areas import read_areas
from spatialepi.io.columns import numeric_column
from spatialepi.io.crs import parse_crs

_CONFORMAL = "EPSG:3395"  # Mercator


def locate_points(
    points: pd.DataFrame,
    areas: gpd.GeoDataFrame,
    *,
    x: str | None = None,
    y: str | None = None,
    crs: Any = None,
    snap_km: float = 0.0,
    drop_outside: bool = False,
) -> pd.DataFrame:
    """Return the points as a line list for `count_cases`, with a column of their areas' ids.

    A point on a border, or where areas overlap, goes to the smallest area only.

    Parameters
    ----------
    points
        A GeoDataFrame of points, or a table with the columns `x` and `y`.
    areas
        The result of `read_areas`. The new column is named after its index.
    x, y, crs
        Columns of coordinates, and their system: longitude and latitude unless given.
    snap_km
        A point this near to an area, as on a simplified coast, goes to the nearest one.
    drop_outside
        Leave out the points that lie in no area, with a warning, in place of an error.
    """
    areas = read_areas(areas)
    id = areas.index.name
    if id in points:
        raise InputError(f"The points already have a column {id!r}. Rename it.")
    places = _in_system(_geometry(points, x, y, crs), areas.crs)
    shapes = areas.geometry.sort_index()
    shapes = shapes.iloc[np.argsort(shapely.area(shapes.array), kind="stable")]
    found = _containing(places, shapes)
    if snap_km > 0 and (found < 0).any():
        found[found < 0] = _nearest(places[found < 0], shapes, snap_km)
    _report_outside(points.index[found < 0], drop_outside)
    return points[found >= 0].assign(**{id: shapes.index[found[found >= 0]]})


def _geometry(points: pd.DataFrame, x: str | None, y: str | None, crs: Any) -> gpd.GeoSeries:
    if x is not None and y is not None:
        east, north = numeric_column(points, x), numeric_column(points, y)
        if crs is None and ((abs(east) > 360) | (abs(north) > 90)).any():
            raise InputError(
                f"Columns {x!r} and {y!r} are not longitude and latitude. Swap them, or give "
                "their system, such as crs='EPSG:27700'."
            )
        places = gpd.GeoSeries.from_xy(east, north, index=points.index)
        places, crs = places.mask(np.isnan(east + north)), crs or "EPSG:4326"
    elif isinstance(points, gpd.GeoDataFrame):
        places = points.geometry
    else:
        raise InputError("Give a GeoDataFrame of points, or name the columns x= and y=.")
    if (wrong := ((places.geom_type != "Point") | places.is_empty).to_numpy()).any():
        raise InputError(
            f"Rows {first_few(points.index[wrong])} have no point. Geocode them or leave them out."
        )
    return places if crs is None else places.set_crs(parse_crs(crs), allow_override=True)


def _in_system(places: gpd.GeoSeries, crs: Any) -> gpd.GeoSeries:
    if (places.crs is None) != (crs is None):
        which = "points" if places.crs is None else "areas"
        raise InputError(f"The {which} have no coordinate system. Give it with crs=.")
    return places if crs is None else places.to_crs(crs)


def _containing(places: gpd.GeoSeries, shapes: gpd.GeoSeries) -> np.ndarray:
    # Querying by shape lets GEOS prepare each outline once for all of its points.
    shape, place = places.sindex.query(shapes, predicate="intersects")
    first = np.full(len(places), len(shapes))
    np.minimum.at(first, place, shape)
    return np.where(first < len(shapes), first, -1)


def _nearest(places: gpd.GeoSeries, shapes: gpd.GeoSeries, snap_km: float) -> np.ndarray:
    if shapes.crs is None:
        raise InputError("snap_km= needs the areas' coordinate system. Give it with crs=.")
    if shapes.crs.is_geographic:  # a degree east is shorter than a degree north
        places, shapes = places.to_crs(_CONFORMAL), shapes.to_crs(_CONFORMAL)
    nearest = shapes.sindex.nearest(places, return_all=False)[1]
    links = places.shortest_line(shapes.iloc[nearest], align=False).to_crs("EPSG:4326")
    start, end = shapely.get_coordinates(links.array).reshape(-1, 2, 2).transpose(1, 2, 0)
    metres = links.crs.get_geod().inv(*start, *end)[2]
    return np.where(metres <= 1000 * snap_km, nearest, -1)


def _report_outside(rows: pd.Index, drop: bool) -> None:
    if not len(rows):
        return
    problem = f"The points in rows {first_few(rows)} lie in no area"
    if not drop:
        raise InputError(
            f"{problem}. Check that x is east and y north, and the coordinate system. Pass "
            "snap_km= for points just off a coast, or drop_outside=True to leave them out."
        )
    warn(f"{problem}, and were left out.")
