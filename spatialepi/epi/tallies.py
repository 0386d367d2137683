"""Cases beside the people at risk, checked, before any rate is worked out."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from spatialepi.epi.groups import Groups
from spatialepi.errors import InputError, first_few
from spatialepi.io.cells import quote_cells
from spatialepi.io.columns import find_column, numeric_column
from spatialepi.io.counts import parse_counts


class Tally(NamedTuple):
    """The least and the greatest number of cases, NaN where unknown, and their denominator."""

    lower: np.ndarray
    upper: np.ndarray
    exposure: np.ndarray

    def pooled(self, groups: Groups) -> "Tally":
        """Add up the rows of each group."""
        return Tally(*map(groups.sum, self))

    @property
    def cases(self) -> np.ndarray:
        """The counts that are known exactly, and NaN for the rest."""
        return np.where(self.lower == self.upper, self.lower, np.nan)

    @property
    def cells(self) -> np.ndarray:
        """The counts as an outcome column: numbers where all are exact, and else text."""
        if not (self.lower < self.upper).any():
            return self.lower if np.isnan(self.lower).any() else self.lower.astype(np.int64)
        pairs, codes = np.unique(self.lower + 1j * self.upper, return_inverse=True)
        return np.array([_cell(pair.real, pair.imag) for pair in pairs])[codes]

    def small(self, below: int) -> np.ndarray:
        """Mark the counts that are, or may be, from 1 to ``below - 1``."""
        return (self.upper >= 1) & (self.lower < below)

    def hiding(self, below: int) -> "Tally":
        """Widen each of those counts to that whole range."""
        small = self.small(below)
        lower = np.where(small, np.minimum(self.lower, 1), self.lower)
        upper = np.where(small, np.maximum(self.upper, below - 1), self.upper)
        return Tally(lower, upper, self.exposure)

    def small_either_way(self, below: int) -> np.ndarray:
        """Mark the counts out of trials that may be small, or leave a small number without."""
        return self.small(below) | self._nearly_all(below)

    def hiding_either_way(self, below: int) -> "Tally":
        """Widen each of those. Ranges that overlap are joined, or the choice of one would tell."""
        rows = self.hiding(below)
        near, trials = rows._nearly_all(below), self.exposure
        lower = np.where(near, np.minimum(rows.lower, (trials - below + 1).clip(1)), rows.lower)
        upper = np.where(near, np.maximum(rows.upper, trials - 1), rows.upper)
        return Tally(lower, upper, trials).hiding(below)

    def _nearly_all(self, below: int) -> np.ndarray:
        # A zero is shown, however few the trials.
        without = Tally(self.exposure - self.upper, self.exposure - self.lower, self.exposure)
        return without.small(below) & (self.upper > 0)


def is_small(counts: np.ndarray, below: int | None) -> np.ndarray:
    """Mark the exact counts from 1 to ``below - 1``; none if `below` is None."""
    return (counts >= 1) & (counts < (below or 0))


def _cell(lower: float, upper: float) -> str | None:
    if np.isnan(lower):
        return None
    return f"{lower:.0f}" if lower == upper else f"{lower:.0f}-{upper:.0f}"


def read_tally(
    data: pd.DataFrame, cases: Hashable, exposure: Hashable, suppressed: tuple[int, int] | None
) -> Tally:
    """Read a column of counts and its population or expected counts."""
    if not isinstance(data, pd.DataFrame) or data.empty:
        raise InputError("data must be a table with rows, such as read_table returns.")
    lower, upper = parse_counts(data[find_column(data, cases, "cases")], suppressed)
    denominators = data[find_column(data, exposure, "denominator")]
    at_risk = numeric_column(data, denominators.name)
    if (wrong := ~(at_risk >= 0)).any():
        raise InputError(
            f"Column {denominators.name!r} cannot be empty or negative, but has "
            f"{quote_cells(denominators, wrong)}. Correct those cells."
        )
    nobody = at_risk == 0
    if (wrong := nobody & (lower > 0)).any():
        raise InputError(
            f"Rows {first_few(data.index[wrong])} have cases although {denominators.name!r} is "
            "zero. Correct them, or merge them into a neighbouring stratum."
        )
    return Tally(np.where(nobody, 0, lower), np.where(nobody, 0, upper), at_risk)
