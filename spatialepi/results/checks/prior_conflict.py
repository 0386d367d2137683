"""How far the data pull each parameter from where its prior put it."""

import numpy as np
from scipy.special import ndtri

from spatialepi.results.posterior import Posterior
from spatialepi.spec.hyperparameter import Hyperparameter
from spatialepi.spec.prior import Prior

_GRID = np.linspace(-25, 25, 5001)
_TAIL = 1e-12


def conflicts(fit: Posterior) -> dict[str, float]:
    """Return a z-score for each proper prior, which is standard normal if the prior is right.

    With the draws turned into normal scores s under the prior, ``z = mean(s) / sqrt(1 - var(s))``.
    For a Gaussian model that is the prior predictive z of the data's own estimate.
    """
    fixed = fit.spec.coefficients
    values = fixed.on_prior_scale(fit.draws.coefficients)
    scores = {
        name: _coefficient_scores(prior, draws)
        for (name, prior), draws in zip(fixed.priors.items(), values, strict=True)
        if not prior.flat
    } | {
        hyper.name: _hyperparameter_scores(hyper, fit.parameters[hyper.name])
        for hyper in fit.spec.hyperparameters
        if not hyper.prior.flat
    }
    return {name: float(s.mean() / max(1 - s.var(), 0.1) ** 0.5) for name, s in scores.items()}


def _coefficient_scores(prior: Prior, draws: np.ndarray) -> np.ndarray:
    if prior.name == "Normal":
        return (draws - prior.params["mu"]) / prior.params["sigma"]
    distribution = prior.distribution()
    thinner = distribution.pdf(np.median(draws)) < 0.5 * distribution.pdf(distribution.median())
    at_odds = thinner or prior.name == "Uniform"
    return ndtri(distribution.cdf(draws).clip(_TAIL, 1 - _TAIL)) * at_odds


def _hyperparameter_scores(hyper: Hyperparameter, draws: np.ndarray) -> np.ndarray:
    """Score the draws, but as zero in a tail that the prior favours, such as a sigma near 0."""
    with np.errstate(all="ignore"):
        values, log_density = hyper.constrain(_GRID)
        mass = np.nan_to_num(np.exp(log_density - np.nanmax(log_density)))
        density = mass / abs(np.gradient(values**hyper.power))
    below, middle = (np.cumsum(mass) - mass / 2) / mass.sum(), np.median(draws)
    thinner = np.interp(middle, values, density) < 0.5 * np.interp(0.5, below, density)
    nearer = int(middle > np.interp(0.5, below, values))
    cut_short = hyper.bounds[nearer] != hyper.limits[nearer]
    return ndtri(np.interp(draws, values, below).clip(_TAIL, 1 - _TAIL)) * (thinner or cut_short)
