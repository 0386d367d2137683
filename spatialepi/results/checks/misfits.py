"""Residual statistics put into words, each with its cure."""

from spatialepi.results.checks.cures import Cures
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
    cures, findings = Cures(spec, where), []
    for name in (name for name in _DISPERSIONS if name in found):
        if name != "dispersion" or spec.family.outcome == "count":
            absorbed = name == "dispersion" and spec.row_block is not None
            limit = _RATIO_WITH_ROW_EFFECTS if absorbed else _VARIANCE_RATIO
            findings.append(_dispersion(name, found[name], level, limit, getattr(cures, name)))
    if spec.family.outcome == "count":
        findings.append(_zeros(found["zeros"], cures.zeros))
    for name in (name for name in _CORRELATIONS if name in found):
        findings.append(_correlation(name, found[name], level, getattr(cures, name)))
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
