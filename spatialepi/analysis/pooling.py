"""Complete, no and partial pooling of groups, side by side."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import scipy.sparse as sp

from spatialepi.epi.groups import Columns, Groups, beside, group_rows
from spatialepi.errors import InputError, first_few
from spatialepi.gmrf.components import indicator
from spatialepi.gmrf.field import independent
from spatialepi.results.intervals import COLUMNS, describe
from spatialepi.results.posterior import worst_stamp
from spatialepi.spec.coefficients import WIDTH
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.term import Block, Placement, Term

if TYPE_CHECKING:
    from spatialepi.analysis.fitting import Fit


def pooling(
    fit: "Fit",
    by: Columns = None,
    *,
    coefficient: str | None = None,
    per: float = 1,
    prob: float = 0.95,
) -> pd.DataFrame:
    """Refit with the groups' effects left out and set free, to show what pooling does.

    Parameters
    ----------
    by
        The columns of a term such as ``iid(school)`` or ``bym2(id)``; by default the first term's.
    coefficient
        ``"Intercept"``, or a slope that varies, to report for each group in place of its rate.
    per, prob
        As in `rates`.

    Returns
    -------
    DataFrame
        The `by` columns; `rows`, the number with an outcome, and `size`, their exposure; then
        `mean, lower, upper`, each with three endings. `_complete` has no group effects, `_none`
        gives each group a wide prior of its own, and `_partial` is this fit.
    """
    spec = fit.spec
    groups, terms = _grouping(spec, by)
    if coefficient is not None and coefficient not in spec.coefficients.names:
        known = first_few(spec.coefficients.names, 12)
        raise InputError(f"The model has no coefficient {coefficient!r}. It has {known}.")

    def estimates(fit: "Fit") -> pd.DataFrame:
        if coefficient is None:
            return fit.rates(per, by=list(groups.keys), prob=prob)
        return _coefficients(fit, groups, coefficient, prob)

    def refit(others: Sequence[Term]) -> "Fit":
        swapped = spec.with_terms([*(term for term in spec.terms if term not in terms), *others])
        return replace(fit.model, spec=swapped).fit(**asdict(fit.sampling))

    partial, seen = estimates(fit), spec.outcome.observed
    tables = {
        "complete": estimates(refit([])),
        "none": estimates(refit(_free(spec, groups, terms))),
    }
    tables["partial"] = partial
    sizes = {
        "rows": groups.sum(seen * 1.0).astype(int),
        "size": groups.sum(seen * spec.outcome.size),
    }
    parts = [t[["mean", "lower", "upper"]].add_suffix(f"_{name}") for name, t in tables.items()]
    table = beside(groups.keys, pd.concat([pd.DataFrame(sizes), *parts], axis=1))
    table.attrs = worst_stamp(tables.values())
    rate = spec.measure.replace("_", " ") + ("" if per == 1 else f" per {per:,.10g}")
    table.attrs["quantity"] = rate if coefficient is None else coefficient
    return table


def _grouping(spec: ModelSpec, by: Columns) -> tuple[Groups, list[Term]]:
    """Find the groups, and the terms that have an effect for each of them."""
    columns = {term: list(term.blocks[0].labels.names) for term in spec.terms if term.blocks}
    columns = {
        term: names
        for term, names in columns.items()
        if set(names) <= set(spec.data) and spec.time not in names
    }
    if not columns:
        raise InputError("The model has no groups to pool. Add a term such as iid(group).")
    groups = group_rows(spec.data, next(iter(columns.values())) if by is None else by)
    terms = [term for term, names in columns.items() if set(names) == set(groups.keys)]
    if not terms:
        known = first_few(dict.fromkeys(", ".join(names) for names in columns.values()))
        raise InputError(f"No term has effects by {by!r}. The model's groups are by {known}.")
    return groups, terms


def _free(spec: ModelSpec, groups: Groups, terms: Sequence[Term]) -> list[Term]:
    """Restate each term as independent effects with a coefficient's default prior."""

    def free(term: Term) -> Term:
        loading = spec.designs[term.blocks[0].name].sum(axis=1)
        width = WIDTH * spec.context.unit / np.sqrt(np.mean(loading**2))
        design = sp.csr_array(sp.diags_array(loading) @ indicator(groups.codes, len(groups)))
        field, labels = independent(len(groups)), pd.RangeIndex(len(groups))
        block = Block(
            term.name, "group", field, labels, lambda _: Placement(design), lambda _: width
        )
        return Term(term.name, "unpooled effects", blocks=(block,))

    return [free(term) for term in terms]


def _coefficients(fit: "Fit", groups: Groups, name: str, prob: float) -> pd.DataFrame:
    """Add to a coefficient every effect that acts as a change in it for a whole group."""
    fixed = fit.spec.coefficients
    column = fixed.design[:, fixed.names.index(name)]
    typical = pd.Series(abs(column)).groupby(groups.codes).idxmax().to_numpy()
    known = column[typical] != 0
    values = np.tile(fit.parameters[name], (len(groups), 1))
    for _, design, effects in fit.predictor.parts:
        by_group = sp.diags_array(1 / np.where(known, column[typical], np.inf)) @ design[typical]
        if abs(sp.diags_array(column) @ by_group.tocsr()[groups.codes] - design).max() < 1e-9:
            values += by_group @ effects
    table = pd.DataFrame(describe(values, fit.draws, prob), columns=COLUMNS)
    table[~known] = np.nan
    return fit.stamp(table)
