"""Indirect standardisation: the cases that each area would have at common stratum rates."""

import math

import numpy as np
import pandas as pd

from spatialepi.epi.censored import stratum_rates
from spatialepi.epi.groups import Columns, Groups, find_columns, group_rows
from spatialepi.epi.reference import Reference, reference_rates
from spatialepi.epi.substitutes import BELOW, Substitutes, remember
from spatialepi.epi.tallies import Tally, read_tally
from spatialepi.epi.totals import rescaled
from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.columns import find_column
from spatialepi.io.ids import clean_ids
from spatialepi.io.totals import refuse_stratum_totals

# No population has a hundredth of its reference's risk; rates per 1,000 or 100,000 look that way.
_IMPLAUSIBLE = 100


def expected_counts(
    data: pd.DataFrame,
    *,
    id: str,
    cases: str,
    population: str,
    strata: Columns = None,
    by: Columns = None,
    keep: Columns = None,
    reference: Reference | None = None,
    pooled: bool = True,
    suppressed: tuple[int, int] | None = None,
) -> pd.DataFrame:
    """Add up each area's cases and its expected cases, ``sum(population * stratum rate)``.

    Parameters
    ----------
    data
        One row per area and stratum, with rows for strata that had no cases.
    strata
        Columns such as age and sex. With none, everyone has the same rate.
    by
        Columns, such as a period, that stay apart in the result.
    keep
        Columns to carry over, such as covariates; each has one value per row of the result.
    reference
        Rates per person: a table of the strata and ``rate`` (or the cases and population), or a
        mapping from stratum to rate. By default the rates are those of `data` as a whole, which
        cannot be known if any count is suppressed.
    pooled
        Whether the data's own rates are pooled over `by`, so that a trend stays in the relative
        risks. If False, each period has its own rates and is compared only with itself.
    suppressed
        The least and the greatest count that a marker such as ``*`` may hide.

    Returns
    -------
    DataFrame
        The id, `by` and `keep` columns, the cases and ``expected``. A total that includes
        suppressed cells is a range such as ``12-20``, which `fit` takes as censored. Its ``attrs``
        hold the substitutes that `Fit.protected` uses, since these expected counts carry totals.
    """
    rows = read_tally(data, cases, population, suppressed)
    area = find_column(data, id, "id")
    layers, periods = find_columns(data, strata, "stratum"), find_columns(data, by, "by")
    for column in (area, *layers):
        refuse_stratum_totals(data[column])
    groups = group_rows(_with_clean_ids(data, area), [area, *periods])
    if reference is None:
        apart = [] if pooled else periods
        alike = group_rows(data, layers + apart)
        rates = _own_rates(data, rows, alike)
    else:
        rates = reference_rates(reference, data, layers, periods, (cases, population))
        _require_rates_per_person(rows, rates)
    totals = rows._replace(exposure=rows.exposure * rates).pooled(groups)
    _warn_of_unknown(totals, groups)
    _warn_of_absent_zeros(rows, groups, group_rows(data, layers))
    results = {find_column(data, cases): totals.cells, "expected": totals.exposure}
    table = groups.table(_kept(data, groups, keep) | results)
    table.attrs = data.attrs  # such as a reader's note that the source left rows out
    if reference is None:
        if totals.small(BELOW).any():
            safe = _from_ranges(rows, alike, groups, group_rows(groups.keys, apart))
            table.attrs.update(Substitutes(totals.exposure, safe).note)
            if layers:  # without strata, the shares say nothing and rescaling is enough
                remember(Substitutes(totals.exposure, safe))
    elif not math.isclose(totals.exposure.sum(), totals.lower.sum()):  # or it is the data's own
        table.attrs.update(Substitutes(totals.exposure, totals.exposure).note)
    return table


def _from_ranges(rows: Tally, strata: Groups, groups: Groups, periods: Groups) -> np.ndarray:
    """Work the expected counts out again, from no more of the small counts than their range."""
    rates = stratum_rates(rows.hiding(BELOW), strata)[strata.codes]
    totals = rows._replace(exposure=rows.exposure * rates).pooled(groups)
    # Where most cells are 0 or 1, their ranges alone would all but give the true total.
    return rescaled(totals.hiding(BELOW), periods)


def _with_clean_ids(data: pd.DataFrame, area: object) -> pd.DataFrame:
    data = data.copy(deep=False)
    if not pd.api.types.is_numeric_dtype(data[area]):
        data[area] = clean_ids(data[area])
    return data


def _own_rates(data: pd.DataFrame, rows: Tally, strata: Groups) -> np.ndarray:
    if (hidden := rows.lower < rows.upper).any():
        raise InputError(
            f"The counts in rows {first_few(data.index[hidden])} are suppressed, so the strata's "
            "rates cannot be worked out from this table. Pass reference= with published rates, "
            "or fit the stratified rows with population=."
        )
    known = ~np.isnan(rows.lower)
    cases, people = strata.sum(np.nan_to_num(rows.lower)), strata.sum(rows.exposure * known)
    if (unknown := (people == 0) & (strata.sum(rows.exposure) > 0)).any():
        raise InputError(
            f"Every count is empty for {strata.describe(unknown)}, so there is no rate to "
            "expect. Pass reference= with published rates."
        )
    return (cases / np.where(people > 0, people, 1))[strata.codes]


def _require_rates_per_person(rows: Tally, rates: np.ndarray) -> None:
    known = ~np.isnan(rows.upper)
    expected, observed = (rows.exposure * rates)[known].sum(), rows.upper[known].sum()
    if expected > _IMPLAUSIBLE * (observed + 1):
        raise InputError(
            f"The reference rates predict {expected:,.0f} cases where there are {observed:,.0f}. "
            "They must be per person: divide rates per 100,000 by 100,000."
        )


def _warn_of_unknown(totals: Tally, groups: Groups) -> None:
    if (unknown := np.isnan(totals.lower)).any():
        warn(
            f"Some counts are empty for {groups.describe(unknown)}, so their totals are left "
            "empty too. If those cells are zeros or suppressed, write 0 or a range such as 1-9."
        )


def _warn_of_absent_zeros(rows: Tally, groups: Groups, strata: Groups) -> None:
    cells = np.unique(groups.codes * len(strata) + strata.codes)
    short = np.bincount(cells // len(strata)) < len(strata)
    if short.any() and not (rows.lower == 0).any():
        warn(
            f"Some strata have no row for {groups.describe(short)}, and no row has zero cases. "
            "If rows without cases were left out, put them back: their people are missing from "
            "the expected counts, which inflates the relative risks."
        )


def _kept(data: pd.DataFrame, groups: Groups, keep: Columns) -> dict:
    kept = {}
    for column in find_columns(data, keep, "keep"):
        values = data[column].groupby(groups.codes)
        if (varies := values.nunique().to_numpy() > 1).any():
            raise InputError(
                f"Column {column!r} cannot be kept, since it has several values for "
                f"{groups.describe(varies)}. Put it in by=, or reduce it to one value for each."
            )
        if column not in groups.keys:
            kept[column] = values.first().array
    return kept
