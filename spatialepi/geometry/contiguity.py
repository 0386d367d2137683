"""Neighbours from boundaries."""

from numbers import Real
from typing import Literal

import geopandas as gpd
import numpy as np
import scipy.sparse as sp
import shapely

from spatialepi.errors import InputError, first_few, warn
from spatialepi.geometry.adjacency import Adjacency
from spatialepi.geometry.coordinates import metres_per_unit
from spatialepi.geometry.outlines import Outlines
from spatialepi.geometry.rings import Rings
from spatialepi.geometry.seams import Seams
from spatialepi.geometry.segments import ROUNDING
from spatialepi.io.areas import AreaSource, read_outlines

_SUSPICIOUS_GAP = 20  # tolerances


def adjacency(
    areas: AreaSource,
    kind: Literal["queen", "rook"] = "queen",
    *,
    id: str | None = None,
    tolerance: float | None = None,
    min_length: float | None = None,
) -> Adjacency:
    """Find which areas neighbour which, in spite of gaps, slivers, T-junctions and overlaps.

    Parameters
    ----------
    areas : GeoDataFrame or path
        Anything that `read_areas` reads. A frame without ids gets its row labels.
    kind : {"queen", "rook"}
        Queen neighbours meet at a point or more; rook neighbours share a length of border.
    id : str, optional
        The id column, for areas that have not been through `read_areas`.
    tolerance : float, optional
        The widest gap that is a flaw of drawing, in metres. The default is 1, kept between
        1/10,000 and 1/200 of the square root of the median area.
    min_length : float, optional
        The length in metres that a rook border must exceed; by default, a thousandth of the
        tolerance. Where outlines do not match, only stretches over ten tolerances count.

    Returns
    -------
    Adjacency
        The graph, in the order of the areas.
    """
    _check_options(kind, tolerance=tolerance, min_length=min_length)
    geometry = read_outlines(areas, id)
    shapes, crs = geometry.to_numpy(), geometry.crs
    outlines = Outlines.trace(shapes, geographic=crs is not None and crs.is_geographic)
    scale = metres_per_unit(shapely.bounds(shapes).reshape(-1, 2), crs)
    tolerance = _default_tolerance(outlines.rings, scale) if tolerance is None else tolerance
    seams = Seams(shapes, outlines, scale, tolerance)
    if kind == "queen":
        shared = outlines.shared_vertices()
        linked = shared + seams.contacts(shared) > 0
    else:
        enough = max(tolerance / 1000, ROUNDING) if min_length is None else min_length
        shared = outlines.shared_lengths(scale)
        linked = shared + seams.lengths(shared > enough, enough) > enough
    graph = Adjacency(sp.triu(linked, k=1, format="csr"), geometry, symmetrise=True)
    if kind == "queen" and graph.islands:
        _warn_of_near_islands(geometry, graph.islands, _SUSPICIOUS_GAP * tolerance, scale)
    return graph


def _check_options(kind: str, **lengths: float | None) -> None:
    if kind not in ("queen", "rook"):
        raise InputError(f'The kind of contiguity is "queen" or "rook", not {kind!r}.')
    for name, value in lengths.items():
        if value is not None and not (isinstance(value, Real) and 0 <= float(value) < np.inf):
            raise InputError(f"{name} must be zero or more metres, not {value!r}.")
    if kind == "queen" and lengths["min_length"] is not None:
        raise InputError('min_length applies to borders, so it needs the kind "rook".')


def _default_tolerance(rings: Rings, scale: np.ndarray) -> float:
    width = np.sqrt(np.median(np.bincount(rings.area, rings.size)) * scale.prod())
    return float(np.clip(1.0, width / 10_000, width / 200))


def _warn_of_near_islands(
    geometry: gpd.GeoSeries, islands: list[str], gap: float, scale: np.ndarray
) -> None:
    alone = geometry.loc[islands]
    island, _ = geometry.sindex.query(alone, "dwithin", distance=gap / scale.max())
    near = alone.index[np.bincount(island) > 1]  # each is within reach of itself
    if len(near):
        warn(
            f"These areas have no neighbour, yet lie within {gap:.3g} m of another: "
            f"{first_few(near)}. If the gaps are flaws of the map, raise tolerance= in "
            "adjacency(); graph.island_distances() measures them."
        )
