"""Finding the values that would give a small count away."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from spatialepi.io.cells import distinct_text, to_floats
from spatialepi.io.columns import column_key
from spatialepi.mapping.numbers import decimals_given

COUNT_NAMES = re.compile(r"(?:.*[ .])?(?:cases|deaths|events|count|observed|obs)")
RATE_NAMES = re.compile(
    r"(?:.* )?(?:crude|raw|adjusted|standardi[sz]ed|smr|sir|dsr)(?: .*)?|rate|ratio|lower|upper"
)
# These are counts divided by a rate, but are not made from the counts.
EXPOSURE_NAMES = re.compile(r"pop|population|exp|expected|births|person.years|trials")
SAMPLE_ROWS = 100


def are_counts(values: np.ndarray) -> bool:
    """Tell whether values could be counts: whole and never negative."""
    finite = values[np.isfinite(values)]
    return bool((finite >= 0).all() and (finite == finite.round()).all())


def suppression_note(protect: int | None) -> str:
    """Say what a map's suppressed areas are."""
    if protect is None:
        return "Suppressed: the data give no exact count."
    return f"Suppressed: made from a count of 1 to {protect - 1}, or from one that is withheld."


def count_behind(table: pd.DataFrame, label: Hashable, values: np.ndarray) -> Hashable | None:
    """Return the column of counts from which `values` appear to have been made, if any.

    That is one which gives the values when divided by another column, or else one that is
    named as counts are, beside values that are named as raw rates are.
    """
    others = table.loc[:, (table.columns != label) & (table.dtypes != "geometry").to_numpy()]
    if others.columns.empty or EXPOSURE_NAMES.fullmatch(column_key(label)):
        return None
    rows = np.flatnonzero(values > 0)
    rows = rows[:: max(len(rows) // SAMPLE_ROWS, 1)]
    numbers = np.array([_as_numbers(column) for _, column in others.iloc[rows].items()])
    for name, counts in zip(others.columns, numbers, strict=True):
        if are_counts(counts) and _is_quotient(values[rows], counts, numbers):
            return name
    named = (name for name in others.columns if COUNT_NAMES.fullmatch(column_key(name)))
    return next(named, None) if RATE_NAMES.fullmatch(column_key(label)) else None


def _as_numbers(column: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(float, na_value=np.nan)
    codes, text = distinct_text(column.astype("str"))
    return to_floats(text)[codes]


def _is_quotient(values: np.ndarray, counts: np.ndarray, divisors: np.ndarray) -> bool:
    """Tell whether the values are a multiple of the counts over any row of `divisors`."""
    known = np.isfinite(counts)
    values, counts, divisors = values[known], counts[known], divisors[:, known]
    if len(np.unique(values)) < 2 or np.ptp(counts) == 0 or not counts.all():
        return False
    places = decimals_given(values, 8)
    rounding = 0 if places is None else 0.75 * 10.0**-places
    with np.errstate(all="ignore"):
        rates = counts / divisors[(divisors != counts).any(axis=1)]
        implied = rates * np.quantile(np.nan_to_num(values / rates), 0.5, axis=1, keepdims=True)
    return bool((np.isclose(implied, values, 0.01, rounding).mean(axis=1) > 0.9).any())
