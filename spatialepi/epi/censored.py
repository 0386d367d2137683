"""Rates from counts of which some are known only as ranges."""

import numpy as np
from scipy.optimize.elementwise import find_root
from scipy.special import pdtr, pdtrc

from spatialepi.epi.groups import Groups
from spatialepi.epi.tallies import Tally


def stratum_rates(rows: Tally, strata: Groups) -> np.ndarray:
    """Return each stratum's likeliest Poisson rate, given counts and ranges.

    It is the rate that comes back when each range is filled in with its mean at that rate.
    """
    people = strata.sum(rows.exposure * ~np.isnan(rows.lower)).clip(1e-300)
    lower, upper = np.nan_to_num(rows.lower), np.nan_to_num(rows.upper)

    def excess(rates: np.ndarray, unsolved: np.ndarray) -> np.ndarray:
        trial, counts = np.zeros(len(strata)), lower.copy()
        trial[unsolved] = rates
        ranged = (lower < upper) & np.isin(strata.codes, unsolved)
        means = (trial[strata.codes] * rows.exposure)[ranged]
        counts[ranged] = _mean_within(means, lower[ranged], upper[ranged])
        return (strata.sum(counts) / people)[unsolved] - rates

    bracket = strata.sum(lower) / people, strata.sum(upper) / people
    return find_root(excess, bracket, args=(np.arange(len(strata)),), tolerances={"xrtol": 1e-8}).x


def _mean_within(mean: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Return E[y | lower <= y <= upper], which is mean * P(y + 1 in range) / P(y in range)."""
    with np.errstate(all="ignore"):
        within = mean * _mass(mean, lower - 1, upper - 1) / _mass(mean, lower, upper)
    return np.where(np.isfinite(within), within, mean).clip(lower, upper)


def _mass(mean: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> np.ndarray:
    """Take the difference in whichever tail keeps its digits."""
    from_below = pdtr(upper, mean) - np.where(lower > 0, pdtr(lower - 1, mean), 0)
    return np.where(mean < lower, pdtrc(lower - 1, mean) - pdtrc(upper, mean), from_below)
