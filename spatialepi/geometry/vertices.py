"""Which points of a set of rings coincide, and which of them merely lie along the way."""

import numpy as np
import pandas as pd

_BATCH = 60_000  # points; hashing makes many passes, which are quicker within the cache
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio


def hash_places(points: np.ndarray, *, geographic: bool) -> np.ndarray:
    """Return 64 bits for each point; among ten million, one false match has odds of 3 in 1e6."""
    keys = np.empty(len(points), dtype=np.uint64)
    for start in range(0, len(points), _BATCH):
        batch = slice(start, start + _BATCH)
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


def landmarks(representative: np.ndarray) -> np.ndarray:
    """Return the positions of all points but those within a run where nothing new meets.

    One ring passes such a run alone, or two in opposite directions, and nothing else touches it
    or its ends. So a single segment from end to end says all about who meets there. A ring's
    first and last points are always kept, since they coincide with each other.
    """
    visits = np.bincount(representative, minlength=len(representative))
    once, twice = visits == 1, (visits == 2).take(representative)
    plain = (representative[:-1] == representative[1:] + 1) & twice[:-1] & twice[1:]
    plain |= once[:-1] & once[1:]
    kept = np.ones(len(representative), dtype=bool)
    kept[1:-1] = ~(plain[:-1] & plain[1:])
    # Only the ring that does not stand for a shared run has found it so far.
    kept[representative[~kept]] = False
    return np.flatnonzero(kept)
