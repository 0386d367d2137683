"""Counts with mean ``mu = size * exp(eta)`` and variance ``mu + mu^2 / alpha``."""

import math
from typing import Any

import numpy as np

from spatialepi.gmrf.elementary import exp, log1p
from spatialepi.spec.families.poisson import counts
from spatialepi.spec.family import Family
from spatialepi.spec.hyperparameter import Hyperparameter
from spatialepi.spec.prior import Prior


def _row(y: float, size: float, eta: float, alpha: float) -> tuple[float, float]:
    mean = size * exp(eta)
    excess = mean / alpha
    return y * eta - (y + alpha) * log1p(excess), (y - mean) / (1 + excess)


def _constant(y: float, size: float, alpha: float) -> float:
    if y == 0:
        return 0.0
    if alpha < 1e3:
        rising = math.lgamma(y + alpha) - math.lgamma(alpha) - y * math.log(alpha)
    else:  # Stirling's series, since the difference above would lose its digits
        rising = (y + alpha - 0.5) * math.log1p(y / alpha) - y - y / (12 * alpha * (y + alpha))
    return rising + y * math.log(size) - math.lgamma(y + 1)


def _step(y: float, size: float, alpha: float) -> float:
    return size * (1 + y / alpha) / (y + 1)


def _simulate(rng: np.random.Generator, size: Any, eta: np.ndarray, alpha: Any) -> np.ndarray:
    return counts(rng, rng.gamma(alpha, size * np.exp(eta) / alpha))


FAMILY = Family(
    "negative_binomial",
    "negative binomial",
    "log",
    "count",
    _row,
    _constant,
    _step,
    _simulate,
    pymc=lambda pt, size, eta, alpha: (
        "NegativeBinomial",
        {"mu": size * pt.exp(eta), "alpha": alpha},
    ),
    # On this scale the prior lets the model shrink to Poisson.
    parameter=lambda unit: Hyperparameter("alpha", Prior("Exponential", lam=1), 20.0, power=-0.5),
)
