"""The pointwise log-likelihood, and the information criteria that come from it."""

import numpy as np
import pandas as pd

from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.spec.likelihood import likelihood_rows, pointwise
from spatialepi.spec.links import inverse_link


def log_likelihood(
    fit: Posterior, rows: np.ndarray, eta: np.ndarray, parameter: np.ndarray
) -> np.ndarray:
    """Return log p(y) for observed rows at eta (rows x draws). A range counts as its whole mass."""
    prepared = likelihood_rows(fit.spec.family, fit.spec.outcome, rows)
    return pointwise(prepared, np.ascontiguousarray(eta), np.ascontiguousarray(parameter))


def criteria(fit: Posterior) -> pd.Series:
    """Return DIC and WAIC, on the deviance scale, where lower is better.

    With D = -2 log p(y): ``p_dic = mean(D) - D(mean eta)`` and ``dic = mean(D) + p_dic``. Over
    rows, ``p_waic = sum var(log p)`` and ``waic = -2 (sum log mean(p) - p_waic)``. A family's own
    parameter enters ``D(mean eta)`` at its median.

    Returns
    -------
    Series
        `dic, p_dic, waic, p_waic`.
    """
    require_fit(fit, "criteria")
    predictor = fit.predictor
    parameter = predictor.parameter
    typical = np.median(parameter, keepdims=True)

    def by_row(rows: np.ndarray) -> np.ndarray:
        eta = predictor.eta(rows)
        at_mean = log_likelihood(fit, rows, eta.mean(axis=1, keepdims=True), typical)[:, 0]
        values = log_likelihood(fit, rows, eta, parameter)
        mean, top = values.mean(axis=1), values.max(axis=1)
        values -= top[:, None]
        squares = np.vecdot(values, values) - len(parameter) * (mean - top) ** 2
        density = top + np.log(inverse_link("log", values).mean(axis=1))
        return np.column_stack([at_mean, mean, density, squares / (len(parameter) - 1)])

    at_mean, mean, density, p_waic = predictor.map(by_row, fit.spec.outcome.observed).sum(axis=0)
    p_dic = 2 * (at_mean - mean)
    values = {"dic": p_dic - 2 * mean, "p_dic": p_dic, "waic": 2 * (p_waic - density)}
    return fit.stamp(pd.Series(values | {"p_waic": p_waic}, name="criteria"))
