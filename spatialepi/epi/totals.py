"""Recognising expected counts that add up to the cases, and taking that total out of them.

Nothing here sees more of a hidden count than its range, so no decision can give one away.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from spatialepi.epi.censored import stratum_rates
from spatialepi.epi.groups import Groups
from spatialepi.epi.secret import secret_normals
from spatialepi.epi.tallies import Tally

#: Totals are beyond doubt if outside expected counts would match them less often than this.
_CHANCE = 1e-4
# In standard deviations of a sum of rounding errors.
_SLACK = 4.5
#: The most noise, in Poisson standard deviations. It adds 4% to the variance of a raw ratio.
_NOISE = 0.2


class Carried(NamedTuple):
    """The totals that expected counts add up to, and which rows they count."""

    groups: Groups
    counted: np.ndarray
    totals: np.ndarray
    #: How far rounding may have moved each total.
    slack: np.ndarray
    #: The step to which each row was rounded.
    units: np.ndarray

    @property
    def doubtful(self) -> bool:
        """Whether rounded outside counts could match as well."""
        return bool(np.minimum(2 * self.slack, 1).prod() > _CHANCE)


def carried_totals(rows: Tally, units: np.ndarray, groups: Groups) -> Carried | None:
    """Find whole totals that the ranges allow and that every group's exposure adds up to."""
    expected = np.nan_to_num(rows.exposure)
    least, most = (groups.sum(np.nan_to_num(counts)) for counts in (rows.lower, rows.upper))
    # Equal values may share their rounding error, which then does not cancel.
    _, alike, repeats = np.unique(
        groups.codes + 1j * expected, return_inverse=True, return_counts=True
    )
    spread = np.sqrt(groups.sum(repeats[alike] * units**2) / 12)
    slack = np.minimum(_SLACK * spread, groups.sum(units) / 2) + 1e-6
    # An overall rate may have been worked out with or without the people whose count is empty.
    for counted in (~np.isnan(rows.lower), np.ones(len(expected), bool)):
        totals = groups.sum(expected * counted)
        if np.allclose(totals, totals.round().clip(least, most), rtol=1e-12, atol=slack):
            return Carried(groups, counted, totals, slack, units)
    return None


def traceless_shares(rows: Tally, carried: Carried, others: Iterable[np.ndarray]) -> np.ndarray:
    """Return the exposure's proportions, without the last digits that depend on the cases.

    They are those of a population among `others`, if one gives the exposure to within rounding.
    """
    groups, expected = carried.groups, np.nan_to_num(rows.exposure)
    sums, slack = groups.sum(expected)[groups.codes], carried.slack[groups.codes]

    def shares(values: np.ndarray) -> np.ndarray:
        return values / groups.sum(values).clip(1e-300)[groups.codes]

    for people in (np.where(np.isnan(rows.exposure), 0, column) for column in others):
        if ((people >= 0) & (people == people.round())).all():
            share = shares(people)
            if (abs(share * sums - expected) <= carried.units / 2 + share * slack).all():
                return np.where(np.isnan(rows.exposure), np.nan, people)
    least = groups.sum(np.nan_to_num(rows.lower)).clip(1)[groups.codes]
    blurred = _coarse(least * shares(_noisy(expected, carried.units)))
    return np.where(np.isnan(rows.exposure), np.nan, blurred)


def _noisy(expected: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Drown the pattern of rounding, from which a reader with the populations finds the total.

    Rounding further cannot: one more case moves some row across any step smaller than a case.
    Noise of sqrt(n) units outweighs the rounding errors of all n rows together.
    """
    spread = np.minimum(units * np.sqrt(len(units)), _NOISE * np.sqrt(expected))
    relative = spread / np.where(expected > 0, expected, 1)
    if relative.max() < 1e-6:  # not rounded, so `_coarse` is enough and no key is needed
        return expected
    return expected * np.exp(relative * secret_normals(expected) - relative**2 / 2)


def _coarse(counts: np.ndarray) -> np.ndarray:
    """Round by at most 1%, and by at most a tenth of a Poisson standard deviation."""
    with np.errstate(divide="ignore"):
        relative = np.exp(np.round(50 * np.log(counts)) / 50)
    return np.where(counts < 100, relative, (np.round(5 * np.sqrt(counts)) / 5) ** 2)


def rescaled(rows: Tally, groups: Groups) -> np.ndarray:
    """Scale the exposure to each group's likeliest total."""
    rates = stratum_rates(rows._replace(exposure=np.nan_to_num(rows.exposure)), groups)
    return rows.exposure * rates[groups.codes]


def without_totals(shares: Tally, carried: Carried, below: int) -> np.ndarray | None:
    """Scale shares to totals that do not depend on the hidden counts.

    Doubtful totals may be outside ones, so none moves by more than a standard error, or `below`
    cases. None if several are too far from the cases to have been made from them one by one.
    """
    groups, values = carried.groups, rescaled(shares, carried.groups)
    totals = groups.sum(np.nan_to_num(values) * ~np.isnan(shares.lower))
    gap, reach = carried.totals - totals, np.sqrt(totals).clip(below)
    if carried.doubtful and np.mean((gap / reach) ** 2) > 1:
        if len(groups) > 1:
            return None
        totals += below * np.round(gap / below)
    counted = groups.sum(np.nan_to_num(values) * carried.counted)
    return values * (totals / counted.clip(1e-300))[groups.codes]
