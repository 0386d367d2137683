"""Pareto-smoothed importance sampling (Vehtari et al., 2024), for many rows at once."""

import math

import numpy as np
from scipy.special import softmax


def smoothed_weights(log_ratios: np.ndarray, efficiency: float = 1.0) -> tuple[np.ndarray, ...]:
    """Return normalised weights for each row of log ratios, and each row's Pareto k.

    `efficiency` is the draws' effective sample size over their number. A row whose largest ratios
    are tied has no tail to fit: it stays as it is, with a k of 0.
    """
    count = log_ratios.shape[1]
    length = max(
        int(3 * math.sqrt(count / efficiency) if count * efficiency > 225 else count / 5), 2
    )
    ratios = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True))
    largest = np.argsort(ratios)[:, -length - 1 :]
    cutoff, tail = np.hsplit(np.take_along_axis(ratios, largest, axis=1), [1])
    with np.errstate(all="ignore"):
        k, scale = _generalised_pareto(tail - cutoff)
        levels = (np.arange(length) + 0.5) / length
        fitted = np.minimum(cutoff + scale * np.expm1(-k * np.log1p(-levels)) / k, 1.0)
    np.put_along_axis(ratios, largest[:, 1:], np.where(np.isfinite(fitted), fitted, tail), axis=1)
    # Ties at zero mean that a few draws hold all the weight.
    k = np.where(np.isfinite(k), k, np.where(cutoff > 0, 0.0, np.inf))
    return ratios / ratios.sum(axis=1, keepdims=True), k[:, 0]


def _generalised_pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Estimate shape and scale from sorted rows, by Zhang and Stephens's profile likelihood."""
    length = excess.shape[1]
    points = 30 + math.isqrt(length)
    quartile = excess[:, [int(length / 4 + 0.5) - 1]]
    grid = 1 / excess[:, -1:] + (1 - np.sqrt(points / (np.arange(points) + 0.5))) / (3 * quartile)
    shapes = np.log1p(-grid[..., None] * excess[:, None]).mean(axis=2)
    profile = length * (np.log(-grid / shapes) - shapes - 1)
    rate = np.vecdot(softmax(profile, axis=1), grid)[:, None]
    shape = np.log1p(-rate * excess).mean(axis=1, keepdims=True)
    # Ten imagined draws at 0.5 steady the shape of a short tail.
    return (length * shape + 5) / (length + 10), -shape / rate
