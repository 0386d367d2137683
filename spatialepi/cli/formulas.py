"""From options to a formula and its priors."""

import re
from collections.abc import Iterable
from dataclasses import replace

from spatialepi.cli.options import Columns, Design
from spatialepi.errors import InputError
from spatialepi.spec.prior import Prior

_OF_INTERVENTIONS = ("impact", "lag", "phase_in", "until", "control")
_OF_TIME = ("trend", "interaction", "season", "period", "intervention")
STATED_BY_FORMULA = ("covariate", "spatial", *_OF_TIME, *_OF_INTERVENTIONS)


def refuse_conflicts(columns: Columns, design: Design) -> None:
    """Refuse options that would otherwise be ignored."""
    if design.formula:
        refuse(design, STATED_BY_FORMULA, "--formula states the whole model")
    if design.intervention:
        reason = "--intervention brings its own model; to change it, write --formula"
        refuse(design, ("spatial", "trend", "interaction"), reason)
    else:
        refuse(design, _OF_INTERVENTIONS, "there is no --intervention")
    if columns.time is None:
        refuse(design, _OF_TIME, "no column of periods is named with --time")
    if columns.id is None:
        refuse(design, ("spatial", "interaction"), "no column of areas is named with --id")


def refuse(group: object, names: Iterable[str], reason: str) -> None:
    """Refuse whichever of these options were given."""
    if options := given(group, names):
        raise InputError(f"Cannot use {options}: {reason}.")


def given(group: object, names: Iterable[str]) -> str:
    """List whichever of these options were given, as they are typed."""
    used = (name for name in names if getattr(group, name) not in (None, False, "none"))
    return ", ".join("--" + name.replace("_", "-") for name in used)


def formula(columns: Columns, design: Design, covariates: list[str], mapped: bool) -> str:
    """Write the model that the options describe, or add the strata to the one that was given."""
    terms = list(map(quoted, covariates))
    if design.formula:
        return " + ".join([design.formula, *terms])
    if design.family == "gaussian":
        # Its own noise could not be told from independent effects of areas and periods.
        usual = design.spatial or ("icar" if mapped else None)
        design = replace(design, spatial=usual, interaction=design.interaction or "none")
    spatial = design.spatial or ("bym2" if mapped else "iid")
    if columns.id and spatial != "none":
        terms.append(f"{spatial}({quoted(columns.id)})")
    if columns.time:
        area = quoted(columns.id) if columns.id else None
        terms += _over_time(quoted(columns.time), area, design)
    return f"{quoted(str(columns.cases))} ~ {' + '.join(terms) or 1}"


def quoted(column: str) -> str:
    """Write a column's name so that a formula takes it as a name, whatever it holds."""
    if column.isidentifier() and column not in ("True", "False", "None"):
        return column
    if "`" in column:
        raise InputError(f"Rename the column {column!r}: a formula cannot hold a backtick.")
    return f"`{column}`"


def priors(texts: Iterable[str]) -> dict[str, Prior]:
    """Read priors written as ``smoking=Normal(mu=0, sigma=1)``."""
    return dict(map(_prior, texts))


def _over_time(time: str, area: str | None, design: Design) -> list[str]:
    trend, terms = design.trend or "rw1", []
    if trend != "none":
        terms.append(f"{'trend' if trend == 'linear' else trend}({time})")
    if design.season != "none" and (design.season or design.period):
        length = "" if design.period is None else f", period={design.period:g}"
        terms.append(f"season({time}{length}, kind={design.season or 'fourier'!r})")
    if area and design.interaction != "none":
        terms.append(f"interaction({area}, {time}, type={design.interaction or 1})")
    return terms


def _prior(text: str) -> tuple[str, Prior]:
    found = re.fullmatch(r"\s*(.+?)\s*[=~]\s*(\w+)\s*\(([^()]*)\)\s*", text)
    try:
        if found:
            pairs = (pair.split("=") for pair in found[3].split(",") if pair.strip())
            values = {key.strip(): float(value) for key, value in pairs}
    except ValueError:
        found = None
    if not found:
        raise InputError(f"Write --prior as in 'smoking=Normal(mu=0, sigma=1)', not {text!r}.")
    return found[1], Prior(found[2], **values)
