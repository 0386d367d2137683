"""Residual statistics put into words, each with its cure."""

from spatialepi.results.checks.discrepancies import Discrepancy
from spatialepi.results.checks.findings import Finding
from spatialepi.results.checks.whereabouts import Whereabouts
from spatialepi.spec.description import ModelSpec

#: The probability below which a misfit is not put down to chance.
SURPRISING = 0.01
# An intervention's interval rests on these assumptions, so there less evidence is enough.
_SURPRISING_IN_SERIES = 0.025
# Large data expose any misfit, so each must also be large enough to matter.
_VARIANCE_RATIO, _CORRELATION, _ZERO_SHARE = 1.15, 0.05, 0.005
# With an effect in each row the variance is fitted, and a little skew moves the ratio.
_RATIO_WITH_ROW_EFFECTS = 1.5

_DISPERSIONS = {
    "dispersion": ("Dispersion", "The outcomes"),
    "area_dispersion": ("Differences between areas", "The areas' totals"),
    "period_dispersion": ("Differences between periods", "The periods' totals"),
}
_CORRELATIONS = {
    "moran": ("Spatial pattern", "neighbouring areas", "Moran's I"),
    "moran_by_period": ("Spatial pattern by period", "neighbours in one period", "Moran's I"),
    "autocorrelation": ("Autocorrelation", "successive periods", "the lag-1 correlation"),
    "total_autocorrelation": (
        "Autocorrelation of totals",
        "successive periods' totals",
        "the lag-1 correlation",
    ),
}


def misfits(spec: ModelSpec, where: Whereabouts, found: dict[str, Discrepancy]) -> list[Finding]:
    """Judge and word the statistics that apply."""
    one_series = where.time is not None and spec.id is None
    interrupted = one_series or "intervention" in spec.coefficients.roles
    level = _SURPRISING_IN_SERIES if interrupted else SURPRISING
    cures, findings = _cures(spec, where), []
    for name in (name for name in _DISPERSIONS if name in found):
        if name != "dispersion" or spec.family.outcome == "count":
            absorbed = name == "dispersion" and spec.row_block is not None
            limit = _RATIO_WITH_ROW_EFFECTS if absorbed else _VARIANCE_RATIO
            findings.append(_dispersion(name, found[name], level, limit, cures[name]))
    if spec.family.outcome == "count":
        findings.append(_zeros(found["zeros"], cures["zeros"]))
    for name in (name for name in _CORRELATIONS if name in found):
        findings.append(_correlation(name, found[name], level, cures[name]))
    return findings


def _dispersion(name: str, found: Discrepancy, level: float, limit: float, cure: str) -> Finding:
    title, subject = _DISPERSIONS[name]
    ratio = float(found.actual.mean() / max(found.simulated.mean(), 1e-300))
    message, advice = f"{subject} vary about as much as the model expects.", ""
    if found.p < level and ratio > limit:
        advice = cure
        message = (
            f"{subject} show overdispersion: their variance about the fit is {ratio:,.1f} times "
            "what the model allows, so its intervals are too narrow."
        )
    elif name == "dispersion" and 1 - found.p < SURPRISING / 2 and ratio < 1 / limit:
        advice = "Check that the outcomes are raw counts, not rounded rates or averages."
        message = (
            f"{subject} show underdispersion: their variance about the fit is {ratio:.2f} times "
            "what the model expects, so its intervals may be too wide."
        )
    return Finding(name, title, not advice, message, advice, ratio, 1.0, found.p)


def _zeros(found: Discrepancy, cure: str) -> Finding:
    share, expected = float(found.actual.mean()), float(found.simulated.mean())
    message, advice = f"{share:.1%} of outcomes are zero, and the model expects {expected:.1%}.", ""
    matters = abs(share - expected) > max(_ZERO_SHARE, 0.1 * min(expected, 1 - expected))
    if matters and found.p < SURPRISING / 2:
        message, advice = f"There are too many zeros: {message}", cure
    elif matters and 1 - found.p < SURPRISING / 2:
        message = f"There are too few zeros: {message}"
        advice = "Check whether rows with no cases were left out of the table, or left empty."
    return Finding("zeros", "Zeros", not advice, message, advice, share, expected, found.p)


def _correlation(name: str, found: Discrepancy, level: float, cure: str) -> Finding:
    title, subject, statistic = _CORRELATIONS[name]
    value, expected = float(found.actual.mean()), float(found.simulated.mean())
    passed = found.p >= level or value - expected < _CORRELATION
    figures = f"{statistic} is {value:z.2f}, where the model expects {expected:z.2f}"
    message = (
        f"The residuals of {subject} are not notably alike: {figures}."
        if passed
        else f"The residuals of {subject} are alike: {figures}. Intervals may be too narrow."
    )
    return Finding(name, title, passed, message, "" if passed else cure, value, expected, found.p)


def _row_columns(spec: ModelSpec, time: str | None) -> str:
    """Name the columns that tell rows apart: the area and the period, and any strata."""
    keys = [key for key in (spec.id, time) if key is not None]
    strata = [name for name in spec.context.used if spec.data[name].dtype.kind != "f"]
    for columns in (keys, list(dict.fromkeys([*keys, *strata]))):
        if keys and not spec.data.duplicated(columns).any():
            return ", ".join(columns)
    return "a column of row numbers"


def _cures(spec: ModelSpec, where: Whereabouts) -> dict[str, str]:
    id, time, family = spec.id, where.time, spec.family.name
    roles = {block.role for block in spec.blocks} | set(spec.coefficients.roles)
    keys = _row_columns(spec, time)
    by_area = f"bym2({id})" if where.neighbours is not None else f"iid({id})"
    by_row = by_area if keys == id and "spatial" not in roles else f"iid({keys})"
    over_time = f"Add ar1({time})" + ("." if "season" in roles else f", or season({time}).")
    smooth = any(b.role == "spatial" and b.field.matrix(*[0.5] * len(b.shape)).nnz > b.field.size
                 for b in spec.blocks)  # fmt: skip
    within_areas = f"Add ar1({time}, each={id}), or interaction({id}, {time}, type=2) or type=4."
    wider = 'Use family="negative_binomial", or add' if "poisson" in family else "Add"
    inflated = 'Use family="zero_inflated_poisson" or "negative_binomial". ' * (family == "poisson")
    return {
        "dispersion": f"{wider} {by_row} or a missing covariate."
        if spec.row_block is None
        else "Look for outlying rows in fit.residuals(), and for a covariate that explains them.",
        "area_dispersion": f"Add {by_area}.",
        "period_dispersion": over_time,
        "zeros": f"{inflated}Check that missing or suppressed counts were not entered as 0.",
        "moran": "Add a covariate that varies across the map, or check the neighbours."
        if smooth
        else f"Add bym2({id}), in place of any iid({id}).",
        "moran_by_period": f"Add interaction({id}, {time}, type=3) or type=4, beside {by_area}.",
        "autocorrelation": within_areas if id is not None else over_time,
        "total_autocorrelation": over_time,
    }
