"""Gaussian stand-ins for the rows' likelihoods, by expectation propagation.

By Stein's identity, a site matches the mean and variance of its row's tilted distribution when
its slope, ``b - w zeta``, is the least-squares line through the log-likelihood's slope under that
distribution. The same line makes the sampler's kicks as small as they can be.
"""

import math
from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.native import kernel
from spatialepi.spec.likelihood import Rows, value_and_slope

#: Gauss-Hermite rules, as a row of nodes and a row of weights. Errors add up over many wide rows.
ROUGH, USUAL, FINE = (np.array(np.polynomial.hermite_e.hermegauss(n)) for n in (5, 7, 21))


class Tilted(NamedTuple):
    """Each row's zeta, as masses at the points ``centre + sd * rule[0]``."""

    centre: np.ndarray
    sd: np.ndarray
    masses: np.ndarray
    rule: np.ndarray

    def moments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each row's mean, standard deviation and skewness."""
        first, second, third = self.rule[0] ** np.arange(1, 4)[:, None] @ self.masses.T
        spread = np.sqrt((second - first**2).clip(1e-6))
        skewness = (third - 3 * first * second + 2 * first**3) / spread**3
        return self.centre + self.sd * first, self.sd * spread, skewness.clip(-2, 2)


def untilted(rows: int, centre: float, sd: float, rule: np.ndarray = USUAL) -> Tilted:
    """Return the same Gaussian for every row."""
    return Tilted(np.full(rows, centre), np.full(rows, sd), np.empty((rows, rule.shape[1])), rule)


@kernel
def match(
    rows: Rows, base: np.ndarray, parameter: float, tilted: Tilted, tilt: np.ndarray,
    w: np.ndarray, b: np.ndarray,
) -> float:  # fmt: skip
    """Set the sites, and return the expected gap between the log-likelihood and them.

    If `tilt` has a power for each row, the masses are first renewed from the sites as they were;
    a power of 0 leaves a row Gaussian. If it is empty, the masses stay as they are.
    """
    centre, sd, masses, rule = tilted
    nodes, weights, count = rule[0], rule[1], rule.shape[1]
    values, slopes = np.empty(count), np.empty(count)
    gap = 0.0
    for i in range(len(base)):
        for k in range(count):
            eta = base[i] + centre[i] + sd[i] * nodes[k]
            values[k], slopes[k] = value_and_slope(
                rows.row, rows.step, rows.lower[i], rows.upper[i], rows.size[i], eta, parameter
            )
        total, entropy = 0.0, 0.0
        if len(tilt):
            for k in range(count):
                offset = sd[i] * nodes[k]
                site = offset * (b[i] - w[i] * (centre[i] + offset / 2))
                excess = min(max(tilt[i] * (values[k] - values[count // 2] - site), -700.0), 5.0)
                masses[i, k] = weights[k] * math.exp(excess)
                total += masses[i, k]
                entropy -= masses[i, k] * excess
            for k in range(count):
                masses[i, k] /= total
        mean = square = slope = product = value = convex = 0.0
        for k in range(count):
            mean += masses[i, k] * nodes[k]
            square += masses[i, k] * nodes[k] ** 2
            slope += masses[i, k] * slopes[k]
            product += masses[i, k] * slopes[k] * nodes[k]
            value += masses[i, k] * values[k]
            convex += masses[i, k] * max(slopes[k] - slopes[max(k - 1, 0)], 0.0)
        variance, zeta = max(square - mean**2, 1e-6), centre[i] + sd[i] * mean
        # Where the likelihood is convex, the site curves just enough to have a peak nearby.
        floor = min(slope**2 / 2, 4 * convex / sd[i])
        w[i] = max((slope * mean - product) / (variance * sd[i]), floor)
        b[i] = slope + w[i] * zeta
        gap += value - b[i] * zeta + w[i] * (zeta**2 + variance * sd[i] ** 2) / 2
        if len(tilt):  # less the tilted distribution's divergence from its own Gaussian
            gap += entropy / total + math.log(total / math.sqrt(variance)) + square / 2
    return gap
