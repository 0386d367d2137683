"""Safe repairs that leave one valid, flat polygon or multipolygon per area."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from shapely import GeometryType

from spatialepi.errors import InputError, first_few, warn

_POLYGONAL = [GeometryType.POLYGON, GeometryType.MULTIPOLYGON]
_OVERLAP_OF_PIECES = 0.01


def as_flat_polygons(areas: gpd.GeoDataFrame, what: str) -> gpd.GeoDataFrame:
    """Return the areas as two-dimensional polygons that do not step across longitude 180."""
    shapes = areas.geometry.to_numpy().copy()
    _flatten(shapes, areas.index, what)
    _keep_polygons(shapes, areas.index, what)
    if areas.crs is not None and areas.crs.is_geographic:
        _cut_at_antimeridian(shapes, areas.index, what)
    return _with_shapes(areas, shapes, what)


def as_valid_areas(areas: gpd.GeoDataFrame, what: str) -> gpd.GeoDataFrame:
    """Return one valid shape for each id."""
    shapes = areas.geometry.to_numpy().copy()
    invalid = ~shapely.is_valid(shapes)
    if invalid.any():
        shapes[invalid] = valid(shapes[invalid])
        _announce(f"{what} has invalid shapes, which were repaired", areas.index[invalid])
        areas = _with_shapes(areas, shapes, what)
    return areas if areas.index.is_unique else _merge_pieces(areas, what)


def _with_shapes(areas: gpd.GeoDataFrame, shapes: np.ndarray, what: str) -> gpd.GeoDataFrame:
    return drop_empty(areas.set_geometry(gpd.array.from_shapely(shapes, areas.crs)), what)


def drop_empty(areas: gpd.GeoDataFrame, what: str) -> gpd.GeoDataFrame:
    """Leave out rows that have no shape; data for them will then be refused as unmatched."""
    shapes = areas.geometry.to_numpy()
    empty = shapely.is_missing(shapes) | shapely.is_empty(shapes)
    if empty.all():
        raise InputError(f"{what} holds no shapes with any area. Check the file and the layer.")
    if not empty.any():
        return areas
    _announce(f"{what} has empty shapes, which were left out", areas.index[empty])
    return areas[~empty]


def _announce(repair: str, ids: pd.Index) -> None:
    warn(f"{repair}: {first_few(ids)}.")


def _flatten(shapes: np.ndarray, ids: pd.Index, what: str) -> None:
    raised = shapely.has_z(shapes) | shapely.has_m(shapes)
    if raised.any():
        shapes[raised] = shapely.force_2d(shapes[raised])
        _announce(f"{what} has Z or M coordinates, which were dropped", ids[raised])


def _keep_polygons(shapes: np.ndarray, ids: pd.Index, what: str) -> None:
    other = np.flatnonzero(~np.isin(shapely.get_type_id(shapes), _POLYGONAL))
    if not other.size:
        return
    flat = other[shapely.get_dimensions(shapes[other]) < 2]
    if flat.size:
        kind = "points" if shapely.get_dimensions(shapes[flat[0]]) == 0 else "lines"
        raise InputError(
            f"{what} has {kind} in place of polygons: {first_few(ids[flat])}. Give the areas' "
            "boundaries as polygons."
        )
    shapes[other] = [_polygons_of(collection) for collection in shapes[other]]
    _announce(f"{what} has mixed shapes, of which the polygons were kept", ids[other])


def _polygons_of(shape: shapely.Geometry) -> shapely.Geometry:
    if shapely.get_type_id(shape) in _POLYGONAL:
        return valid(shape)
    parts = shapely.get_parts(shape)
    return shapely.union_all([_polygons_of(p) for p in parts[shapely.get_dimensions(parts) == 2]])


def valid(shapes: np.ndarray | shapely.Geometry) -> np.ndarray | shapely.Geometry:
    """Repair polygons; the default method would cut a hole where two parts overlap."""
    return shapely.make_valid(shapes, method="structure", keep_collapsed=False)


def _cut_at_antimeridian(shapes: np.ndarray, ids: pd.Index, what: str) -> None:
    """Split outlines that step from 179 to -179 degrees, which would otherwise circle the world."""
    west, _, east, _ = shapely.bounds(shapes).T
    crossing = [row for row in np.flatnonzero(east - west > 180) if _steps_across(shapes[row])]
    for row in crossing:
        whole = valid(shapely.transform(shapes[row], lambda p: p + (p < 0) * [360, 0]))
        before, after = shapely.intersection(whole, shapely.box([0, 180], -90, [180, 360], 90))
        halves = [before, shapely.transform(after, lambda p: p - [360, 0])]
        shapes[row] = _polygons_of(shapely.GeometryCollection(halves))
    if crossing:
        _announce(f"{what} has shapes that were cut at longitude 180", ids[crossing])


def _steps_across(shape: shapely.Geometry) -> bool:
    rings = shapely.get_rings(shapely.get_parts(shape))
    points, ring = shapely.get_coordinates(rings, return_index=True)
    steps = np.abs(np.diff(points[:, 0]))[np.diff(ring) == 0]
    return bool(((steps > 180) & (steps < 359.9999)).any())  # a full turn is a pole's edge


def _merge_pieces(areas: gpd.GeoDataFrame, what: str) -> gpd.GeoDataFrame:
    """Join the rows of one area, unless they look like different areas under one id."""
    pieces = areas[areas.index.duplicated(keep=False)]
    differs = _differing_values(pd.DataFrame(pieces.drop(columns="geometry")))
    for column in differs.columns[differs.any()]:
        if not pd.api.types.is_numeric_dtype(areas[column]):
            _refuse_duplicates(differs.index[differs[column]], f"differ in {column!r}", what)
    whole = pieces[["geometry"]].dissolve(level=0, sort=False).geometry
    drawn = pd.Series(shapely.area(pieces.geometry.to_numpy()), pieces.index)
    excess = drawn.groupby(level=0, sort=False).sum() / shapely.area(whole.to_numpy()) - 1
    if (excess > _OVERLAP_OF_PIECES).any():
        _refuse_duplicates(whole.index[excess > _OVERLAP_OF_PIECES], "overlap", what)
    merged = areas[~areas.index.duplicated()].copy()
    merged.loc[whole.index, "geometry"] = whole
    blanked = differs.columns[differs.any()]
    for column in blanked:
        merged[column] = merged[column].mask(merged.index.isin(differs.index[differs[column]]))
    emptied = f" (differing values of {first_few(blanked)} are now empty)" if len(blanked) else ""
    _announce(f"{what} has areas split over several rows, which were merged{emptied}", whole.index)
    return merged


def _differing_values(pieces: pd.DataFrame) -> pd.DataFrame:
    return pieces.astype("str").groupby(level=0, sort=False).nunique() > 1


def _refuse_duplicates(ids: pd.Index, reason: str, what: str) -> None:
    raise InputError(
        f"{what} has duplicate ids in {ids.name!r} on rows that {reason}: {first_few(ids)}. "
        "Choose an id column that is unique, remove repeated rows, or, if the rows are pieces of "
        "one area, join them with GeoDataFrame.dissolve()."
    )
