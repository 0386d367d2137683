"""Counts with mean and variance ``size * exp(eta)``."""

import math

import numpy as np

from spatialepi.gmrf.elementary import exp
from spatialepi.spec.family import Family

# NumPy refuses a larger mean, which a vague prior can give.
_LARGEST_MEAN = 1e18


def _row(y: float, size: float, eta: float, parameter: float) -> tuple[float, float]:
    mean = size * exp(eta)
    return y * eta - mean, y - mean


def _constant(y: float, size: float, parameter: float) -> float:
    return y * math.log(size) - math.lgamma(y + 1)


def _step(y: float, size: float, parameter: float) -> float:
    return size / (y + 1)


def counts(rng: np.random.Generator, mean: np.ndarray) -> np.ndarray:
    """Draw Poisson counts."""
    return rng.poisson(np.fmin(mean, _LARGEST_MEAN))


FAMILY = Family(
    "poisson",
    "Poisson",
    "log",
    "count",
    _row,
    _constant,
    _step,
    simulate=lambda rng, size, eta, _: counts(rng, size * np.exp(eta)),
    pymc=lambda pt, size, eta, _: ("Poisson", {"mu": size * pt.exp(eta)}),
)
