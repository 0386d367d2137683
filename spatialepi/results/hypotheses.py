"""How probable a statement about the parameters is."""

from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd
from scipy.special import expit

from spatialepi.errors import InputError, first_few, warn
from spatialepi.results.density import log_height
from spatialepi.results.expression import Claim, parse_claim
from spatialepi.results.intervals import COLUMNS, Kind
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.spec.prior import Prior

_PRIOR_DRAWS = 200_000


def hypothesis(
    fit: Posterior, statements: str | Iterable[str], *, prob: float = 0.95, kind: Kind = "eti"
) -> pd.DataFrame:
    """Weigh statements such as ``"its_level < 0"``, ``"0.9 < exp(x) < 1.1"`` or ``"x = 0"``.

    For an inequality, the evidence ratio is the posterior odds, ``p / (1 - p)``. For an equality
    it is the Savage-Dickey Bayes factor in its favour, the posterior density at the point over
    the prior density there, and the probability is what that makes of even prior odds.

    Parameters
    ----------
    statements
        One or several, naming parameters as the summary does. They may use ``+ - * / **``,
        ``exp, log, abs, sqrt, expit``, ``and`` and ``or``. An equality must be linear in the
        coefficients.

    Returns
    -------
    DataFrame
        By hypothesis: `mean, sd, median, lower, upper, ess` of the left side minus the right
        (or of the middle of a chain), `probability` and `evidence_ratio`.
    """
    require_fit(fit, "hypothesis")
    several = isinstance(statements, Iterable) and not isinstance(statements, str)
    texts: list = list(statements) if several else [statements]
    rows = [_weighed(fit, parse_claim(text, fit.parameters), prob, kind) for text in texts]
    columns = [*COLUMNS[:6], "probability", "evidence_ratio"]
    return fit.stamp(pd.DataFrame(rows, pd.Index(texts, name="hypothesis"), columns))


def _weighed(fit: Posterior, claim: Claim, prob: float, kind: Kind) -> list[float]:
    quantity, summary = claim.quantity(fit.parameters), [np.nan] * 6
    if quantity is not None:
        summary = list(fit.summarise({claim.text: quantity}, prob, kind).iloc[0, :6])
    if claim.is_point and quantity is not None:
        log_odds = -_prior_height(fit, claim, quantity) + log_height(quantity, 0.0)
        return [*summary, expit(log_odds), np.exp(log_odds)]
    chance = claim.holds(fit.parameters).mean()
    return [*summary, chance, chance / (1 - chance) if chance < 1 else np.inf]


def _prior_height(fit: Posterior, claim: Claim, quantity: np.ndarray) -> float:
    """Return the log prior density at zero of ``constant + weights @ independent parameters``.

    The widest of them is integrated exactly and any others are simulated.
    """
    constant, slopes = _linear_form(fit, claim, quantity)
    fixed, rng = fit.spec.coefficients, fit.rng("prior density")
    weighed = zip(slopes @ fixed.from_prior_scale, fixed.priors.values(), strict=True)
    parts = [(weight, prior.distribution()) for weight, prior in weighed if weight]
    parts.sort(key=lambda part: abs(part[0]) * np.ptp(part[1].interval(0.5)))
    (weight, widest), others = parts[-1], parts[:-1]
    rest = constant + sum(w * other.rvs(_PRIOR_DRAWS, random_state=rng) for w, other in others)
    low, high = widest.support()
    height = np.mean(widest.pdf(-rest / weight)) / abs(weight)
    if not (height > 0 and np.any((low < -rest / weight) & (-rest / weight < high))):
        raise InputError(f"The point in {claim.text!r} must lie inside what the prior allows.")
    _warn_of_default_priors(fit, claim)
    return float(np.log(height))


def _linear_form(fit: Posterior, claim: Claim, quantity: np.ndarray) -> tuple[float, np.ndarray]:
    """Read the constant and slopes off unit steps, and check that they give every draw."""
    names = fit.spec.coefficients.names
    steps = dict(zip(names, np.eye(len(names), len(names) + 1), strict=True))
    with suppress(InputError, KeyError):  # undefined at zero, or about a hyperparameter
        *ends, constant = np.asarray(claim.quantity(steps))
        slopes = np.array(ends) - constant
        error = constant + slopes @ fit.draws.coefficients - quantity
        if slopes.any() and abs(error).max() < 1e-6 * quantity.std():
            return constant, slopes
    raise InputError(
        f"An equality must be linear in the coefficients, such as 'x = 0' or 'x = 2 * z', but "
        f"{claim.text!r} is not. To ask whether a random term is needed, use se.compare."
    )


def _warn_of_default_priors(fit: Posterior, claim: Claim) -> None:
    chosen: list[Prior] = list(fit.spec.statement.priors.values())
    in_force = zip(fit.spec.coefficients.names, fit.spec.coefficients.priors.values(), strict=True)
    unchosen = [n for n, prior in in_force if n in claim.names and prior not in chosen]
    if unchosen:
        warn(
            f"The evidence for {claim.text!r} grows with the width of the prior, and the default "
            f"for {first_few(unchosen)} is wide. Give a prior that states the effects you expect."
        )
