"""Gaussian stand-ins for the rows' likelihoods, by expectation propagation.

By Stein's identity, a site matches the mean and variance of its row's tilted distribution when
its slope, ``b - w zeta``, is the least-squares line through the log-likelihood's slope under that
distribution. The same line makes the sampler's kicks as small as they can be.
"""

from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.elementary import exp, log
from spatialepi.gmrf.native import at, kernel
from spatialepi.spec.likelihood import BLOCK, Rows, evaluate

#: Gauss-Hermite rules, as a row of nodes and a row of weights. Errors add up over many wide rows.
ROUGH, USUAL, FINE = (np.array(np.polynomial.hermite_e.hermegauss(n)) for n in (5, 7, 21))


class Tilted(NamedTuple):
    """Each row's zeta, as masses at the points ``centre + sd * rule[0]``."""

    centre: np.ndarray
    sd: np.ndarray
    #: Nodes by rows.
    masses: np.ndarray
    rule: np.ndarray

    def moments(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each row's mean, standard deviation and skewness."""
        first, second, third = self.rule[0] ** np.arange(1, 4)[:, None] @ self.masses
        spread = np.sqrt((second - first**2).clip(1e-6))
        skewness = (third - 3 * first * second + 2 * first**3) / spread**3
        return self.centre + self.sd * first, self.sd * spread, skewness.clip(-2, 2)


def untilted(rows: int, centre: float, sd: float, rule: np.ndarray = USUAL) -> Tilted:
    """Return the same Gaussian for every row."""
    return Tilted(np.full(rows, centre), np.full(rows, sd), np.empty((rule.shape[1], rows)), rule)


@kernel
def match(
    rows: Rows, base: np.ndarray, parameter: float, tilted: Tilted, tilt: np.ndarray,
    w: np.ndarray, b: np.ndarray,
) -> float:  # fmt: skip
    """Set the sites, and return the expected gap between the log-likelihood and them.

    If `tilt` has a power for each row, the masses are first renewed from the sites as they were;
    a power of 0 leaves a row Gaussian. If it is empty, the masses stay as they are.
    """
    work, gap = np.empty((2, tilted.rule.shape[1], BLOCK)), 0.0
    values, slopes, eta = work[0], work[1], np.empty(BLOCK)
    for first in range(0, len(base), BLOCK):
        count = min(BLOCK, len(base) - first)
        for k, node in enumerate(tilted.rule[0]):
            for j in range(count):
                i = at(first + j)
                eta[at(j)] = base[i] + tilted.centre[i] + tilted.sd[i] * node
            evaluate(rows, first, eta[:count], parameter, values[k], slopes[k])
        if len(tilt):
            gap += _renew_masses(first, count, values, tilted, tilt, w, b)
        gap += _fit_lines(first, count, values, slopes, tilted, len(tilt) > 0, w, b)
    return gap


@kernel
def _renew_masses(
    first: int, count: int, values: np.ndarray, tilted: Tilted, tilt: np.ndarray, w: np.ndarray,
    b: np.ndarray,
) -> float:  # fmt: skip
    """Tilt a block of rows. Returns minus their divergence from the untilted rule."""
    centre, sd, masses, rule = tilted
    total, excesses = np.zeros(count), np.zeros(count)
    for k in range(rule.shape[1]):
        node, weight, middle = rule[0, k], rule[1, k], rule.shape[1] // 2
        for j in range(count):
            i = at(first + j)
            site = sd[i] * node * (b[i] - w[i] * (centre[i] + sd[i] * node / 2))
            excess = min(max(tilt[i] * (values[k, at(j)] - values[middle, at(j)] - site), -700), 5)
            mass = masses[k, i] = weight * exp(excess)
            total[at(j)] += mass
            excesses[at(j)] += mass * excess
    result = 0.0
    for j in range(count):
        result += log(total[at(j)]) - excesses[at(j)] / total[at(j)]
        total[at(j)] = 1 / total[at(j)]
    for k in range(rule.shape[1]):
        for j in range(count):
            masses[k, at(first + j)] *= total[at(j)]
    return result


@kernel
def _fit_lines(
    first: int, count: int, values: np.ndarray, slopes: np.ndarray, tilted: Tilted, renewed: bool,
    w: np.ndarray, b: np.ndarray,
) -> float:  # fmt: skip
    """Set the sites of a block of rows, and return their gap."""
    centre, sd, masses, rule = tilted
    sums, gap = np.zeros((5, BLOCK)), 0.0
    means, squares, levels, products, rises = sums[0], sums[1], sums[2], sums[3], sums[4]
    for k, node in enumerate(rule[0]):
        for j in range(count):
            mass = masses[k, at(first + j)]
            means[at(j)] += mass * node
            squares[at(j)] += mass * node**2
            gap += mass * values[k, at(j)]
        for j in range(count):
            mass, slope = masses[k, at(first + j)], slopes[k, at(j)]
            levels[at(j)] += mass * slope
            products[at(j)] += mass * slope * node
            rises[at(j)] += mass * max(slope - slopes[max(k - 1, 0), at(j)], 0.0)
    for j in range(count):
        i, mean, square, slope = at(first + j), means[at(j)], squares[at(j)], levels[at(j)]
        variance, zeta = max(square - mean**2, 1e-6), centre[i] + sd[i] * mean
        # Where the likelihood is convex, the site curves just enough to have a peak nearby.
        floor = min(slope**2 / 2, 4 * rises[at(j)] / sd[i])
        curvature = max((slope * mean - products[at(j)]) / (variance * sd[i]), floor)
        gap += curvature * (variance * sd[i] ** 2 - zeta**2) / 2 - slope * zeta
        # With renewed masses, the divergence counts from their own Gaussian instead of the rule's.
        gap += renewed * (square - log(variance)) / 2
        w[i], b[i] = curvature, slope + curvature * zeta
    return gap
