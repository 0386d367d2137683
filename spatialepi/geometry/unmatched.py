"""The segments of outline that no other area matches, and which of them run side by side."""

from dataclasses import dataclass

import numpy as np
import shapely

from spatialepi.geometry.boxes import OUTWARDS, Boxes
from spatialepi.geometry.outlines import Outlines, rescale
from spatialepi.gmrf.ranges import ranges

_FEW = 32  # segments in an area; beyond that, trying every pair is slower than a GEOS index
_PIECE = 32  # segments
_BATCH = 4096  # pairs of areas


@dataclass(frozen=True)
class Unmatched:
    """Segments in the order of their areas, with points as complex numbers of metres."""

    tail: np.ndarray
    head: np.ndarray
    boxes: Boxes  # of segments
    pieces: Boxes  # of several segments each

    @classmethod
    def of(cls, outlines: Outlines, scale: np.ndarray) -> "Unmatched":
        """Collect the segments on coasts, gaps, overlaps and T-junctions."""
        starts, count = outlines.open_steps()
        tail, head = (rescale(outlines.path.take(at), scale) for at in (starts, starts + 1))
        boxes = Boxes.around(tail, head, count)
        return cls(tail, head, boxes, boxes.merged(_PIECE))

    def lines(self, areas: np.ndarray) -> np.ndarray:
        """Return each area's segments, joined up, as one geometry."""
        distinct, position = np.unique(areas, return_inverse=True)
        owner, segment = ranges(self.boxes.first[distinct], self.boxes.count[distinct])
        tail, head = self.tail[segment], self.head[segment]
        begins = np.diff(owner, prepend=-1) > 0
        begins[1:] |= tail[1:] != head[:-1]
        runs = np.flatnonzero(begins)
        points = np.insert(head, runs, tail[runs])
        offsets = (
            np.append(runs + np.arange(len(runs)), len(points)),
            np.searchsorted(owner[runs], np.arange(len(distinct) + 1)),
        )
        return shapely.from_ragged_array(
            shapely.GeometryType.MULTILINESTRING, points.view(float).reshape(-1, 2), offsets
        )[position]

    def longest_alongside(self, owner: np.ndarray, other: np.ndarray, gap: float) -> np.ndarray:
        """Return a length for which each two areas are sure to run within `gap` of each other.

        It is that of a single segment, and zero where either area has more than a few.
        """
        longest = np.zeros(len(owner))
        simple = np.flatnonzero(np.maximum(*self.boxes.count[[owner, other]]) <= _FEW)
        extents = self.pieces.extents() + gap * OUTWARDS
        for start in range(0, len(simple), _BATCH):
            batch = simple[start : start + _BATCH]
            pair, own = self.boxes.reaching(owner[batch], extents.take(other[batch], axis=1))
            facing_pair, facing = self.boxes.reaching(
                other[batch], extents.take(owner[batch], axis=1)
            )
            count = np.bincount(facing_pair, minlength=len(batch))
            row, partner = ranges((np.cumsum(count) - count)[pair], count[pair])
            np.maximum.at(longest, batch[pair[row]], self._stretch(own[row], facing[partner], gap))
        return longest

    def _stretch(self, own: np.ndarray, facing: np.ndarray, gap: float) -> np.ndarray:
        """Return the length of each segment's shadow on another, if all cast from within `gap`."""
        origin = self.tail[facing]
        step = self.head[facing] - origin
        length = np.abs(step)
        with np.errstate(divide="ignore", invalid="ignore"):
            turn = step.conj() * (1 / length)
            tail, head = (self.tail[own] - origin) * turn, (self.head[own] - origin) * turn
            slope = (head.imag - tail.imag) / (head.real - tail.real)
            ends = [np.minimum(np.maximum(end.real, 0), length) for end in (tail, head)]
            close = [abs(tail.imag + slope * (end - tail.real)) <= gap for end in ends]
            return np.where(close[0] & close[1], abs(ends[1] - ends[0]), 0)
