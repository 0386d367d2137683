"""Totals rows, which would count everybody twice."""

from collections.abc import Hashable

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few, warn
from spatialepi.io.cells import distinct_text
from spatialepi.io.ids import MAYBE_TOTAL, TOTAL

_ALL_STRATA = rf"{TOTAL}|all|all (?:ages|races|persons|people|sexes)|persons|both sexes"


def labelled_totals(table: pd.DataFrame, id: Hashable | None) -> np.ndarray:
    """Mark rows that say "Total" as their id or in place of one.

    Where the id column is not known, only a single such row at either end is marked.
    """
    total = np.zeros(len(table), bool)
    if id is None:
        for end in (0, -1):
            said = table.iloc[end].astype("str").str.fullmatch(TOTAL)
            once = ((table[name] == table[name].iloc[end]).sum() == 1 for name in said.index[said])
            total[end] = any(once)
        return total
    codes, ids = distinct_text(table[id])
    total |= ids.str.fullmatch(TOTAL).to_numpy()[codes]
    blank = (ids == "").to_numpy()[codes]
    for _, cells in table[blank].items() if blank.any() else ():
        total[blank] |= cells.astype("str").str.fullmatch(TOTAL).to_numpy()
    return total


def summed_totals(table: pd.DataFrame, id: Hashable | None) -> np.ndarray:
    """Mark a first or last row, such as "Scotland", whose counts are the sums of the others'."""
    total = np.zeros(len(table), bool)
    numbers = [
        values for name, values in table.items() if name != id and values.dtype.kind in "iuf"
    ]
    for end in (0, -1):
        labels = (table if id is None else table[[id]]).iloc[end].astype("str")
        hinted = labels.str.fullmatch(MAYBE_TOTAL).any() or (id is not None and labels.hasnans)
        # Unless its label hints at it, one small sum could be chance.
        sums = sum(_is_sum(values, end, 2 if hinted else 5) for values in numbers)
        total[end] = sums >= (1 if hinted else 2)
    return total


def _is_sum(values: pd.Series, end: int, least_terms: int) -> bool:
    last = values.iloc[end]
    if pd.isna(last) or not 0 < last < np.inf:
        return False
    others = float(values.sum()) - last
    miss = abs(others - last)
    if miss > 1e-3 * others or last < values.max() or values.min() < 0:
        return False
    rounded = (values % 1 > 0).any()
    return bool((miss == 0 or rounded) and (values > 0).sum() > least_terms)


def warn_of_stratum_totals(table: pd.DataFrame, source: str) -> None:
    """Point out totals over sexes or ages, which the analyst may want in place of the parts."""
    for _, values in table.select_dtypes(["str", "category"]).items():
        if problem := _stratum_totals(values):
            warn(f"{source}: {problem}")


def refuse_stratum_totals(values: pd.Series) -> None:
    """Refuse a column of strata that holds a total beside its parts."""
    if problem := _stratum_totals(values):
        raise InputError(problem)


def _stratum_totals(values: pd.Series) -> str:
    levels = pd.Series(values.unique()).dropna().astype("str").str.strip()
    total = levels.str.fullmatch(_ALL_STRATA)
    if levels.str.fullmatch("(?i)m|males?|men").any():
        total |= levels.str.lower() == "both"
    if (levels == "AML").any():
        total &= levels != "ALL"  # two leukaemias
    if not total.any() or (~total).sum() < 2:
        return ""
    return (
        f"Column {values.name!r} has {first_few(levels[total])} beside "
        f"{first_few(levels[~total], 3)}, so cases are counted twice. Keep either the totals "
        "or the parts."
    )
