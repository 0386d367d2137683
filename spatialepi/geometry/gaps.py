"""The distances between the components of a graph."""

from collections.abc import Callable

import geopandas as gpd
import numpy as np
import pandas as pd
import scipy.sparse as sp
import shapely
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree

from spatialepi.geometry.coordinates import flatten, geodesic_kilometres

_REACHES = 2.0 ** np.arange(-16, 0)  # of the map's extent
_CROWDED = 40  # areas within reach of each, on average


def island_gaps(areas: gpd.GeoSeries, labels: np.ndarray) -> pd.DataFrame:
    """Return, by island, the ``nearest`` id and the ``km`` to it, which is missing with no CRS."""
    shapes, plane = (areas.to_numpy(), None) if areas.crs is None else flatten(areas)
    links = _Forest(shapes, areas.index, labels).grow(_alone)
    ways = pd.concat([links, links.rename(columns={"here": "there", "there": "here"})])
    ways = ways.sort_index().drop_duplicates("here").sort_values("here")
    here, there = ways.loc[_alone(labels)[ways["here"]], ["here", "there"]].to_numpy().T
    km = np.full(len(here), np.nan)
    if plane is not None:
        crossings = shapely.shortest_line(shapes[here], shapes[there])
        ends = plane.unproject(shapely.get_coordinates(crossings))
        km = geodesic_kilometres(ends[::2], ends[1::2], areas.crs)
    return pd.DataFrame({"nearest": areas.index[there], "km": km}, areas.index[here].rename("id"))


def spanning_links(areas: gpd.GeoSeries, labels: np.ndarray) -> pd.DataFrame:
    """Return the pairs of ids that join all components with the least total length of gap."""
    shapes = areas.to_numpy() if areas.crs is None else flatten(areas)[0]
    links = _Forest(shapes, areas.index, labels).grow(_outside_largest)
    return pd.DataFrame({end: areas.index[links[end]] for end in ("here", "there")})


def _alone(labels: np.ndarray) -> np.ndarray:
    return np.bincount(labels)[labels] == 1


def _outside_largest(labels: np.ndarray) -> np.ndarray:
    return labels != np.bincount(labels).argmax()


class _Forest:
    """A minimum spanning forest of components. Its links are rows of here, there and distance."""

    def __init__(self, shapes: np.ndarray, ids: pd.Index, labels: np.ndarray) -> None:
        self._shapes, self._labels = shapes, labels
        self._rank = np.argsort(ids.argsort())
        self._links = [self._measure(*np.empty((2, 0), dtype=int))]

    def grow(self, pending: Callable[[np.ndarray], np.ndarray]) -> pd.DataFrame:
        """Return links, shortest first, once `pending` marks no area by its component's label."""
        self._join_nearby(pending)
        while self._labels.any() and (chosen := pending(self._labels)).any():
            gaps = self._in_order(self._nearest_outside(chosen))
            self._join(gaps[~pd.Index(self._labels[gaps["here"]]).duplicated()])
        return self._in_order(pd.concat(self._links))

    def _join_nearby(self, pending: Callable[[np.ndarray], np.ndarray]) -> None:
        """Join across all gaps within a reach that doubles until it takes in too many areas."""
        tree, bounds = shapely.STRtree(self._shapes), shapely.bounds(self._shapes)
        extent = np.ptp(bounds.reshape(-1, 2), axis=0).max()
        gaps, seen = self._links[0], np.empty(0, dtype=int)
        for reach in extent * _REACHES:
            chosen = np.flatnonzero(pending(self._labels))
            boxes = shapely.box(*(bounds[chosen] + reach * np.array([-1, -1, 1, 1])).T)
            box, there = tree.query(boxes)
            if not 0 < len(box) <= _CROWDED * len(chosen):
                return
            ends = np.sort([chosen[box], there], axis=0)
            ends = ends[:, self._labels[ends[0]] != self._labels[ends[1]]]
            earlier, seen = seen, np.unique(ends[0] * len(bounds) + ends[1])
            new = np.setdiff1d(seen, earlier, assume_unique=True)
            gaps = pd.concat([gaps, self._measure(*np.divmod(new, len(bounds)))])
            within = gaps["distance"].to_numpy() <= reach
            self._join(self._in_order(gaps[within]))
            gaps = gaps[~within]

    def _nearest_outside(self, chosen: np.ndarray) -> pd.DataFrame:
        """Return candidates that include each chosen area's nearest in another component.

        Any two labels differ in some bit, so a search across each bit in turn covers all pairs
        with a few trees instead of one for every component.
        """
        found = []
        for bit in range(int(self._labels.max()).bit_length()):
            is_set = (self._labels >> bit) & 1 == 1
            for side in (is_set, ~is_set):
                here, there = np.flatnonzero(chosen & side), np.flatnonzero(~side)
                if here.size:
                    i, j = shapely.STRtree(self._shapes[there]).query_nearest(self._shapes[here])
                    found.append(self._measure(here[i], there[j]))
        return pd.concat(found)

    def _measure(self, here: np.ndarray, there: np.ndarray) -> pd.DataFrame:
        distance = shapely.distance(self._shapes[here], self._shapes[there])
        return pd.DataFrame({"here": here, "there": there, "distance": distance})

    def _in_order(self, gaps: pd.DataFrame) -> pd.DataFrame:
        """Sort by distance, and ties by id, so that the order of the areas does not matter."""
        low, high = np.sort(self._rank[gaps[["here", "there"]].to_numpy().T], axis=0)
        return gaps.iloc[np.lexsort([high, low, gaps["distance"]])].reset_index(drop=True)

    def _join(self, gaps: pd.DataFrame) -> None:
        """Take each gap in turn unless its sides are already joined."""
        size = self._labels.max() + 1
        low, high = np.sort(self._labels[gaps[["here", "there"]].to_numpy().T], axis=0)
        first = np.unique(low * size + high, return_index=True)[1]
        turns = sp.csr_array((first + 1.0, (low[first], high[first])), shape=(size, size))
        taken = minimum_spanning_tree(turns)
        self._links.append(gaps.iloc[taken.data.astype(int) - 1])
        self._labels = connected_components(taken, directed=False)[1].astype(int)[self._labels]
