"""The segments of outline that no other area matches, and which of them run side by side."""

from dataclasses import dataclass

import numpy as np
import shapely

from spatialepi.geometry.outlines import Outlines
from spatialepi.gmrf.ranges import ranges

_FEW = 32  # segments in an area; beyond that, trying every pair is slower than a GEOS index
_BATCH = 4096  # pairs of areas


@dataclass(frozen=True)
class Unmatched:
    """Segments in the order of their areas, with points as complex numbers of metres."""

    tail: np.ndarray
    head: np.ndarray
    first: np.ndarray  # by area
    count: np.ndarray  # by area

    @classmethod
    def of(cls, outlines: Outlines, scale: np.ndarray) -> "Unmatched":
        """Collect the segments on coasts, gaps, overlaps and T-junctions."""
        starts = outlines.open_segments()
        tail, head = (
            (outlines.points.take(at, axis=0) * scale).view(complex).ravel()
            for at in (starts, starts + 1)
        )
        count = np.bincount(outlines.area[starts], minlength=outlines.n_areas)
        return cls(tail, head, np.cumsum(count) - count, count)

    def bounds(self, padding: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the areas that have segments, and west, south, east and north of them."""
        areas = np.flatnonzero(self.count)
        sides, first = _sides(self.tail, self.head), self.first[areas]
        low, high = (
            np.minimum.reduceat(sides[:2], first, 1),
            np.maximum.reduceat(sides[2:], first, 1),
        )
        return areas, np.vstack([low - padding, high + padding]).T

    def lines(self, areas: np.ndarray) -> np.ndarray:
        """Return each area's segments, joined up, as one geometry."""
        distinct, position = np.unique(areas, return_inverse=True)
        owner, segment = ranges(self.first[distinct], self.count[distinct])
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
        simple = np.flatnonzero(np.maximum(self.count[owner], self.count[other]) <= _FEW)
        sides = _sides(self.tail, self.head)
        areas, bounds = self.bounds(gap)
        boxes = np.full((4, len(self.count)), np.nan)
        boxes[:, areas] = bounds.T
        for start in range(0, len(simple), _BATCH):
            batch = simple[start : start + _BATCH]
            pair, own = self._within(owner[batch], boxes[:, other[batch]], sides)
            facing_pair, facing = self._within(other[batch], boxes[:, owner[batch]], sides)
            count = np.bincount(facing_pair, minlength=len(batch))
            row, partner = ranges((np.cumsum(count) - count)[pair], count[pair])
            np.maximum.at(longest, batch[pair[row]], self._stretch(own[row], facing[partner], gap))
        return longest

    def _within(
        self, areas: np.ndarray, boxes: np.ndarray, sides: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return positions among `areas`, and those of their segments that reach their box."""
        count = self.count[areas]
        row, segment = ranges(self.first[areas], count)
        sides, boxes = sides.take(segment, axis=1), boxes.repeat(count, axis=1)
        reach = np.flatnonzero(((sides[:2] <= boxes[2:]) & (sides[2:] >= boxes[:2])).all(axis=0))
        return row[reach], segment[reach]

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


def _sides(tail: np.ndarray, head: np.ndarray) -> np.ndarray:
    ends = [(tail.real, head.real), (tail.imag, head.imag)]
    return np.array([extreme(*axis) for extreme in (np.minimum, np.maximum) for axis in ends])
