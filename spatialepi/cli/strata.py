"""Standardising a table of strata without using the counts that are hidden."""

import pandas as pd

import spatialepi as se
from spatialepi.cli.inputs import suppressed_range
from spatialepi.cli.options import Columns, Design
from spatialepi.epi.censored import stratum_rates
from spatialepi.epi.groups import Groups, constant_columns, find_columns, group_rows
from spatialepi.epi.reference import reference_rates
from spatialepi.epi.tallies import Tally, read_tally
from spatialepi.errors import InputError
from spatialepi.io.columns import find_column


def with_expected(table: pd.DataFrame, columns: Columns, design: Design) -> pd.DataFrame:
    """Return rows with a column ``expected``, by indirect standardisation.

    Strata are added up where that loses nothing. They stay apart where the model may tell them
    apart, or where there are ranges, each of which says more than a total's range does.
    """
    counts = str(columns.cases), str(columns.population)
    markers = suppressed_range(columns.suppressed)
    rows = read_tally(table, *counts, markers)
    layers = find_columns(table, design.strata, "stratum")
    place = find_columns(table, filter(None, (columns.id, columns.time)))
    if not place:
        raise InputError("Say what the strata are added up to, with --id or --time.")
    reference = _reference(design, rows, group_rows(table, layers))
    others = table.drop(columns=[*find_columns(table, counts), "expected"], errors="ignore")
    kept = constant_columns(others, group_rows(table, place))
    # Even where its result is not needed, this refuses totals rows and rates per 100,000.
    totals = se.expected_counts(
        table, id=str(place[0]), cases=counts[0], population=counts[1], strata=layers,
        by=place[1:], keep=kept, reference=reference, suppressed=markers,
    )  # fmt: skip
    needed = find_columns(table, [*(design.covariate or ()), *filter(None, [design.control])])
    if set(needed) <= set(kept) and not design.formula and (rows.lower == rows.upper).all():
        return totals
    rates = reference_rates(reference, table, layers, place[1:], counts)
    return table.assign(expected=rows.exposure * rates)


def as_factors(table: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """Make these columns categories, even where their labels are numbers."""
    labels = [find_column(table, name, "stratum") for name in names]
    return table.astype(dict.fromkeys(labels, "category"))


def _reference(design: Design, rows: Tally, strata: Groups) -> pd.DataFrame:
    if design.reference is not None:
        return se.read_table(design.reference)
    return strata.table({"rate": stratum_rates(rows, strata)})
