"""Counts that are Poisson with probability psi, as in PyMC, and otherwise zero."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from spatialepi.gmrf.elementary import exp, log
from spatialepi.spec.families.poisson import counts
from spatialepi.spec.family import Family
from spatialepi.spec.hyperparameter import proportion


def _row(y: float, size: float, eta: float, psi: float) -> tuple[float, float]:
    mean = size * exp(eta)
    if y > 0:
        return y * eta - mean, y - mean
    by_chance = psi * exp(-mean)
    zero = 1 - psi + by_chance
    return log(zero), -mean * by_chance / zero


def _constant(y: float, size: float, psi: float) -> float:
    return math.log(psi) + y * math.log(size) - math.lgamma(y + 1) if y > 0 else 0.0


def _step(y: float, size: float, psi: float) -> float:
    return size / (y + 1) if y > 0 else psi * size


def _simulate(rng: np.random.Generator, size: Any, eta: np.ndarray, psi: Any) -> np.ndarray:
    drawn = counts(rng, size * np.exp(eta))
    return drawn * (rng.random(drawn.shape) < psi)


FAMILY = Family(
    "zero_inflated_poisson",
    "zero-inflated Poisson",
    "log",
    "count",
    _row,
    _constant,
    _step,
    _simulate,
    pymc=lambda pt, size, eta, psi: ("ZeroInflatedPoisson", {"psi": psi, "mu": size * pt.exp(eta)}),
    parameter=lambda unit: replace(proportion("psi"), typical=0.8),
    thinning=lambda psi: psi,
)
