"""Which points of a set of rings coincide, and which of them merely lie along the way."""

import numpy as np
import pandas as pd

_BATCH = 60_000  # points
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


def batches(size: int) -> list[slice]:
    """Cut a length into parts that stay in the cache through many passes."""
    return [slice(start, min(start + _BATCH, size)) for start in range(0, size, _BATCH)]


def hash_places(points: np.ndarray, *, geographic: bool) -> np.ndarray:
    """Return 64 bits for each point; among ten million, one false match has odds of 3 in 1e6."""
    keys = np.empty(len(points), dtype=np.uint64)
    for batch in batches(len(points)):
        x, y = points.real[batch] + 0.0, points.imag[batch] + 0.0  # adding zero makes -0.0 into 0.0
        if geographic:
            x[x == -180] = 180
        np.bitwise_xor(pd.util.hash_array(x), y.view(np.uint64), out=keys[batch])
    return keys


def representatives(keys: np.ndarray) -> np.ndarray:
    """Return for each 64-bit key the position of one that stands for all its equals.

    All keys write their position to a slot of a table and read back the winner's, which is
    quicker than probing. Those that lose to a different key play again among themselves.
    """
    bits = len(keys).bit_length()
    slot = keys * _SCRAMBLE
    slot >>= 64 - bits
    slot = slot.view(np.int64)
    table = np.empty(1 << bits, dtype=np.min_scalar_type(len(keys)))
    table[slot] = np.arange(len(keys), dtype=table.dtype)
    chosen = slot  # fresh memory for millions of points costs as much as a pass over them
    chosen[:] = table.take(slot, mode="wrap")  # which spares the test of bounds
    lost = np.flatnonzero(keys.take(chosen, mode="wrap") != keys)
    if lost.size:
        chosen[lost] = lost[representatives(keys[lost] * _SCRAMBLE)]
    return chosen


def landmarks(representative: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of the points that tell who meets where, and which lead to lone ones.

    A lone point, which coincides with no other, tells nothing. Nor does one within a run that two
    rings pass together, with nothing else touching it or its ends. A ring's first and last points
    are always kept, since they coincide with each other.
    """
    visits = np.zeros(len(representative), dtype=np.uint32)
    np.add.at(visits, representative, np.uint32(1))
    alone, echo = visits == 1, (visits == 2).take(representative, mode="wrap")
    echo &= visits == 0  # the one of two visits that does not stand for both
    kept, amid = ~alone, echo[:-2] & echo[1:-1] & echo[2:]
    for batch in batches(len(amid)):
        before, here, after = (representative[k:][batch] for k in range(3))
        within = amid[batch] & ((before - here) * (after - here) == -1)
        kept[1:][batch][within] = kept[here[within]] = False
    position = np.flatnonzero(kept)
    return position, alone.take(position + 1, mode="clip")
