"""What areas share exactly: vertices and segments, found by hashing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp
import shapely

_BATCH = 30_000  # points; hashing makes many passes, which are quicker within the cache


@dataclass(frozen=True)
class Outlines:
    """The vertices of every ring, in order, with each area's inside to the left."""

    n_areas: int
    points: np.ndarray
    area: np.ndarray  # by point
    vertex: np.ndarray  # by point; equal where points coincide
    hashes: np.ndarray  # by vertex
    starts: np.ndarray  # the points from which a segment leads to the next

    @classmethod
    def trace(cls, shapes: np.ndarray, *, geographic: bool) -> "Outlines":
        """Take polygons apart."""
        shapes = shapely.orient_polygons(shapes)
        points, area = shapely.get_coordinates(shapes, return_index=True)
        batches = np.array_split(points, len(points) // _BATCH + 1)
        vertex, hashes = pd.factorize(
            np.concatenate([_hash_places(b, geographic) for b in batches])
        )
        continues = np.ones(len(points), dtype=bool)
        continues[_ring_ends(shapes, area, vertex)] = False
        return cls(len(shapes), points, area, vertex, hashes, np.flatnonzero(continues))

    def shared_vertices(self) -> sp.csr_array:
        """Return a matrix that is positive where two areas have a vertex in common."""
        incidence = self._incidence(self.area, self.vertex)
        return incidence @ incidence.T

    def shared_lengths(self, scale: np.ndarray) -> sp.csr_array:
        """Return the length of the segments that two areas have in common."""
        steps = np.diff(self.points, axis=0)[self.starts] * scale
        incidence = self._incidence(self.area[self.starts], self._segments(self.starts))
        lengths = incidence.copy()
        lengths.data = np.hypot(*steps.T)
        return lengths @ incidence.T

    def open_segments(self) -> np.ndarray:
        """Return the starts of segments on a coast, a gap, an overlap or a T-junction.

        Neighbours run along a common segment in opposite directions, so it cancels. Sums of
        hashes first rule out the vertices where all cancel, which is cheaper than pairing them.
        """
        tail, head = self.vertex[self.starts], self.vertex[self.starts + 1]
        balance = np.zeros_like(self.hashes)
        np.add.at(balance, tail, self.hashes[head])
        np.subtract.at(balance, head, self.hashes[tail])
        uneven = balance != 0
        doubtful = np.flatnonzero(uneven[tail] & uneven[head])
        segment = self._segments(self.starts[doubtful])
        net = np.bincount(segment, np.sign(head[doubtful] - tail[doubtful]))
        return self.starts[doubtful[net[segment] != 0]]

    def _segments(self, starts: np.ndarray) -> np.ndarray:
        """Number the segments, alike where their ends coincide."""
        tail, head = self.vertex[starts], self.vertex[starts + 1]
        return pd.factorize(np.minimum(tail, head) * len(self.vertex) + np.maximum(tail, head))[0]

    def _incidence(self, area: np.ndarray, item: np.ndarray) -> sp.csr_array:
        row_starts = np.searchsorted(area, np.arange(self.n_areas + 1))
        return sp.csr_array((np.ones(len(item)), item, row_starts))


def _hash_places(points: np.ndarray, geographic: bool) -> np.ndarray:
    """Return 64 bits for each point; among ten million, one false match has odds of 3 in 1e6."""
    x, y = points[:, 0] + 0.0, points[:, 1] + 0.0  # adding zero makes -0.0 into 0.0
    if geographic:
        x[x == -180] = 180
    return pd.util.hash_array(pd.util.hash_array(x) ^ y.view(np.uint64))


def _ring_ends(shapes: np.ndarray, area: np.ndarray, vertex: np.ndarray) -> np.ndarray:
    """Return each ring's last point, taking apart only shapes that may have several."""
    sizes = shapely.get_num_coordinates(shapes)
    lasts = np.cumsum(sizes) - 1
    firsts = lasts - sizes + 1
    visits_to_first = np.bincount(area[vertex == vertex[firsts][area]])
    several = np.flatnonzero((vertex[firsts] != vertex[lasts]) | (visits_to_first != 2))
    rings, owner = shapely.get_parts(shapely.boundary(shapes[several]), return_index=True)
    skipped = firsts[several] - (np.cumsum(sizes[several]) - sizes[several])
    return np.append(lasts, np.cumsum(shapely.get_num_coordinates(rings)) - 1 + skipped[owner])
