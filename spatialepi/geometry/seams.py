"""Neighbours whose outlines do not match: gaps, slivers, T-junctions and overlaps."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
import shapely

from spatialepi.geometry.boxes import OUTWARDS, Boxes
from spatialepi.geometry.outlines import Outlines
from spatialepi.geometry.unmatched import Unmatched
from spatialepi.io.boundary_repairs import valid

# Outlines that meet at a corner stay within the tolerance for a short stretch too.
_SHORTEST_BORDER = 10
# A GEOS buffer can fall short of its distance, so close calls are left to GEOS.
_SURELY_WITHIN = 0.9
_SURELY_BEYOND = 2  # tolerances, which leaves room for rounding
_WORTH_AN_INDEX = 16  # tests against one shape

type Measure = Callable[[np.ndarray, np.ndarray], np.ndarray]


class Seams:
    """Compares the unmatched part of each outline with the areas around it.

    Lengths and the tolerance are in metres, which `scale` makes from x and y. Each method skips
    the pairs that are true in `settled`.
    """

    def __init__(
        self, shapes: np.ndarray, outlines: Outlines, scale: np.ndarray, tolerance: float
    ) -> None:
        self._shapes, self._scale, self._tolerance = shapes.copy(), scale, tolerance
        self._side_scale = np.tile(scale, 2)[:, None]
        self._bounds = shapely.bounds(shapes).T
        self._unmatched = Unmatched.of(outlines, scale)
        owners = np.flatnonzero(self._unmatched.boxes.count)
        reach = self._rectangles(self._unmatched.pieces.extents()[:, owners], tolerance)
        self._tree = shapely.STRtree(shapes)
        line, self._other = self._tree.query(reach)
        self._owner = owners[line]

    def contacts(self, settled: sp.csr_array) -> sp.csr_array:
        """Return a matrix that is positive where areas overlap or come within the tolerance."""
        host, guest = self._covered(settled)
        found = self._matrix(host, guest, np.ones(len(host)))
        return self._search(settled, found, 0, self._alongside, self._near)

    def lengths(self, settled: sp.csr_array, enough: float) -> sp.csr_array:
        """Return how far one area's outline runs along or inside the other, up to `enough`."""
        host, guest = self._covered(settled)
        found = self._matrix(host, guest, shapely.length(self._metres(self._shapes[guest])))
        return self._search(settled, found, enough, self._straight_border, self._border)

    def _search(
        self,
        settled: sp.csr_array,
        found: sp.csr_array,
        enough: float,
        quick: Measure,
        full: Measure,
    ) -> sp.csr_array:
        """Take a lower bound, then the full measure each way, of pairs still short of `enough`."""
        owner, other = _unsettled(settled, self._owner, self._other)
        for measure, way in (quick, owner < other), (full, owner < other), (full, owner > other):
            pairs = _unsettled(found > enough, owner[way], other[way])
            if len(pairs[0]):
                found = found.maximum(self._matrix(*pairs, measure(*pairs)))
        return found

    def _covered(self, settled: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
        """Return hosts and the areas drawn wholly on top, whose outlines may all be matched."""
        # A guest with unmatched segments is already paired with its host, so seek only others.
        matched, width = self._unmatched.boxes.count == 0, self._bounds[2] - self._bounds[0]
        hosts = np.flatnonzero(np.bincount(self._other))
        hosts = hosts[width[hosts] >= width[matched].min(initial=np.inf)]
        host, guest = self._tree.query(self._shapes[hosts])
        host = np.append(hosts[host[matched[guest]]], self._other)
        guest = np.append(guest[matched[guest]], self._owner)
        enclosed = host != guest
        for side in self._bounds * OUTWARDS:
            enclosed &= side[host] >= side[guest]
        host, guest = _unsettled(settled, host[enclosed], guest[enclosed])
        covered = shapely.covers(self._repaired(host), self._repaired(guest))
        return host[covered], guest[covered]

    def _alongside(self, owner: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self._unmatched.longest_alongside(owner, other, _SURELY_WITHIN * self._tolerance)

    def _near(self, owner: np.ndarray, other: np.ndarray) -> np.ndarray:
        near = self._may_be_near(owner, other)
        if near.any():
            distinct, position = np.unique(other[near], return_inverse=True)
            shapes, lines = self._metres(self._shapes[distinct]), self._unmatched.lines(owner[near])
            shapely.prepare(shapes)
            near[near] = shapely.dwithin(shapes[position], lines, self._tolerance)
        return near

    def _may_be_near(self, owner: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Rule out most pairs with a rectangle, which GEOS tests without building an index."""
        pieces, margin = self._unmatched.pieces, _SURELY_BEYOND * self._tolerance
        targets = self._bounds[:, other] * self._side_scale + margin * OUTWARDS
        pair, piece = pieces.reaching(owner, targets)
        facing = Boxes(pieces.sides[:, piece], np.bincount(pair, minlength=len(owner)))
        near = facing.count > 0
        tried = near & (np.bincount(other)[other] <= _WORTH_AN_INDEX)
        rectangles = self._rectangles(facing.extents()[:, tried], margin)
        near[tried] = shapely.intersects(rectangles, self._shapes[other[tried]])
        return near

    def _rectangles(self, sides: np.ndarray, margin: float) -> np.ndarray:
        """Return boxes in metres, widened by a margin, as shapes in the map's units."""
        return shapely.box(*(sides + margin * OUTWARDS) / self._side_scale)

    def _straight_border(self, owner: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self._without_corners(self._alongside(owner, other))

    def _border(self, owner: np.ndarray, other: np.ndarray) -> np.ndarray:
        near = np.flatnonzero(self._near(owner, other))
        distinct, position = np.unique(other[near], return_inverse=True)
        reach = shapely.buffer(self._metres(self._repaired(distinct)), self._tolerance, quad_segs=1)
        inside = shapely.intersection(self._unmatched.lines(owner[near]), reach[position])
        runs, pair = shapely.get_parts(shapely.line_merge(inside), return_index=True)
        return np.bincount(near[pair], self._without_corners(shapely.length(runs)), len(owner))

    def _without_corners(self, lengths: np.ndarray) -> np.ndarray:
        return lengths * (lengths > _SHORTEST_BORDER * self._tolerance)

    def _metres(self, shapes: np.ndarray) -> np.ndarray:
        # A true projection would bend long edges away from their T-junctions.
        return shapely.transform(shapes, lambda points: points * self._scale)

    def _repaired(self, areas: np.ndarray) -> np.ndarray:
        """Return shapes fit for overlays; distances and hashing do not mind invalid ones."""
        distinct = np.unique(areas)
        invalid = distinct[~shapely.is_valid(self._shapes[distinct])]
        self._shapes[invalid] = valid(self._shapes[invalid])
        return self._shapes[areas]

    def _matrix(self, first: np.ndarray, second: np.ndarray, values: np.ndarray) -> sp.csr_array:
        matrix = sp.csr_array((values, (first, second)), (len(self._shapes),) * 2, dtype=float)
        return matrix.maximum(matrix.T)


def _unsettled(
    settled: sp.csr_array, first: np.ndarray, second: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    if not len(first):  # SciPy would answer with a sparse array
        return first, second
    pending = settled[first, second] == 0
    return first[pending], second[pending]
