"""Successes in `size` trials, each with log-odds eta."""

import math

import numpy as np
from scipy.special import expit

from spatialepi.gmrf.elementary import exp, log
from spatialepi.spec.family import Family


def _row(y: float, size: float, eta: float, parameter: float) -> tuple[float, float]:
    odds = exp(-abs(eta))  # of the less likely result, so that nothing overflows
    chance = (1.0 if eta > 0 else odds) / (1 + odds)
    return y * eta - size * (max(eta, 0.0) + log(1 + odds)), y - size * chance


def _constant(y: float, size: float, parameter: float) -> float:
    return math.lgamma(size + 1) - math.lgamma(y + 1) - math.lgamma(size - y + 1)


def _step(y: float, size: float, parameter: float) -> float:
    return (size - y) / (y + 1)


FAMILY = Family(
    "binomial",
    "binomial",
    "logit",
    "count",
    _row,
    _constant,
    _step,
    simulate=lambda rng, size, eta, _: rng.binomial(np.asarray(size, np.int64), expit(eta)),
    pymc=lambda pt, size, eta, _: ("Binomial", {"n": size, "logit_p": eta}),
)
