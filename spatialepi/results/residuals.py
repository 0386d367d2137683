"""Each outcome beside what all the other rows predict for it."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from spatialepi.epi.groups import beside
from spatialepi.results.leave_one_out.quadrature import LeftOut
from spatialepi.results.posterior import Posterior
from spatialepi.results.replicates import spread_draws, with_draws

# The table of residuals uses about this many values of rows x draws.
_RESIDUAL_VALUES = 2_000_000


class Predictions(NamedTuple):
    """Some rows' outcomes as the other rows predict them."""

    mean: np.ndarray
    #: The ends of the 95% interval.
    lower: np.ndarray
    upper: np.ndarray
    #: The probability of a lower outcome, and that of the outcome itself.
    below: np.ndarray
    within: np.ndarray
    #: The share of the draws that still count once they are weighted.
    efficiency: np.ndarray


def predictions(fit: Posterior, rows: np.ndarray, draws: int) -> Predictions:
    """Simulate observed rows anew, and weigh the draws so as to leave each row out."""
    source, outcome = LeftOut(fit, with_draws(fit, spread_draws(fit, draws)), 7), fit.spec.outcome
    predictor, count = source.predictor, source.predictor.draws.count

    def by_row(rows: np.ndarray) -> np.ndarray:
        rng, (eta, mean, sd) = fit.rng(f"left out from {rows[0]}"), source.moments(rows)
        weights = _truncated_weights(-source.log_density(rows, eta, mean, sd))
        size, eta = predictor.size[rows, None], rng.normal(mean, sd)
        new = fit.spec.family.simulate(rng, size, eta, predictor.parameter)
        below = np.vecdot(weights, new < outcome.lower[rows, None])
        within = np.vecdot(weights, new <= outcome.upper[rows, None]) - below
        # Ranking the outcome among the draws keeps the PIT uniform, and off 0 and 1.
        ranks = count * below / (count + 1), (count * within + 1) / (count + 1)
        efficiency = 1 / count / np.vecdot(weights, weights)
        return np.column_stack(
            [np.vecdot(weights, new), *_interval(new, weights), *ranks, efficiency]
        )

    return Predictions(*predictor.map(by_row, rows).T)


def residuals(fit: Posterior) -> pd.DataFrame:
    """Set each outcome against what the other rows predict for it.

    A row's own random effect soaks up its ordinary residual, so these leave the row out.

    Returns
    -------
    DataFrame
        With the data's index, its id and time columns; `observed`, which is empty for a range;
        `predicted`, with its 95% interval from `lower` to `upper`; `pit`, the probability of a
        lower outcome with ties broken at random; and `residual`, the normal score of `pit`. Under
        a sound model `pit` is uniform and `residual` standard normal, for ranges too. Rows
        without an outcome are empty.
    """
    spec, rows = fit.spec, np.flatnonzero(fit.spec.outcome.observed)
    found = predictions(fit, rows, max(_RESIDUAL_VALUES // len(rows), 100))
    pit = found.below + fit.rng("ties").random(len(rows)) * found.within
    columns = {"observed": spec.outcome.exact[rows], "predicted": found.mean}
    columns |= {"lower": found.lower, "upper": found.upper}
    table = pd.DataFrame(columns | {"pit": pit, "residual": ndtri(pit)}, rows)
    return fit.stamp(beside(spec.row_keys, table.reindex(range(len(spec.data)))))


def _truncated_weights(log_ratios: np.ndarray) -> np.ndarray:
    """Cap importance ratios at their mean times the root of their number, and normalise them."""
    ratios = np.exp(log_ratios - log_ratios.max(axis=1, keepdims=True))
    ratios = np.minimum(ratios, ratios.mean(axis=1, keepdims=True) * ratios.shape[1] ** 0.5)
    return ratios / ratios.sum(axis=1, keepdims=True)


def _interval(values: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    order, rows = np.argsort(values), np.arange(len(values))
    mass = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    return [values[rows, order[rows, (mass < level).sum(axis=1)]] for level in (0.025, 0.975)]
