"""Tell the author of an interrupted series or a Matérn model of intervals that are too narrow."""

from spatialepi.errors import warn
from spatialepi.gmrf.mesh import Mesh
from spatialepi.results.checks.cures import Cures
from spatialepi.results.checks.discrepancies import discrepancies
from spatialepi.results.checks.misfits import misfits
from spatialepi.results.checks.period_residuals import autocorrelations, period_residuals
from spatialepi.results.checks.whereabouts import whereabouts
from spatialepi.results.posterior import Posterior
from spatialepi.spec.interruption import interruptions

#: The posterior predictive probability below which a misfit is reported.
_SURPRISING = 0.025


def _unmodelled_noise(fit: Posterior) -> list[str]:
    """Describe any overdispersion and autocorrelation that an ITS model leaves out."""
    spec = fit.spec
    if spec.axis is None or not interruptions(spec.terms):
        return []
    actual, simulated = period_residuals(fit, spec.axis)
    spread, chance = (actual**2).sum(axis=0), (simulated**2).sum(axis=0)
    (serial,), (by_chance,) = autocorrelations(actual, 1), autocorrelations(simulated, 1)
    found = []
    if (chance >= spread).mean() < _SURPRISING:
        ratio = spread.mean() / chance.mean()
        found.append(f"overdispersion (the variance is {ratio:.1f} times too large)")
    if (by_chance >= serial).mean() < _SURPRISING:
        found.append(f"autocorrelation ({serial.mean():.2f} at lag 1)")
    return found


def _too_smooth(fit: Posterior) -> bool:
    spec = fit.spec
    meshed = any(isinstance(term.details, Mesh) for term in spec.terms)
    if not meshed or spec.row_block is not None or spec.family.parameter is not None:
        return False
    return any(
        finding.name == "dispersion" and not finding.passed and finding.value > finding.expected
        for finding in misfits(spec, whereabouts(spec), discrepancies(fit))
    )


def warn_if_too_sure(fit: Posterior) -> None:
    """Warn of noise that an ITS model leaves out, or of a field too smooth for the data."""
    spec = fit.spec
    if _too_smooth(fit):
        term = Cures(spec, whereabouts(spec)).row_term or "a missing covariate"
        term = term if spec.keys else "iid(id), where id numbers the rows,"
        warn(
            "The counts vary more between neighbours than a Matérn field on a mesh can follow, so "
            f"the intervals are too narrow. Add {term} to the formula."
        )
    if found := _unmodelled_noise(fit):
        cures = Cures(spec, whereabouts(spec))
        ready_made = " se.its allows for overdispersion and autocorrelation."
        warn(
            f"The residuals show {' and '.join(found)}, so the intervention's intervals are too "
            f"narrow. {cures.period_dispersion}{ready_made * (not cures.has(['ar1'], spec.time))}"
        )
