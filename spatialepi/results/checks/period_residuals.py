"""What a model leaves unexplained from one period to the next."""

from typing import NamedTuple

import numpy as np

from spatialepi.gmrf.components import indicator
from spatialepi.results.posterior import Posterior
from spatialepi.results.replicates import Batch, map_batches
from spatialepi.timeline.axis import TimeAxis

_DRAWS = 400


class Residuals(NamedTuple):
    """Standardised residuals of each period's total, as steps x draws; zero where there is none."""

    actual: np.ndarray
    #: Those of data simulated from the model, which show what chance alone gives.
    simulated: np.ndarray


def period_residuals(fit: Posterior, axis: TimeAxis) -> Residuals:
    """Compare each period's outcomes with each draw's expected ones.

    Ranges are filled in. Leaving them out would keep only the rows that came out high.
    """
    spec = fit.spec
    steps = axis.positions(spec.data[spec.time])[spec.outcome.observed]
    by_period = indicator(steps, axis.size).T

    def totals(batch: Batch) -> np.ndarray:
        return np.array([by_period @ (y - batch.expected) for y in (batch.actual, batch.simulated)])

    sums = np.concatenate(map_batches(fit, _DRAWS, (), totals), axis=2)
    spread = sums[1].std(axis=1, keepdims=True)
    return Residuals(*sums / np.where(spread > 0, spread, np.inf))


def autocorrelations(residuals: np.ndarray, lags: int) -> np.ndarray:
    """Return the correlations at lags from 1, as lags x draws. Gaps contribute nothing."""
    products = [(residuals[lag:] * residuals[:-lag]).sum(axis=0) for lag in range(1, lags + 1)]
    return np.array(products) / (residuals**2).sum(axis=0).clip(1e-300)
