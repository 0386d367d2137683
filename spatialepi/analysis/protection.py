"""Hiding small counts from a model, so that nothing made from it can give them back."""

import math
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral

import numpy as np
import pandas as pd

from spatialepi.epi.groups import Groups, constant_columns, group_rows
from spatialepi.epi.rounding import rounding_units
from spatialepi.epi.substitutes import BELOW, Substitutes
from spatialepi.epi.tallies import Tally, is_small
from spatialepi.epi.totals import carried_totals, traceless_shares, without_totals
from spatialepi.errors import InputError, warn
from spatialepi.io.columns import numeric_column
from spatialepi.spec.build import describe
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.statement import Statement

_ROUNDED = (
    "Column {column!r} is rounded, and may have been made to add up to the cases, so it was "
    "rescaled to hide their total. If it comes from outside rates, this has moved the overall "
    "ratio by up to a standard error, or {below} cases. Give it unrounded if you can."
)


def small_cells(spec: ModelSpec, below: int) -> np.ndarray:
    """Mark the rows whose count, or number of trials without it, may be from 1 to ``below - 1``."""
    _check_threshold(below)
    return _small(spec, _tally(spec), below) & (spec.family.outcome == "count")


def hidden_totals(spec: ModelSpec, groups: Groups, below: int | None) -> np.ndarray:
    """Mark the groups of rows whose total outcome may not be shown.

    A total is hidden if any of its cells is, since the others could be subtracted from it.
    """
    outcome, family = spec.outcome, spec.family
    seen = outcome.observed
    hidden = groups.sum(outcome.censored & seen) > 0
    totals, sizes = groups.sum(np.where(seen, outcome.lower, 0)), groups.sum(seen * outcome.size)
    if family.outcome == "count":
        hidden |= groups.sum(_small(spec, _tally(spec), below or 0) & ~outcome.censored) > 0
    if family.link == "logit":
        hidden |= is_small(totals, below) | is_small(sizes - totals, below)
    return hidden


def protected_statement(spec: ModelSpec, below: int) -> Statement | None:
    """Restate a model with those counts as ranges; None if it knows no more than that already."""
    if not small_cells(spec, below).any():
        return None
    outcome, data = spec.outcome, spec.statement.data
    rows, of_trials = _tally(spec), spec.family.link == "logit"
    rows = rows.hiding_either_way(below) if of_trials else rows.hiding(below)
    possible = np.minimum(rows.upper, outcome.size) if of_trials else rows.upper
    widened = ((rows.lower < outcome.lower) | (possible > outcome.upper)).any()
    substitutes = {}
    for column, given in _exposures(spec).items():
        if safe := _substituted(spec, column, rows._replace(exposure=given), below):
            rows, substitutes[column] = safe, safe.exposure
    if not widened and not substitutes:
        return None
    if not substitutes:
        _warn_of_carried_total(spec)
    data = data.assign(**{outcome.column: rows.cells})
    for column, values in substitutes.items():
        data[column] = np.log(values) if _is_logged(spec, column) else values
        data.attrs.update(Substitutes(values, values, in_use=True).note)
    return replace(spec.statement, data=data, graph=spec.graph, suppressed=None)


def publishable_statement(spec: ModelSpec, below: int) -> Statement | None:
    """Do as `protected_statement`, after adding up any rows of one person each into counts."""
    if spec.family.outcome != "binary":
        return protected_statement(spec, below)
    _check_threshold(below)
    counted = _added_up(spec, below)
    return counted and (protected_statement(describe(counted), below) or counted)


def uses_substitutes(spec: ModelSpec) -> bool:
    """Tell whether protection replaced the model's expected counts."""
    notes = (Substitutes.of(spec.statement.data.attrs, x) for x in _exposures(spec).values())
    return any(note and note.in_use for note in notes)


def _check_threshold(below: int) -> None:
    if not isinstance(below, Integral) or below < 3:
        raise InputError(
            f"The protection threshold must be a whole number from 3 up, not {below!r}."
        )


def _tally(spec: ModelSpec) -> Tally:
    return Tally(spec.outcome.lower, spec.outcome.upper, spec.outcome.size)


def _small(spec: ModelSpec, rows: Tally, below: int) -> np.ndarray:
    return rows.small_either_way(below) if spec.family.link == "logit" else rows.small(below)


def _offset_columns(spec: ModelSpec) -> list[str]:
    return spec.exposure.offsets.sources if spec.exposure.offsets else []


def _exposures(spec: ModelSpec) -> dict[str, np.ndarray]:
    """Return the columns that may hold expected counts, as in ``offset(log(expected))``."""
    if spec.family.link != "log":
        return {}
    names = [name for name in _offset_columns(spec) if spec.data[name].dtype.kind == "f"]
    names += filter(None, [spec.exposure.column])
    columns = {name: numeric_column(spec.data, name) for name in names}
    columns |= {name: spec.outcome.size for name in names if _is_logged(spec, name)}
    return {name: values for name, values in columns.items() if not (values < 0).any()}


def _is_logged(spec: ModelSpec, column: str) -> bool:
    """Tell whether a column is the logarithm of the whole exposure, as in ``offset(column)``."""
    return np.allclose(np.log(spec.outcome.size.clip(1e-300)), numeric_column(spec.data, column))


def _substituted(spec: ModelSpec, column: str, rows: Tally, below: int) -> Tally | None:
    """Replace the exposure of rows that have only the ranges; None if there is no need."""
    values = rows.exposure
    note = Substitutes.of(spec.statement.data.attrs, values)
    if note is not None:
        if np.array_equal(note.values, note.originals, equal_nan=True):
            return None
        values = note.values
        if below <= BELOW:
            return rows._replace(exposure=values)
    units = rounding_units(rows.exposure)
    if _is_logged(spec, column):  # it may have been rounded before or after taking logarithms
        units = np.maximum(units, rows.exposure * rounding_units(numeric_column(spec.data, column)))
    # A population or part of an offset that matches by chance is not taken for expected counts.
    is_size = np.allclose(np.nan_to_num(rows.exposure), spec.outcome.size)
    expected = is_size and spec.measure != "rate"
    numbers = spec.data.drop(columns=[column, spec.outcome.column]).select_dtypes("number")
    for by in dict.fromkeys((spec.time, None)):
        carried = carried_totals(rows, units, group_rows(spec.data, by))
        if carried is None or (carried.doubtful and not expected):
            continue
        others = (x.to_numpy(float, na_value=np.nan) for _, x in numbers.items())
        shares = traceless_shares(rows._replace(exposure=values), carried, others, below)
        if (safe := without_totals(shares, carried, below)) is not None:
            if carried.doubtful:
                warn(_ROUNDED.format(column=column, below=below))
            return shares._replace(exposure=safe)
    return note and rows._replace(exposure=values)


def _warn_of_carried_total(spec: ModelSpec) -> None:
    """Only the analyst sees a warning, so it alone may depend on the hidden counts."""
    outcome = spec.outcome
    total, expected = np.nansum(outcome.lower), outcome.size[outcome.observed].sum()
    if spec.measure == "ratio" and math.isclose(total, expected, abs_tol=0.05):
        warn(
            "The expected counts add up to the cases, but are worked out within the formula, so "
            "they were left as they are. If they came from these cases, they give away the sum of "
            "the hidden counts: give them as expected=, or work them out with se.expected_counts."
        )


def _added_up(spec: ModelSpec, below: int) -> Statement | None:
    """State the binomial model with the same likelihood; None if no total needs hiding."""
    people, outcome = spec.data, spec.outcome
    known = ~np.isnan(outcome.lower)
    rows = Tally(np.nan_to_num(outcome.lower), np.nan_to_num(outcome.upper), known.astype(float))
    used = list(dict.fromkeys([*spec.keys, *spec.context.used, *_offset_columns(spec)]))
    places, alike = group_rows(people, spec.keys), group_rows(people, used, allow_empty=True)
    cells = rows.pooled(alike)
    if len(alike) > len(places):
        _refuse_small(spec, rows.pooled(places), " and ".join(spec.keys), below)
        if is_small(cells.exposure, below).any():  # a range hides little in a cell of few people
            for term, levels in _levels(spec):
                _refuse_small(spec, rows.pooled(levels), f"level of {term}", below)
            return None
    if not cells.small_either_way(below).any():
        return None
    kept = people[constant_columns(people, alike)].drop(columns=outcome.column, errors="ignore")
    table = kept.iloc[np.unique(alike.codes, return_index=True)[1]]
    trials = "people"
    while trials in people:
        trials += "_"
    table = table.reset_index(drop=True).assign(
        **{outcome.column: cells.cells, trials: cells.exposure}
    )
    return replace(spec.statement, data=table, family="binomial", trials=trials, suppressed=None)


def _levels(spec: ModelSpec) -> Iterator[tuple[str, Groups]]:
    """Group the rows by each term that gives every group a coefficient, and so tells its total."""
    fixed = spec.coefficients
    design = pd.DataFrame(fixed.design, columns=fixed.names)
    terms = {s.group: s.names for s in fixed.sources if s.group and s.role == "covariate"}
    for term in terms:
        # An interaction's columns tell its cells apart only with those of its main effects.
        parts = (part for part in terms if set(part.split(":")) <= set(term.split(":")))
        columns = design[[name for part in parts for name in terms[part] if name in design]]
        levels = group_rows(columns, columns.columns, allow_empty=True)
        if len(levels) <= columns.shape[1] + 1:
            yield term, levels


def _refuse_small(spec: ModelSpec, totals: Tally, place: str, below: int) -> None:
    if totals.small_either_way(below).any():
        raise InputError(
            f"The people with {spec.outcome.column!r}, or those without, number from 1 to "
            f"{below - 1}{f' for some {place}' * bool(place)}, which the estimates would give "
            "away. That cannot be hidden while the model tells those people apart. Merge small "
            "groups, leave out the covariates that differ within them, or add the rows up and fit "
            "the binomial family with trials=. For data that are already public, give protect=None."
        )
