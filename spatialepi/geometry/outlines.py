"""What areas share exactly: vertices and segments, found by hashing."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import scipy.sparse as sp
import shapely

from spatialepi.geometry.vertices import hash_places, landmarks, representatives
from spatialepi.gmrf.ranges import ranges


@dataclass(frozen=True)
class Outlines:
    """The rings in order, with each area's inside to the left.

    Only their `landmarks` count as points, so one segment may stand for many steps of the path.
    """

    n_areas: int
    path: np.ndarray  # every coordinate, as a complex number
    position: np.ndarray  # by point, in the path
    area: np.ndarray  # by point
    vertex: np.ndarray  # by point; equal where points coincide
    starts: np.ndarray  # the points from which a segment leads to the next

    @classmethod
    def trace(cls, shapes: np.ndarray, *, geographic: bool) -> "Outlines":
        """Take polygons apart."""
        shapes = shapely.orient_polygons(shapes)
        path = shapely.get_coordinates(shapes).view(complex).ravel()
        representative = representatives(hash_places(path, geographic=geographic))
        position = landmarks(representative)
        point = np.empty(len(path), dtype=int)  # by position, at landmarks only
        point[position] = np.arange(len(position))
        sizes = shapely.get_num_coordinates(shapes)
        lasts = point[np.cumsum(sizes) - 1]
        area = np.repeat(np.arange(len(shapes)), np.diff(lasts, prepend=-1))
        chosen = representative[position]
        vertex = (np.cumsum(chosen == position) - 1)[point[chosen]]
        several = _may_have_several_rings(area, vertex, lasts)
        continues = np.ones(len(position), dtype=bool)
        continues[lasts] = continues[point[_ring_ends(shapes, sizes, several)]] = False
        return cls(len(shapes), path, position, area, vertex, np.flatnonzero(continues))

    def shared_vertices(self) -> sp.csr_array:
        """Return a matrix that is positive where two areas have a vertex in common."""
        incidence = self._incidence(self.area, self.vertex)
        return incidence @ incidence.T

    def shared_lengths(self, scale: np.ndarray) -> sp.csr_array:
        """Return the length of the segments that two areas have in common."""
        steps = abs(rescale(np.diff(self.path), scale))
        incidence = self._incidence(self.area[self.starts], self._segments(self.starts))
        lengths = incidence.copy()
        lengths.data = np.add.reduceat(steps, self.position[:-1])[self.starts]
        return lengths @ incidence.T

    def open_steps(self) -> tuple[np.ndarray, np.ndarray]:
        """Return where each open step of the path starts, and how many each area has."""
        starts = self._open_segments()
        first = self.position[starts]
        count = self.position[starts + 1] - first
        by_area = np.bincount(self.area[starts], count, self.n_areas)
        return ranges(first, count)[1], by_area.astype(int)

    def _open_segments(self) -> np.ndarray:
        """Return the starts of segments on a coast, a gap, an overlap or a T-junction.

        Neighbours run along a common segment in opposite directions, so it cancels. Sums of
        hashes first rule out the vertices where all cancel, which is cheaper than pairing them.
        """
        tail, head = self.vertex[self.starts], self.vertex[self.starts + 1]
        hashes = pd.util.hash_array(np.arange(self.vertex.max() + 1) + 1)  # zero hashes to zero
        balance = np.zeros_like(hashes)
        np.add.at(balance, tail, hashes[head])
        np.subtract.at(balance, head, hashes[tail])
        uneven = balance != 0
        doubtful = np.flatnonzero(uneven[tail] & uneven[head])
        segment = self._segments(self.starts[doubtful])
        net = np.bincount(segment, np.sign(head[doubtful] - tail[doubtful]))
        return self.starts[doubtful[net[segment] != 0]]

    def _segments(self, starts: np.ndarray) -> np.ndarray:
        """Number the segments, alike where their ends coincide."""
        tail, head = self.vertex[starts], self.vertex[starts + 1]
        ends = np.minimum(tail, head) * len(self.vertex) + np.maximum(tail, head)
        return representatives(ends.view(np.uint64))

    def _incidence(self, area: np.ndarray, item: np.ndarray) -> sp.csr_array:
        row_starts = np.searchsorted(area, np.arange(self.n_areas + 1))
        return sp.csr_array((np.ones(len(item)), item, row_starts))


def rescale(points: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """Multiply the x and y of complex points, in place."""
    points.real *= scale[0]
    points.imag *= scale[1]
    return points


def _may_have_several_rings(area: np.ndarray, vertex: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """Return all areas but those that come back to their first point just once, at their end."""
    origin = vertex[np.append(0, lasts[:-1] + 1)]
    visits = np.bincount(area[vertex == origin[area]])
    return np.flatnonzero((origin != vertex[lasts]) | (visits != 2))


def _ring_ends(shapes: np.ndarray, sizes: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Return the position among all coordinates at which each ring of the chosen shapes ends."""
    rings, owner = shapely.get_parts(shapely.boundary(shapes[chosen]), return_index=True)
    skipped = np.cumsum(sizes)[chosen] - np.cumsum(sizes[chosen])
    return np.cumsum(shapely.get_num_coordinates(rings)) - 1 + skipped[owner]
