"""From files and options to a model that has never seen a small count."""

from dataclasses import asdict, replace
from typing import Any

import pandas as pd

import spatialepi as se
from spatialepi.analysis.fitting import Model
from spatialepi.analysis.interrupted import its_model
from spatialepi.analysis.protection import protected_statement, publishable_statement
from spatialepi.cli import formulas, strata
from spatialepi.cli.inputs import Inputs, suppressed_range
from spatialepi.cli.options import Adjustment, Columns, Design
from spatialepi.epi.standards import age_weights
from spatialepi.errors import InputError
from spatialepi.io.columns import column_key, find_column
from spatialepi.reporting.sentences import listed
from spatialepi.spec.build import describe
from spatialepi.spec.calls import named_column
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.families import family_named
from spatialepi.spec.formula import parse
from spatialepi.spec.rows import name_rows


def build_model(
    inputs: Inputs, columns: Columns, design: Design, adjustment: Adjustment, protect: int | None
) -> Model:
    """Check the options against the table, hide its small counts, and only then use them."""
    formulas.refuse_conflicts(columns, design)
    columns = replace(columns, cases=_outcome(inputs.table, columns, design))
    design = replace(design, family=design.family or ("binomial" if columns.trials else "poisson"))
    _require_exposure(inputs, columns, design)
    table, columns = _protected(inputs.table, columns, design, protect)
    if adjustment.age:
        if not columns.population and not columns.trials:
            raise InputError("Age-standardised rates need the people at risk: give --population.")
        age_weights(table[find_column(table, adjustment.age, "age")], adjustment.standard)
    factors = [*filter(None, [adjustment.age]), *(design.strata or ())]
    if design.strata and columns.population and not adjustment.age:
        # The methods quote the column's name, and a saved fit keeps it.
        name, factors = f"expected given {listed(design.strata)}", []
        table = strata.with_expected(table, columns, design).rename(columns={"expected": name})
        columns = replace(columns, population=None, expected=name)
    else:
        formulas.refuse(design, ["reference"], "it goes with --strata and --population, not --age")
    inputs = replace(inputs, table=strata.as_factors(table, factors))
    model = _model(inputs, columns, design, [*factors, *(design.covariate or ())])
    if not (design.strata or adjustment.age or design.covariate or design.formula):
        _refuse_unnamed_strata(model.spec)
    # Only the whole model shows its offsets, and which people it treats alike.
    safe = None if protect is None else publishable_statement(model.spec, protect)
    return model if safe is None else Model(describe(safe))


def _refuse_unnamed_strata(spec: ModelSpec) -> None:
    """Exact counts pool correctly, but a range would be filled in at other strata's rates."""
    if not spec.keys or not spec.outcome.censored.any():
        return
    repeated = spec.data.duplicated(list({*spec.keys, *spec.context.used}), keep=False).to_numpy()
    if repeated.any():
        raise InputError(
            f"The table has several rows for the same {' and '.join(spec.keys)}: "
            f"{name_rows(spec.data, repeated, spec.id)}. Name the columns that tell them apart "
            "with --id, --time, --strata, --age or --covariate, or add the rows up first."
        )


def _outcome(table: pd.DataFrame, columns: Columns, design: Design) -> str:
    stated = parse(design.formula, table.columns).outcome if design.formula else columns.cases
    if stated is None:
        raise InputError("Name the column of counts with --cases, or give --formula.")
    if columns.cases and column_key(columns.cases) != column_key(stated):
        raise InputError(f"--cases names {columns.cases!r}, but --formula models {stated!r}.")
    return str(find_column(table, stated, "cases"))


def _require_exposure(inputs: Inputs, columns: Columns, design: Design) -> None:
    """Refuse a map of bare counts, which would only show where people live."""
    exposed = columns.population or columns.expected or design.formula
    if inputs.areas is not None and not exposed and family_named(str(design.family)).link == "log":
        raise InputError("Name the people at risk with --population, or give --expected.")


def _protected(
    table: pd.DataFrame, columns: Columns, design: Design, below: int | None
) -> tuple[pd.DataFrame, Columns]:
    """Write the small counts as ranges. Markers then become ranges too, and need no option."""
    if below is None:
        return table, columns
    roles = _roles(columns)
    if design.formula and not columns.time:  # expected counts may carry each period's total
        roles["time"] = named_column(parse(design.formula, table.columns).calls, "t")
    bare = se.model(
        f"{formulas.quoted(str(columns.cases))} ~ 1", table, family=str(design.family), **roles
    )
    hidden = protected_statement(bare.spec, below)
    return (table, columns) if hidden is None else (hidden.data, replace(columns, suppressed=None))


def _roles(columns: Columns) -> dict[str, Any]:
    """Return the keywords of `se.model` that say what the columns hold."""
    roles = asdict(columns) | {"suppressed": suppressed_range(columns.suppressed)}
    del roles["cases"]
    return roles


def _model(inputs: Inputs, columns: Columns, design: Design, covariates: list[str]) -> Model:
    shared = _roles(columns)
    shared.update(areas=inputs.areas, graph=inputs.graph, family=design.family)
    shared.update(priors=formulas.priors(design.prior or ()))
    if design.intervention:
        return its_model(
            inputs.table,
            outcome=str(columns.cases),
            at=design.intervention,
            impact=design.impact or "both",
            lag=design.lag or 0,
            phase_in=design.phase_in or 0,
            until=design.until,
            control=design.control,
            covariates=covariates,
            season=None if design.season == "none" else design.season or "fourier",
            period=design.period,
            **shared,
        )
    mapped = inputs.areas is not None or inputs.graph is not None
    return se.model(formulas.formula(columns, design, covariates, mapped), inputs.table, **shared)
