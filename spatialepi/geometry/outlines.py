"""What areas share exactly: vertices and segments, found by hashing."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import scipy.sparse as sp
import shapely

from spatialepi.geometry.rings import Rings
from spatialepi.geometry.vertices import hash_places, landmarks, representatives
from spatialepi.gmrf.ranges import ranges


@dataclass(frozen=True)
class Outlines:
    """The outlines of all areas, end to end.

    Only their `landmarks` count as points, so one segment may stand for many steps of the path.
    """

    n_areas: int
    path: np.ndarray  # every coordinate, as a complex number
    rings: Rings
    position: np.ndarray  # by point, in the path
    area: np.ndarray  # by point
    vertex: np.ndarray  # by point; equal where points coincide
    starts: np.ndarray  # the points from which a segment that may be shared leads to the next
    strays: np.ndarray  # those whose segment goes where nothing else does

    @classmethod
    def trace(cls, shapes: np.ndarray, *, geographic: bool) -> "Outlines":
        """Take polygons apart."""
        path = shapely.get_coordinates(shapes).view(complex).ravel()
        representative = representatives(hash_places(path, geographic=geographic))
        position, strays = landmarks(representative)
        lasts = np.searchsorted(position, np.cumsum(shapely.get_num_coordinates(shapes)) - 1)
        area = np.repeat(np.arange(len(shapes)), np.diff(lasts, prepend=-1))
        chosen = representative[position]
        distinct = position[chosen == position]
        representative[distinct] = np.arange(len(distinct))  # in place, to spare fresh memory
        vertex = representative[chosen]
        rings = Rings.along(path, shapes, _may_have_several_rings(area, vertex, lasts))
        continues = np.ones(len(position), dtype=bool)
        continues[np.searchsorted(position, rings.last)] = False
        segments = np.flatnonzero(continues & ~strays), np.flatnonzero(continues & strays)
        return cls(len(shapes), path, rings, position, area, vertex, *segments)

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

    def loose_areas(self) -> np.ndarray:
        """Return the areas that have unmatched outline."""
        return np.flatnonzero(np.bincount(self.area[self._open_segments]))

    @cached_property
    def unmatched(self) -> np.ndarray:
        """Whether the step from each position in the path is one that no other area matches."""
        by_point = np.zeros(len(self.position), dtype=bool)
        by_point[self._open_segments] = True
        return by_point.repeat(np.diff(self.position, append=len(self.path)))

    def lines(self, areas: np.ndarray, unmatched: bool) -> np.ndarray:
        """Return the unmatched or the matched outline of each area, as one geometry."""
        distinct, position = np.unique(areas, return_inverse=True)
        ring = np.flatnonzero(np.isin(self.rings.area, distinct))
        steps = ranges(self.rings.first[ring], self.rings.steps[ring])[1]
        steps = steps[self.unmatched[steps] == unmatched]
        runs = np.flatnonzero(np.diff(steps, prepend=-2) > 1)
        points = self.path[np.insert(steps + 1, runs, steps[runs])]
        owner = self.area[np.searchsorted(self.position, steps[runs])]
        offsets = (
            np.append(runs + np.arange(len(runs)), len(points)),
            np.append(np.searchsorted(owner, distinct), len(runs)),
        )
        return shapely.from_ragged_array(
            shapely.GeometryType.MULTILINESTRING, points.view(float).reshape(-1, 2), offsets
        )[position]

    @cached_property
    def _open_segments(self) -> np.ndarray:
        """The starts of segments on a coast, a gap, an overlap or a T-junction.

        With their insides to the left, neighbours run along a common segment in opposite
        directions, so it cancels. Sums of hashes first rule out the vertices where all cancel,
        which is cheaper than pairing them.
        """
        points = np.diff(np.searchsorted(self.position, self.rings.last), prepend=-1)
        back = self.rings.backwards.repeat(points)[self.starts]
        tail, head = self.vertex[self.starts + back], self.vertex[self.starts + ~back]
        hashes = pd.util.hash_array(np.arange(self.vertex.max() + 1) + 1)  # zero hashes to zero
        balance = np.zeros_like(hashes)
        np.add.at(balance, tail, hashes[head])
        np.subtract.at(balance, head, hashes[tail])
        uneven = balance != 0
        doubtful = np.flatnonzero(uneven[tail] & uneven[head])
        segment = self._segments(self.starts[doubtful])
        net = np.bincount(segment, np.sign(head[doubtful] - tail[doubtful]))
        return np.append(self.starts[doubtful[net[segment] != 0]], self.strays)

    def _segments(self, starts: np.ndarray) -> np.ndarray:
        """Number the segments, alike where their ends coincide."""
        tail, head = self.vertex[starts], self.vertex[starts + 1]
        ends = np.minimum(tail, head) * len(self.vertex) + np.maximum(tail, head)
        return representatives(ends.view(np.uint64))

    def _incidence(self, area: np.ndarray, item: np.ndarray) -> sp.csr_array:
        row_starts = np.searchsorted(area, np.arange(self.n_areas + 1))
        shape = (self.n_areas, item.max(initial=0) + 1)
        return sp.csr_array((np.ones(len(item)), item, row_starts), shape)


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
