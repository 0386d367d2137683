"""Direct standardisation: the rate that a group would have with a standard age structure."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from spatialepi.epi.crude import gamma_quantile
from spatialepi.epi.groups import Columns, Groups, group_rows
from spatialepi.epi.options import checked_positive, checked_probability
from spatialepi.epi.standards import Standard, age_weights
from spatialepi.epi.tallies import read_tally
from spatialepi.errors import InputError, warn
from spatialepi.io.columns import find_column


@dataclass(frozen=True)
class AgeCells:
    """The grid of groups by age bands, with each row's band and each band's weight."""

    groups: Groups
    bands: np.ndarray
    weights: pd.Series

    @property
    def positions(self) -> np.ndarray:
        """Each row's place in the flattened grid."""
        return self.groups.codes * len(self.weights) + self.bands

    def sum(self, values: np.ndarray) -> np.ndarray:
        """Add up one value per row within each cell, as a table of groups by bands."""
        shape = len(self.groups), len(self.weights)
        return np.bincount(self.positions, values, minlength=shape[0] * shape[1]).reshape(shape)

    def share(self, sizes: np.ndarray) -> np.ndarray:
        """Divide each band's weight by its cell's size; NaN, with a warning, for size zero."""
        totals, weights = self.sum(sizes), self.weights.to_numpy()
        empty = (totals == 0) & (weights > 0)
        if empty.any():
            warn(
                f"No age-adjusted rate is given for {self.groups.describe(empty.any(axis=1))}: "
                f"an age band, such as {self.weights.index[empty.any(axis=0)][0]}, has no row or "
                "no people there. Add the missing rows, or use wider bands."
            )
        return np.where(empty, np.nan, weights / np.where(totals > 0, totals, 1))


def age_cells(data: pd.DataFrame, groups: Groups, age: str, standard: Standard) -> AgeCells:
    """Place each row in its group and in an age band of the standard."""
    column = find_column(data, age, "age")
    if column in groups.keys:
        raise InputError(f"Rates cannot be both adjusted for {column!r} and given by it.")
    bands = age_weights(data[column], standard)
    return AgeCells(groups, bands.codes, bands.weights)


def direct_rates(
    data: pd.DataFrame,
    *,
    cases: str,
    population: str,
    age: str,
    by: Columns = None,
    standard: Standard = "us2000",
    per: float = 100_000,
    prob: float = 0.95,
    suppressed: tuple[int, int] | None = None,
) -> pd.DataFrame:
    """Standardise observed rates directly, with Fay and Feuer's gamma interval.

    With ``u = standard share / population`` in each age band, the rate is ``sum(u y)`` and its
    variance ``sum(u^2 y)``. The lower limit is a quantile of the gamma distribution with those
    moments; the upper limit adds one case to the band with the largest ``u``. Where a count is
    suppressed there is no rate, and the limits come from its least and greatest value.

    Parameters
    ----------
    age
        The column of age labels, such as ``0-4``, ``85+`` or ``Under 1``.
    by
        Columns that set the groups apart, such as the id. By default there is one group.
    standard
        See `standard_population`.

    Returns
    -------
    DataFrame
        The `by` columns, then ``cases, population, rate, lower, upper``.
    """
    tail = (1 - checked_probability(prob)) / 2
    rows = read_tally(data, cases, population, suppressed)
    cells = age_cells(data, group_rows(data, by), age, standard)
    worth = checked_positive(per, "per") * cells.share(rows.exposure)
    totals = rows.pooled(cells.groups)
    largest = worth.max(axis=1)
    mean, variance = _moments(worth, cells.sum(rows.upper))
    return cells.groups.table(
        {
            "cases": totals.cases,
            "population": totals.exposure,
            "rate": np.where(np.isnan(totals.cases), np.nan, mean),
            "lower": gamma_quantile(tail, *_moments(worth, cells.sum(rows.lower))),
            "upper": gamma_quantile(1 - tail, mean + largest, variance + largest**2),
        }
    )


def _moments(worth: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (worth * counts).sum(axis=1), (worth**2 * counts).sum(axis=1)
