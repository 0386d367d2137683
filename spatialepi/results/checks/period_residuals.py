"""What a model leaves unexplained from one period to the next."""

from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.components import indicator
from spatialepi.results.posterior import Posterior
from spatialepi.results.prediction import simulate
from spatialepi.results.predictor import own_rows
from spatialepi.timeline.axis import TimeAxis

_DRAWS = 400
_CHUNK = 2000


class Residuals(NamedTuple):
    """Standardised residuals of each period's total, as steps x draws; zero where there is none."""

    actual: np.ndarray
    #: Those of data simulated from the model, which show what chance alone gives.
    simulated: np.ndarray


def period_residuals(fit: Posterior, axis: TimeAxis) -> Residuals:
    """Compare each period's exactly known outcomes with each draw's expected ones."""
    spec, rng = fit.spec, fit.rng("period residuals")
    predictor = own_rows(spec, fit.draws.thinned(max(fit.draws.count // _DRAWS, 1)), 1)
    exact, steps = spec.outcome.exact, axis.positions(spec.data[spec.time])
    known = np.flatnonzero(spec.outcome.observed & ~np.isnan(exact))
    sums = np.zeros((2, axis.size, predictor.draws.count))
    for rows in np.array_split(known, len(known) // _CHUNK + 1):
        expected = predictor.size[rows, None] * predictor.rates(rows)
        by_period = indicator(steps[rows], axis.size).T
        sums[0] += by_period @ (exact[rows, None] - expected)
        sums[1] += by_period @ (simulate(predictor, rows, rng) - expected)
    spread = sums[1].std(axis=1, keepdims=True)
    return Residuals(*sums / np.where(spread > 0, spread, np.inf))


def autocorrelations(residuals: np.ndarray, lags: int) -> np.ndarray:
    """Return the correlations at lags from 1, as lags x draws. Gaps contribute nothing."""
    products = [(residuals[lag:] * residuals[:-lag]).sum(axis=0) for lag in range(1, lags + 1)]
    return np.array(products) / (residuals**2).sum(axis=0).clip(1e-300)
