"""Boundaries, as one valid shape per id."""

import os
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from spatialepi.errors import InputError, first_few
from spatialepi.io.boundary_files import read_boundary_file
from spatialepi.io.boundary_repairs import as_flat_polygons, as_valid_areas, drop_empty
from spatialepi.io.columns import column_key, find_column, with_named_index
from spatialepi.io.crs import settle_crs
from spatialepi.io.ids import clean_ids
from spatialepi.io.limits import require_areas

type AreaSource = str | os.PathLike[str] | gpd.GeoDataFrame | gpd.GeoSeries

_FRAME = "The table of areas"


def read_areas(
    source: AreaSource, id: str | None = None, crs: Any = None, layer: str | int | None = None
) -> gpd.GeoDataFrame:
    """Read boundaries, and repair with a warning what is safe to repair.

    Parameters
    ----------
    source : path or GeoDataFrame
        A GeoPackage, shapefile (zipped or not), GeoJSON, TopoJSON or GeoParquet file, or a frame,
        which is left unchanged.
    id : str, optional
        The column that identifies an area. By default, a named index or a column called ``id``.
    crs : str or int, optional
        What the coordinates are in, such as ``"EPSG:27700"``, where the source states nothing or
        the wrong thing. Coordinates are never reprojected.
    layer : str, optional
        The layer to read, where a file holds several of polygons.

    Returns
    -------
    GeoDataFrame
        One valid two-dimensional polygon or multipolygon per row, indexed by text id.
    """
    if not isinstance(source, str | os.PathLike):
        return as_valid_areas(_polygons_by_id(source, id, crs, _FRAME), _FRAME)
    frame = read_boundary_file(Path(source).expanduser(), layer, id)
    areas = _polygons_by_id(frame, id, crs, str(source))
    if areas.crs is None:
        raise InputError(
            f"{source} states no CRS (a shapefile keeps it in its .prj file), and its coordinates "
            'are not longitude and latitude. Give it, for example crs="EPSG:27700".'
        )
    return as_valid_areas(areas, str(source))


def read_outlines(source: AreaSource, id: str | None) -> gpd.GeoSeries:
    """Return the shapes as `read_areas` would, but spare a frame the costly test of validity.

    A frame without ids gets its row labels.
    """
    if not isinstance(source, pd.DataFrame | pd.Series):
        return read_areas(source, id).geometry
    if id is None and not _has_ids(source) and source.index.nlevels == 1:
        source = source.rename_axis("id")
    areas = _polygons_by_id(source, id, None, _FRAME)
    return (areas if areas.index.is_unique else as_valid_areas(areas, _FRAME)).geometry


def _polygons_by_id(frame: Any, id: Any, crs: Any, what: str) -> gpd.GeoDataFrame:
    areas = drop_empty(_index_by_id(_with_geometry(frame, what), id, what), what)
    _require_ids(areas, what)
    crs = settle_crs(areas.crs, crs, _bounds(areas, what), what)
    areas = areas if crs is areas.crs else areas.set_crs(crs, allow_override=True)
    return as_flat_polygons(areas, what)


def _has_ids(frame: pd.DataFrame | pd.Series) -> bool:
    is_text = frame.index.nlevels == 1 and frame.index.dtype.kind == "O"
    return is_text or _default_id(pd.DataFrame(frame)) is not None


def _default_id(frame: pd.DataFrame) -> Any:
    if frame.index.name is not None:
        return frame.index.name
    labels = [*frame.columns, *frame.index.names]
    return next((label for label in labels if column_key(label) == "id"), None)


def _with_geometry(frame: Any, what: str) -> gpd.GeoDataFrame:
    if isinstance(frame, gpd.GeoSeries):
        frame = gpd.GeoDataFrame(geometry=frame.rename("geometry"))
    if not isinstance(frame, gpd.GeoDataFrame) or frame.active_geometry_name not in frame:
        raise InputError(
            f"Areas must be a boundary file's path or a GeoDataFrame with a geometry column, not "
            f"a {type(frame).__name__}. Read them with read_areas()."
        )
    require_areas(len(frame), what)
    if frame.empty:
        raise InputError(f"{what} holds no areas. Check the file and the layer.")
    if frame.active_geometry_name == "geometry":
        return frame
    return frame.drop(columns="geometry", errors="ignore").rename_geometry("geometry")


def _index_by_id(frame: gpd.GeoDataFrame, id: Any, what: str) -> gpd.GeoDataFrame:
    if id is None and not _has_ids(frame):
        columns = first_few(frame.columns.drop("geometry"), 20) or "none but the shapes"
        raise InputError(f"{what} needs id=, the column that identifies an area. It has {columns}.")
    id = _default_id(frame) if id is None else id
    if id is None or (isinstance(id, str) and id == frame.index.name and id not in frame):
        return frame.set_axis(clean_ids(frame.index).rename("id" if id is None else id))
    table = with_named_index(frame)
    label = find_column(table, id, "area id")
    if label == "geometry":
        raise InputError(f"{what}: id= must name a column of codes or names, not the shapes.")
    return table.drop(columns=label).set_axis(clean_ids(pd.Index(table[label])))


def _require_ids(areas: gpd.GeoDataFrame, what: str) -> None:
    if areas.index.hasnans:
        rows = np.flatnonzero(areas.index.isna()) + 1
        raise InputError(
            f"{what} has no id in column {areas.index.name!r} for shapes number "
            f"{first_few(rows)}. Fill in the ids, or remove those shapes."
        )


def _bounds(areas: gpd.GeoDataFrame, what: str) -> np.ndarray:
    boxes = shapely.bounds(areas.geometry.to_numpy())
    endless = ~np.isfinite(boxes).all(axis=1)
    if endless.any():
        raise InputError(
            f"{what} has coordinates that are not finite: {first_few(areas.index[endless])}. "
            "Reprojecting from the wrong CRS does this; start again from the original."
        )
    return np.concatenate([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])
