"""Neighbours whose outlines do not match: gaps, slivers, T-junctions and overlaps."""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy.sparse as sp
import shapely

from spatialepi.geometry.boxes import OUTWARDS, within
from spatialepi.geometry.nesting import Nest
from spatialepi.geometry.outlines import Outlines
from spatialepi.geometry.segments import JOINED, MET, ROUNDING, Segments, contact, length_alongside
from spatialepi.io.boundary_repairs import valid

# Outlines that meet at a corner stay within the tolerance for a short stretch too.
_SHORTEST_BORDER = 10
# A GEOS buffer can fall short of its distance, so close calls are left to GEOS.
_SURELY_WITHIN = 0.9
_WORTH_AN_INDEX = 16  # tests against one shape


class Seams:
    """Compares areas that have unmatched outline, and those they overlap, with the areas around.

    Lengths and the tolerance are in metres, which `scale` makes from x and y. Each method skips
    the pairs that are true in `settled`. Pairs are the columns of an array of two rows.
    """

    def __init__(
        self, shapes: np.ndarray, outlines: Outlines, scale: np.ndarray, tolerance: float
    ) -> None:
        self._shapes, self._outlines, self._scale = shapes.copy(), outlines, scale
        self._tolerance = max(tolerance, ROUNDING)
        self._bounds = shapely.bounds(shapes).T
        self._tree = shapely.STRtree(shapes)

    def contacts(self, settled: sp.csr_array) -> sp.csr_array:
        """Return a matrix that is positive where areas overlap or come within the tolerance."""
        return self._spread(settled, lambda pairs: np.where(self._in_contact(pairs), 1, np.nan))

    def lengths(self, settled: sp.csr_array, enough: float) -> sp.csr_array:
        """Return how far one area's outline runs along or inside the other, up to `enough`."""
        return self._spread(settled, partial(self._border, enough=enough))

    def _spread(
        self, settled: sp.csr_array, measure: Callable[[np.ndarray], np.ndarray]
    ) -> sp.csr_array:
        """Measure the pairs around each area that has unmatched outline, then around each contact.

        Where one layer of areas lies on another, only its rim is unmatched, so the search works
        inwards from there. The measure is NaN for areas that are not in contact.
        """
        found = sp.csr_array(settled.shape)
        seen, fresh = np.zeros(settled.shape[0], dtype=bool), self._outlines.loose_areas()
        while len(fresh):
            own, other = self._around(fresh)
            earlier = seen[other]
            seen[fresh] = True
            pairs = np.array([own, other]).compress(~earlier & (~seen[other] | (own < other)), 1)
            # A host counts as a contact, since common vertices may have settled the pair.
            fresh = other[self._enclosed(own, other)]
            if pairs.size:  # SciPy would answer an empty query with a sparse array
                pairs = pairs.compress(settled[*pairs] == 0, axis=1)
                values = measure(pairs)
                met = ~np.isnan(values)
                found += sp.csr_array((values[met], pairs[:, met]), settled.shape)
                fresh = np.append(fresh, pairs[:, met])
            fresh = np.unique(fresh[~seen[fresh]])
        return found + found.T

    def _around(self, areas: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the pairs whose boxes come within the tolerance."""
        margin = OUTWARDS * self._tolerance / np.tile(self._scale, 2)[:, None]
        row, other = self._tree.query(shapely.box(*self._bounds[:, areas] + margin))
        return areas[row], other

    def _enclosed(self, guest: np.ndarray, host: np.ndarray) -> np.ndarray:
        return within(self._bounds.take(guest, axis=1), self._bounds.take(host, axis=1))

    def _in_contact(self, pairs: np.ndarray) -> np.ndarray:
        nest = Nest(self._outlines, self._scale, pairs)
        grade = nest.search(self._tolerance, partial(contact, tolerance=self._tolerance), JOINED)
        met, joined = grade == MET, grade == JOINED
        # A common vertex is mostly a corner, but layers on one grid may cross there.
        met[joined] = ~shapely.touches(*self._repaired(pairs[:, joined]))
        # Where outlines keep apart, one point of a ring tells whether all of it is inside.
        ring, place = nest.enclosed_rings()
        pending = grade[place % len(met)] == 0
        ring, place = ring[pending], place[pending]
        points = self._outlines.path[self._outlines.rings.first[ring]]
        met[place[self._holds(pairs[::-1].ravel()[place], points)] % len(met)] = True
        return met

    def _holds(self, areas: np.ndarray, points: np.ndarray) -> np.ndarray:
        distinct, position, tests = np.unique(areas, return_inverse=True, return_counts=True)
        shapes, busy = self._shapes[distinct], tests > _WORTH_AN_INDEX
        shapes[busy] = shapely.force_2d(shapes[busy])  # copies, which leave the user's unprepared
        shapely.prepare(shapes[busy])
        return shapely.intersects(shapes[position], shapely.points(points.real, points.imag))

    def _border(self, pairs: np.ndarray, enough: float) -> np.ndarray:
        """Take a lower bound, then the full measure each way, of pairs still short of `enough`."""
        nest = Nest(self._outlines, self._scale, pairs)
        shortest = max(enough, _SHORTEST_BORDER * self._tolerance)
        length = nest.search(self._tolerance, self._straight_border, enough, shortest)
        short = np.flatnonzero(length <= enough)
        length[short[~self._in_contact(pairs[:, short])]] = np.nan
        for measure in self._covered_outline, self._winding_border:
            for way in pairs, pairs[::-1]:
                short = short[length[short] <= enough]
                if len(short):
                    length[short] = np.maximum(length[short], measure(*way[:, short]))
        return length

    def _straight_border(self, own: Segments, facing: Segments) -> np.ndarray:
        gap = _SURELY_WITHIN * self._tolerance
        return self._without_corners(length_alongside(own, facing, gap))

    def _covered_outline(self, guest: np.ndarray, host: np.ndarray) -> np.ndarray:
        """Return the perimeter of each guest that is drawn wholly on top of its host."""
        covered = self._enclosed(guest, host)
        covered[covered] = shapely.covers(*(self._repaired(a[covered]) for a in (host, guest)))
        length = np.zeros(len(guest))
        length[covered] = shapely.length(self._metres(self._shapes[guest[covered]]))
        return length

    def _winding_border(self, own: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Measure unmatched outline within the tolerance of the other, and matched inside it."""
        distinct, position = np.unique(other, return_inverse=True)
        shapes = self._metres(self._repaired(distinct))
        reach = shapely.buffer(shapes, self._tolerance, quad_segs=1)
        loose, matched = (self._metres(self._outlines.lines(own, u)) for u in (True, False))
        inside = shapely.intersection(matched, shapes[position])
        inside = shapely.difference(inside, shapely.boundary(shapes)[position])
        beside = shapely.intersection(loose, reach[position])
        return self._long_runs(beside) + self._long_runs(inside)

    def _long_runs(self, lines: np.ndarray) -> np.ndarray:
        runs, row = shapely.get_parts(shapely.line_merge(lines), return_index=True)
        return np.bincount(row, self._without_corners(shapely.length(runs)), len(lines))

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
