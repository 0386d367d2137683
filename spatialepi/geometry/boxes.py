"""Bounding boxes, as arrays whose rows are west, south, east and north."""

import numpy as np

OUTWARDS = np.array([[-1.0], [-1.0], [1.0], [1.0]])
_BATCH = 1024  # pieces, whose points stay in the cache
_OUTERMOST = (np.minimum, np.minimum, np.maximum, np.maximum)


def enclose_runs(sides: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Return one box around those from each start to the next."""
    boxes = np.empty((4, len(starts)))
    for pick, side, out in zip(_OUTERMOST, sides, boxes, strict=True):
        pick.reduceat(side, starts, out=out)
    return boxes


def enclose_pieces(path: np.ndarray, first: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Return one box around each of some short pieces of a path of complex points."""
    boxes, offsets = np.empty((4, len(first))), np.arange(steps.max(initial=0) + 1)[:, None]
    for start in range(0, len(first), _BATCH):
        batch = slice(start, start + _BATCH)
        at = first[batch] + np.minimum(offsets, steps[batch])
        points = path.take(at, mode="wrap").view(float)
        boxes[:2, batch] = points.min(axis=0).reshape(-1, 2).T
        boxes[2:, batch] = points.max(axis=0).reshape(-1, 2).T
    return boxes


def enclose_segments(tail: np.ndarray, head: np.ndarray) -> np.ndarray:
    """Return one box around each segment, whose ends are complex numbers."""
    ends = [(tail.real, head.real), (tail.imag, head.imag)] * 2
    return np.array([pick(*both) for pick, both in zip(_OUTERMOST, ends, strict=True)])


def near(first: np.ndarray, second: np.ndarray, gap: np.ndarray) -> np.ndarray:
    """Return which boxes are no further than a gap from their partners."""
    apart = np.maximum(first[:2] - second[2:], second[:2] - first[2:])
    np.maximum(apart, 0, out=apart)
    apart *= apart
    return apart[0] + apart[1] <= gap * gap


def within(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    """Return which boxes lie wholly in their partners."""
    return ((inner[:2] >= outer[:2]) & (inner[2:] <= outer[2:])).all(axis=0)
