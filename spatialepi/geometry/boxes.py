"""Bounding boxes, grouped by the area that they belong to."""

from dataclasses import dataclass

import numpy as np

from spatialepi.gmrf.ranges import ranges

OUTWARDS = np.array([[-1.0], [-1.0], [1.0], [1.0]])


@dataclass(frozen=True)
class Boxes:
    """Boxes in the order of their areas."""

    sides: np.ndarray  # rows of west, south, east and north
    count: np.ndarray  # by area

    @classmethod
    def around(cls, tail: np.ndarray, head: np.ndarray, count: np.ndarray) -> "Boxes":
        """Enclose segments, whose ends are complex numbers."""
        ends, sides = (tail.view(float), head.view(float)), np.empty((4, len(tail)))
        sides[:2], sides[2:] = (pick(*ends).reshape(-1, 2).T for pick in (np.minimum, np.maximum))
        return cls(sides, count)

    @property
    def first(self) -> np.ndarray:
        """The position of each area's first box."""
        return np.cumsum(self.count) - self.count

    def merged(self, size: int) -> "Boxes":
        """Return one box around every `size` boxes of an area."""
        count = -(-self.count // size)
        area, nth = ranges(np.zeros_like(count), count)
        return Boxes(self._enclose(self.first[area] + size * nth), count)

    def extents(self) -> np.ndarray:
        """Return the sides of one box around each area's, which are NaN where it has none."""
        sides = np.full((4, len(self.count)), np.nan)
        areas = np.flatnonzero(self.count)
        sides[:, areas] = self._enclose(self.first[areas])
        return sides

    def reaching(self, areas: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return positions among `areas`, and those of their boxes that meet their target box."""
        count = self.count[areas]
        row, box = ranges(self.first[areas], count)
        sides, targets = self.sides.take(box, axis=1), targets.repeat(count, axis=1)
        meet = np.flatnonzero(((sides[:2] <= targets[2:]) & (sides[2:] >= targets[:2])).all(axis=0))
        return row[meet], box[meet]

    def _enclose(self, starts: np.ndarray) -> np.ndarray:
        low, high = self.sides[:2], self.sides[2:]
        return np.vstack(
            [np.minimum.reduceat(low, starts, 1), np.maximum.reduceat(high, starts, 1)]
        )
