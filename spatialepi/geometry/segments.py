"""How pairs of straight segments lie to each other."""

from typing import NamedTuple

import numpy as np

ROUNDING = 1e-7  # metres: what arithmetic on coordinates can lose
JOINED, MET = 1, 2


class Segments(NamedTuple):
    """Their ends are complex numbers of metres."""

    tail: np.ndarray
    head: np.ndarray
    unmatched: np.ndarray


def contact(own: Segments, facing: Segments, tolerance: float) -> np.ndarray:
    """Return MET where they cross or touch, or come within the tolerance if either is unmatched.

    Matched segments with an end in common are only JOINED, and the rest are zero.
    """
    loose = own.unmatched | facing.unmatched
    gap = np.where(loose, tolerance, ROUNDING)
    touch, cross = np.zeros_like(loose), np.ones_like(loose)
    for first, second in (own, facing), (facing, own):
        tail, head, length = _seen_from(first, second)
        clear = np.minimum(abs(tail.imag), abs(head.imag)) > ROUNDING  # or the side is unsure
        cross &= clear & (tail.imag * head.imag < 0)
        for end in tail, head:
            touch |= abs(end - end.real.clip(0, length)) <= gap
    joined = [a == b for a in (own.tail, own.head) for b in (facing.tail, facing.head)]
    return (touch | cross) * np.where(np.any(joined, axis=0) & ~loose, JOINED, MET)


def length_alongside(own: Segments, facing: Segments, gap: float) -> np.ndarray:
    """Return the length of each segment's shadow on the other, if all cast from within `gap`.

    It is zero where both are matched.
    """
    tail, head, length = _seen_from(facing, own)
    ends = [end.real.clip(0, length) for end in (tail, head)]
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = (head.imag - tail.imag) / (head.real - tail.real)
        close = [abs(tail.imag + slope * (end - tail.real)) <= gap for end in ends]
    return abs(ends[1] - ends[0]) * (close[0] & close[1] & (own.unmatched | facing.unmatched))


def _seen_from(base: Segments, other: Segments) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Lay `base` from zero along the real axis; return the other's ends, and the base's length."""
    step = base.head - base.tail
    length = abs(step)
    turn = np.divide(step.conj(), length, out=np.ones_like(step), where=length > 0)
    return (other.tail - base.tail) * turn, (other.head - base.tail) * turn, length
