"""Rank-normalised effective sample size and R-hat (Vehtari et al., 2021), for many rows at once.

ArviZ gives the same figures, but takes longer over thousands of rates than sampling does.
"""

import math
from functools import cache

import numpy as np
from scipy.special import ndtri

from spatialepi.gmrf.native import at, kernel


def bulk_mixing(
    values: np.ndarray, chains: int, order: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the bulk ESS and R-hat of each row of draws; NaN for a row that never changes.

    `order` is ``np.argsort(values)``, if the caller has it already.
    """
    length = values.shape[1] // chains // 2
    if length < 2:
        return np.zeros(len(values)), np.full(len(values), np.inf)
    halved = np.ascontiguousarray(values[:, -2 * length * chains :], float)
    if order is None or order.shape != halved.shape:
        order = np.argsort(halved)
    return _mixing(halved, order, *_tables(chains, length))


def r_hat(values: np.ndarray, chains: int) -> np.ndarray:
    """Return the larger of the R-hats for location and for spread."""
    folded = abs(values - np.median(values, axis=1, keepdims=True))
    return np.fmax(bulk_mixing(values, chains)[1], bulk_mixing(folded, chains)[1])


@cache
def _tables(chains: int, length: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the normal score of each whole and half rank, and each draw's slot by half chain."""
    count = 2 * chains * length
    scores = ndtri((1 + np.arange(2 * count) / 2 - 0.375) / (count + 0.25))
    draw, chain = np.divmod(np.arange(count), chains)
    return scores, chain * 2 * length + draw, length


@kernel
def _mixing(
    values: np.ndarray, order: np.ndarray, scores: np.ndarray, slots: np.ndarray, length: int
) -> tuple[np.ndarray, np.ndarray]:
    rows, count = values.shape
    ess, ratio, z = np.empty(rows), np.empty(rows), np.empty(count)
    for i in range(rows):
        first = 0
        for rank in range(1, count + 1):
            if rank == count or values[i, order[i, at(rank)]] != values[i, order[i, at(first)]]:
                for tied in range(first, rank):
                    z[slots[order[i, at(tied)]]] = scores[at(first + rank - 1)]
                first = rank
        total = squares = 0.0
        for start in range(0, count, length):
            mean = 0.0
            for s in range(start, start + length):
                mean += z[at(s)] / length
            for s in range(start, start + length):
                z[at(s)] -= mean
            total, squares = total + mean, squares + mean**2
        halves = count // length
        within = _covariance(z, length, 0) * length / (length - 1)
        pooled = within * (length - 1) / length + (squares - total**2 / halves) / (halves - 1)
        ratio[i] = math.sqrt(pooled / within)
        time = max(_correlation_time(z, length, within, pooled), 1 / math.log10(count))
        ess[i] = count / time if pooled > 0 else math.nan
    return ess, ratio


@kernel
def _covariance(z: np.ndarray, length: int, lag: int) -> float:
    total = 0.0
    for start in range(0, len(z), length):
        for s in range(start, start + length - lag):
            total += z[at(s)] * z[at(s + lag)]
    return total / len(z)


@kernel
def _correlation_time(z: np.ndarray, length: int, within: float, pooled: float) -> float:
    """Sum autocorrelations in pairs, while they stay positive and fall (Geyer, 1992)."""
    time, least, even = -1.0, math.inf, 1.0
    for lag in range(0, length - 2, 2):
        if lag:
            even = 1 - (within - _covariance(z, length, lag)) / pooled
        pair = even + 1 - (within - _covariance(z, length, lag + 1)) / pooled
        if pair <= 0 or lag + 4 >= length:
            break
        least = min(least, pair)
        time += 2 * least
    return time + max(even, 0.0)
