"""Where each ring lies among the coordinates of all shapes, and which way it turns."""

from dataclasses import dataclass

import numpy as np
import shapely

from spatialepi.geometry.vertices import batches


@dataclass(frozen=True)
class Rings:
    """The rings in the order of their areas."""

    first: np.ndarray  # position in the path
    last: np.ndarray
    area: np.ndarray
    size: np.ndarray  # of the surface within, in the map's units; negative for a hole
    backwards: np.ndarray  # whether the area's inside is to the right

    @property
    def steps(self) -> np.ndarray:
        """The number of segments in each ring."""
        return self.last - self.first

    @classmethod
    def along(cls, path: np.ndarray, shapes: np.ndarray, several: np.ndarray) -> "Rings":
        """Find the rings. Only shapes that may have `several` are taken apart, which is slow."""
        parts, owner = shapely.get_parts(shapes[several], return_index=True)
        rings, part = shapely.get_rings(parts, return_index=True)
        single = np.delete(np.arange(len(shapes)), several)
        area = np.append(single, several[owner[part]])
        count = shapely.get_num_coordinates(np.append(shapes[single], rings))
        role = np.append(np.ones(len(single)), np.where(np.diff(part, prepend=-1), 1, -1))
        order = np.argsort(area, kind="stable")
        order = order[count[order] > 0]
        area, count, role = area[order], count[order], role[order]
        last = np.cumsum(count) - 1
        first = last + 1 - count
        size = _signed_sizes(path, first, last)
        return cls(first, last, area, abs(size) * role, size * role < 0)


def _signed_sizes(path: np.ndarray, first: np.ndarray, last: np.ndarray) -> np.ndarray:
    """Sum trapezia, which come out positive for a ring that runs anticlockwise."""
    strips = np.empty(len(path))
    for batch in batches(len(path) - 1):
        tail, head = path[:-1][batch], path[1:][batch]
        np.multiply(tail.real + head.real, head.imag - tail.imag, out=strips[batch])
    strips[last] = 0
    return np.add.reduceat(strips, first) / 2
