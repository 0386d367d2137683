"""Which rates are high or low: exceedance probabilities, and hot and cold spots."""

import numpy as np
import pandas as pd

from spatialepi.epi.groups import Columns
from spatialepi.epi.options import checked_probability
from spatialepi.epi.standards import Standard
from spatialepi.errors import warn
from spatialepi.results.differences import ROUNDING
from spatialepi.results.posterior import Posterior
from spatialepi.results.units import Threshold, Units, each_row, units

SPOTS = ("cold", "neither", "hot")


def exceedance(
    fit: Posterior,
    threshold: Threshold = "overall",
    *,
    per: float = 1,
    by: Columns = None,
    age: str | None = None,
    standard: Standard = "us2000",
) -> pd.Series:
    """Return the probability that each row's rate, times `per`, is above `threshold`.

    Parameters
    ----------
    threshold
        A number, or ``"overall"`` for the rate of all rows together in the same draw. Where
        areas or groups have several periods, each is set against its own period's.
    by
        Columns that define groups, which then index the result.
    age, standard
        Compare age-adjusted rates, as `adjusted_rates` gives them.
    """
    by_row = by is None and age is None
    found = each_row(fit) if by_row else units(fit, by, age, standard)
    keys = found.groups.keys
    index = keys.index if by_row or keys.empty else keys.set_index(list(keys)).index
    return fit.stamp(pd.Series(_sides(found, threshold, per)[:, 0], index, name="exceedance"))


def hotspots(
    fit: Posterior,
    threshold: Threshold = "overall",
    *,
    fdr: float = 0.05,
    min_probability: float | None = None,
    per: float = 1,
    by: Columns = None,
    age: str | None = None,
    standard: Standard = "us2000",
) -> pd.DataFrame:
    """List the areas whose rate is above or below a threshold, with few false entries.

    Areas are taken from the surest down, for as long as the mean of ``1 - probability`` over the
    list stays within `fdr`. That mean is the expected share of wrong entries. The hot and the
    cold list are each controlled in this way.

    Parameters
    ----------
    fdr
        The Bayesian false discovery rate.
    min_probability
        No area is listed with less; by default ``1 - fdr``. Without this floor, certain areas
        make room for doubtful ones, and those are mostly neighbours that smoothing has raised.
    by
        Columns that define groups; by default the area and the period, with strata pooled.
    threshold, per, age, standard
        As in `exceedance`.

    Returns
    -------
    DataFrame
        The `by` columns; `exceedance`; `q_value`, the false discovery rate of the shortest list
        that holds this area; and `spot`, which is ``"hot"``, ``"cold"`` or ``"neither"``.
    """
    fdr = checked_probability(fdr, "fdr", 0.05)
    least = 1 - fdr if min_probability is None else min_probability
    least = checked_probability(least, "min_probability", 0.8)
    found = units(fit, by, age, standard)
    above, below = _sides(found, threshold, per).T
    high = above > below
    q_value = np.where(high, q_values(above), q_values(below))
    listed = (q_value <= fdr) & (np.maximum(above, below) >= least)
    codes = np.select([np.isnan(above), ~listed, high], [-1, 1, 2], 0)
    spot = pd.Categorical.from_codes(codes, SPOTS)
    return fit.stamp(found.groups.table({"exceedance": above, "q_value": q_value, "spot": spot}))


def q_values(probabilities: np.ndarray) -> np.ndarray:
    """Return for each claim the mean chance of error over all claims that are at least as sure."""
    errors = np.sort(1 - probabilities)
    listed = np.searchsorted(errors, 1 - probabilities, "right")
    return np.cumsum(errors)[listed - 1] / listed


def _sides(found: Units, threshold: Threshold, per: float) -> np.ndarray:
    """Return each unit's probability of lying above the threshold, and of lying below it."""
    reference = found.reference(threshold, per)

    def chances(some: np.ndarray) -> np.ndarray:
        rates, level = found.rates(some), reference(some)
        margin = ROUNDING * abs(level)
        return np.column_stack([(rates > level + margin).mean(1), (rates < level - margin).mean(1)])

    sides = found.collect(chances)
    per_person = found.fit.spec.measure == "rate" and per == 1 and not isinstance(threshold, str)
    if per_person and float(threshold) >= 1 and not np.nansum(sides[:, 0]):
        warn(
            f"No rate comes near {threshold:g} for each person. Give the threshold's unit, such as "
            'per=100_000, or compare with the rate of all areas by threshold="overall".'
        )
    return sides
