"""Recognising expected counts that add up to the cases, and taking that total out of them.

Nothing here sees more of a hidden count than its range, so no decision can give one away.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialepi.epi.censored import stratum_rates
from spatialepi.epi.groups import Groups
from spatialepi.epi.tallies import Tally

#: Totals are beyond doubt if outside expected counts would match them less often than this.
_CHANCE = 1e-4
# In standard deviations of a sum of rounding errors.
_SLACK = 4.5
#: A total that a reader may find is shared among at least this many ranges.
_LEAST_RANGES = 6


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


def traceless_shares(
    rows: Tally, carried: Carried, others: Iterable[np.ndarray], below: int
) -> Tally:
    """Replace the exposure by its proportions, without the last digits that depend on the cases.

    They are those of a population among `others`, if one gives the exposure to within rounding.
    Failing that, a reader who has the populations can find the total from the pattern of rounding,
    which no further rounding hides. Then more counts become ranges.
    """
    groups, expected = carried.groups, np.nan_to_num(rows.exposure)
    sums, slack = groups.sum(expected)[groups.codes], carried.slack[groups.codes]

    def shares(values: np.ndarray) -> np.ndarray:
        return values / groups.sum(values).clip(1e-300)[groups.codes]

    for people in (np.where(np.isnan(rows.exposure), 0, column) for column in others):
        if ((people >= 0) & (people == people.round())).all():
            share = shares(people)
            if (abs(share * sums - expected) <= carried.units / 2 + share * slack).all():
                return rows._replace(exposure=np.where(np.isnan(rows.exposure), np.nan, people))
    if (carried.units > 1e-6 * expected)[expected > 0].any():
        rows = _covered(rows, groups, below)
    least = groups.sum(np.nan_to_num(rows.lower)).clip(1)[groups.codes]
    blurred = _coarse(least * shares(expected))
    return rows._replace(exposure=np.where(np.isnan(rows.exposure), np.nan, blurred))


def _covered(rows: Tally, groups: Groups, below: int) -> Tally:
    """Turn the largest counts into ranges where a group has few, so that its total tells little."""
    ranges, large = groups.sum(rows.lower < rows.upper), rows.cases >= below
    lacking = np.where(groups.sum(rows.small(below)) > 0, _LEAST_RANGES - ranges, 0)
    rank = (
        pd.Series(rows.exposure).where(large).groupby(groups.codes).rank("first", ascending=False)
    )
    chosen, floor = rank.to_numpy() <= lacking[groups.codes], rows.lower // below * below
    lower, upper = np.where(chosen, [floor, floor + below - 1], [rows.lower, rows.upper])
    return Tally(lower, upper, rows.exposure)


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
