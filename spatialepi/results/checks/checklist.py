"""`se.check`: what is wrong with a fit, and what to try."""

from dataclasses import replace

import numpy as np
from scipy.special import betainc, ndtr

from spatialepi.errors import first_few
from spatialepi.results.checks.discrepancies import discrepancies
from spatialepi.results.checks.findings import Checks, Finding
from spatialepi.results.checks.misfits import SURPRISING, misfits
from spatialepi.results.checks.outlying_periods import outlying_periods
from spatialepi.results.checks.prior_conflict import conflicts
from spatialepi.results.checks.whereabouts import whereabouts
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.results.residuals import predictions

_PIT_ROWS, _PIT_DRAWS, _FEWEST_PIT_ROWS = 2000, 200, 20
# The share of rows that must be out of place before a departure from uniform is worth a report.
_PIT_DISTANCE = 0.1
_LEVELS = np.linspace(0, 1, 201)


def check(fit: Posterior) -> Checks:
    """Check a fit, and say in plain words what is wrong and what to try.

    It looks at convergence, dispersion, zeros, calibration (leave-one-out PIT), residual Moran's I,
    residual autocorrelation, outlying periods of an interrupted series and conflict between priors
    and data, wherever each applies. A misfit is reported when chance would rarely give it and it
    is large enough to matter.

    Returns
    -------
    Checks
        Print it. It has `passed`, `problems`, `findings`, and the statistics as `table`.
    """
    require_fit(fit, "check")
    where = whereabouts(fit.spec)
    of_residuals = misfits(fit.spec, where, discrepancies(fit, where))
    findings = [_convergence(fit), outlying_periods(fit), *of_residuals]
    findings += [_calibration(fit), _priors(fit)]
    return Checks(tuple(finding for finding in findings if finding is not None))


def _convergence(fit: Posterior) -> Finding:
    advice = "Raise max_draws=, simplify the model or give firmer priors. Then check it again."
    return Finding(
        "convergence",
        "Convergence",
        fit.converged,
        str(fit.verdict),
        "" if fit.converged else advice,
    )


def _calibration(fit: Posterior) -> Finding | None:
    rows = np.flatnonzero(fit.spec.outcome.observed)
    if len(rows) < _FEWEST_PIT_ROWS or fit.spec.family.outcome == "binary":
        return None
    rows = np.sort(fit.rng("calibration").permutation(rows)[:_PIT_ROWS])
    found = predictions(fit, rows, _PIT_DRAWS)
    if np.mean(found.efficiency < 0.1) > 0.2:
        return None  # the weights cannot leave rows out, and would flatter the model
    # Averaging over the ways to break ties leaves no verdict to the luck of breaking them.
    shares = ((_LEVELS[:, None] - found.below) / found.within).clip(0, 1).mean(axis=1)
    distance = float(np.ptp(shares - _LEVELS))
    p = kuiper(distance, len(rows))
    outside, central = 1 - _between(shares, 0.95), _between(shares, 0.5)
    message = (
        f"Predicted from the other rows, {outside:.0%} of outcomes fall outside their 95% interval."
    )
    finding = Finding("calibration", "Calibration", True, message, value=distance, p=p)
    # Kuiper's V is slow to notice the tails, which are what intervals rest on.
    heavy = (
        outside > 0.1
        and betainc(outside * len(rows), (1 - outside) * len(rows) + 1, 0.05) < SURPRISING / 2
    )
    if not heavy and (p >= SURPRISING or distance < _PIT_DISTANCE):
        return finding
    shape, advice = _pit_shape(central, outside)
    return replace(finding, passed=False, message=f"{shape} {message}", advice=advice)


def _between(shares: np.ndarray, prob: float) -> float:
    return float(np.ptp(np.interp([(1 - prob) / 2, (1 + prob) / 2], _LEVELS, shares)))


def _pit_shape(central: float, outside: float) -> tuple[str, str]:
    if central < 0.45:
        return (
            "Predictions are too sure.",
            "Allow more variation, or add what the model leaves out.",
        )
    if central > 0.55 and outside < 0.025:
        return "Predictions are too vague.", "Look for copied, smoothed or rounded outcomes."
    return (
        "The outcomes are more skewed or heavy-tailed than the model's.",
        "Look for outlying rows in fit.residuals(), a missing covariate, or a better family.",
    )


def kuiper(distance: float, count: int) -> float:
    """Return the chance that this many uniform values lie farther from uniform, by Kuiper's V."""
    if distance * count**0.5 < 0.4:
        return 1.0  # where the series below converges slowly
    squares = (np.arange(1, 51) * distance * (count**0.5 + 0.155 + 0.24 / count**0.5)) ** 2
    return float(np.clip(2 * (4 * squares - 1) @ np.exp(-2 * squares), 0, 1))


def _priors(fit: Posterior) -> Finding | None:
    scores = conflicts(fit)
    if not scores:
        return None
    chances = {name: min(2 * ndtr(-abs(z)) * len(scores), 1.0) for name, z in scores.items()}
    names = sorted((n for n in scores if chances[n] < SURPRISING), key=lambda n: -abs(scores[n]))
    message, advice = "No prior is at odds with the data.", ""
    if names:
        side = "higher" if scores[names[0]] > 0 else "lower"
        message = (
            f"The data disagree with the prior of {first_few(names)}. They favour {side} values of "
            f"{names[0]!r} than its prior, {fit.spec.priors[names[0]]}, allows."
        )
        advice = "Check the prior's units, and refit with a wider one to see what it decides."
    worst, p = max(scores.values(), key=abs), float(min(chances.values()))
    return Finding("priors", "Priors", not names, message, advice, worst, 0.0, p)
