"""Nested boxes along each outline, which lead to the segments where two areas come close."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from spatialepi.geometry.boxes import enclose_pieces, enclose_runs, enclose_segments, near, within
from spatialepi.geometry.outlines import Outlines, rescale
from spatialepi.geometry.segments import ROUNDING, Segments
from spatialepi.gmrf.ranges import ranges

_PIECE = 16  # segments in an innermost box
_BRANCHES = 16  # boxes in each of the others
_BATCH = 4096  # pairs of boxes opened at once, which bounds the memory

type Measure = Callable[[Segments, Segments], np.ndarray]


class _Level(NamedTuple):
    """Boxes in metres, each around a range of those of the level below, or of the path's steps."""

    sides: np.ndarray
    first: np.ndarray
    size: np.ndarray
    loose: np.ndarray  # false only where all within is matched


class Nest:
    """Levels of boxes for some pairs of areas, from short pieces of each ring to whole areas."""

    def __init__(self, outlines: Outlines, scale: np.ndarray, pairs: np.ndarray) -> None:
        self._outlines, self._scale = outlines, scale
        used = np.bincount(pairs.ravel(), minlength=outlines.n_areas) > 0
        rank, rings = np.cumsum(used) - 1, outlines.rings
        self._pairs, self._rings = rank[pairs], np.flatnonzero(used[rings.area])
        area = rank[rings.area[self._rings]]
        ring, first, count = _cut(rings.first[self._rings], rings.steps[self._rings], _PIECE)
        sides = enclose_pieces(outlines.path, first, count) * np.tile(scale, 2)[:, None]
        loose = np.logical_or.reduceat(outlines.unmatched, first)
        self._levels = [_Level(sides, first, count, loose)]
        self._ring_boxes = enclose_runs(sides, _groups(ring)[0]), *_groups(area)
        area = area[ring]
        while len(area) > used.sum():
            area, first, count = _cut(*_groups(area), _BRANCHES)
            sides, loose = enclose_runs(sides, first), np.logical_or.reduceat(loose, first)
            self._levels.append(_Level(sides, first, count, loose))

    def enclosed_rings(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the rings within the box of the other area, and their place in the flat pairs."""
        sides, first, count = self._ring_boxes
        guest, host = self._pairs.ravel(), self._pairs[::-1].ravel()
        row, ring = ranges(first[guest], count[guest])
        enclosed = within(sides.take(ring, axis=1), self._levels[-1].sides.take(host[row], axis=1))
        return self._rings[ring[enclosed]], row[enclosed]

    def search(
        self, gap: float, measure: Measure, enough: float = 0, shortest: float = 0
    ) -> np.ndarray:
        """Return for each pair the greatest measure of two segments within `gap` of each other.

        Matched segments must touch, and those under `shortest` may be passed over. The search of
        a pair ends once it exceeds `enough`.
        """
        best = np.zeros(self._pairs.shape[1])
        stack = [(len(self._levels), np.arange(len(best)), self._pairs)]
        while stack:
            depth, pair, boxes = stack.pop()
            pending = np.flatnonzero(best[pair] <= enough)
            if len(pending) > _BATCH:
                parts = np.array_split(pending, -(-len(pending) // _BATCH))
                stack += [(depth, pair[part], boxes.take(part, axis=1)) for part in parts]
            elif len(pending) and depth:
                row, boxes = self._open(depth - 1, boxes.take(pending, axis=1), gap, shortest)
                pair = pair[pending[row]]
                # One try for each pair goes first, and mostly spares the rest.
                leads = _middles(pair)
                stack += [(depth - 1, pair[k], boxes.compress(k, axis=1)) for k in (~leads, leads)]
            elif len(pending):
                values = measure(*map(self._segments, boxes.take(pending, axis=1)))
                np.maximum.at(best, pair[pending], values.astype(float))
        return best

    def _open(
        self, depth: int, boxes: np.ndarray, gap: float, shortest: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return pairs of contents that come within `gap`, and the column that each is from."""
        gaps = np.where(self._levels[depth].loose[boxes].any(axis=0), gap, ROUNDING)
        own_row, own, own_sides = self._reaching(depth, boxes[0], boxes[1], gaps, shortest)
        facing_row, facing, facing_sides = self._reaching(depth, boxes[1], boxes[0], gaps, shortest)
        count = np.bincount(facing_row, minlength=boxes.shape[1])
        i, j = ranges((np.cumsum(count) - count)[own_row], count[own_row])
        sides = own_sides.take(i, axis=1), facing_sides.take(j, axis=1)
        close = np.flatnonzero(near(*sides, gaps[own_row][i]))
        i, j = i[close], j[close]
        return own_row[i], np.array([own[i], facing[j]])

    def _reaching(
        self, depth: int, boxes: np.ndarray, targets: np.ndarray, gaps: np.ndarray, shortest: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the row, position and sides of the contents within a gap of their target."""
        level = self._levels[depth]
        count = level.size[boxes]
        row, inner = ranges(level.first[boxes], count)
        if depth:
            sides = self._levels[depth - 1].sides.take(inner, axis=1)
        else:
            sides = enclose_segments(*self._segments(inner)[:2])
        target = level.sides.take(targets, axis=1).repeat(count, axis=1)
        long = (sides[2:] - sides[:2]).sum(axis=0) >= shortest
        close = np.flatnonzero(long & near(sides, target, gaps.repeat(count)))
        return row[close], inner[close], sides.take(close, axis=1)

    def _segments(self, steps: np.ndarray) -> Segments:
        path, unmatched = self._outlines.path, self._outlines.unmatched
        tail, head = (rescale(path.take(at), self._scale) for at in (steps, steps + 1))
        return Segments(tail, head, unmatched.take(steps))


def _cut(first: np.ndarray, count: np.ndarray, size: int) -> tuple[np.ndarray, ...]:
    """Cut ranges into parts of at most `size`; return each part's range, first item and count."""
    row, nth = ranges(np.zeros_like(count), -(-count // size))
    return row, first[row] + size * nth, np.minimum(count[row] - size * nth, size)


def _groups(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first position and the count of each of some sorted labels."""
    count = np.bincount(labels)
    return np.cumsum(count) - count, count


def _middles(labels: np.ndarray) -> np.ndarray:
    """Mark the middle one of each run of equal labels."""
    edges = np.flatnonzero(np.diff(labels, prepend=-1, append=-1))
    marked = np.zeros(len(labels), dtype=bool)
    marked[(edges[:-1] + edges[1:]) // 2] = True
    return marked
