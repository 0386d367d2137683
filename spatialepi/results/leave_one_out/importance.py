"""Each row's log CPO from one fit, by integration and then importance sampling."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from spatialepi.gmrf.native import single_threaded_blas
from spatialepi.results.criteria import log_likelihood
from spatialepi.results.leave_one_out.joint_steps import JointSteps
from spatialepi.results.leave_one_out.pareto import smoothed_weights
from spatialepi.results.leave_one_out.quadrature import LeftOut
from spatialepi.results.posterior import Posterior

# Importance sampling is biased upward, and over many rows that adds up. So a row with more Monte
# Carlo error than this gets the costlier integral, whatever its Pareto k.
_NOISY = 0.03
# Past this share of noisy rows, the others were only lucky, and are biased too.
_WIDESPREAD = 0.05
# That one is dense in rows x unknowns: this many values at a time, and this many in all.
_STEP_VALUES, _ALL_STEP_VALUES, _STEP_UNKNOWNS = 8_000_000, 60_000_000, 100_000
_COLUMNS = ("elpd", "mcse", "pareto_k", "fitted", "pooled")


class Scores(NamedTuple):
    """The observed rows' scores."""

    #: By position: `elpd`, its `mcse` and `pareto_k`; `fitted`, the log density with the row left
    #: in; and `pooled`, whether its error is part of `pooled_error`.
    table: pd.DataFrame
    #: The Pareto k above which a score is unreliable.
    good_k: float
    #: The Monte Carlo error of a sum over rows. They share their draws, so errors do not cancel.
    pooled_error: float


def importance_scores(source: LeftOut) -> Scores:
    """Integrate over each row's own effects, and where that is not enough, over shared ones."""
    fit, scorer = source.fit, _Scorer(source)
    rows = np.flatnonzero(fit.spec.outcome.observed)
    size = len(rows) + fit.spec.effect_count
    again = bool(fit.spec.blocks) and size <= _STEP_UNKNOWNS

    def by_row(rows: np.ndarray) -> np.ndarray:
        density = source.log_density(rows, *source.moments(rows))
        return scorer.score(rows, density, _NOISY if again else np.inf)

    table = pd.DataFrame(fit.predictor.map(by_row, rows), rows, _COLUMNS)
    if again and not table["pooled"].all():
        if table["pooled"].mean() < 1 - _WIDESPREAD:
            scorer, table["pooled"] = _Scorer(source), 0.0
        with single_threaded_blas():
            _step_jointly(scorer, table, size)
    return Scores(table.astype({"pooled": bool}), scorer.good_k, scorer.error())


def efficiency(fit: Posterior) -> float:
    """Return the effective share of the draws, going by the parameters, which mix the slowest."""
    share = np.nan_to_num(fit.parameter_table["ess"].median() / fit.draws.count)
    return float(np.clip(share, 0.05, 1.0))


class _Scorer:
    """Scores rows, and keeps each draw's pull on the sum of those that are final."""

    def __init__(self, source: LeftOut) -> None:
        self.source, self._efficiency = source, efficiency(source.fit)
        self.good_k = min(1 - 1 / math.log10(source.fit.draws.count), 0.7)
        self._pulls: list[tuple[int, np.ndarray]] = []

    def score(self, rows: np.ndarray, density: np.ndarray, most_error: float) -> np.ndarray:
        """Return the `_COLUMNS`, from the rows' integrated log-likelihood in each draw."""
        fit, top = self.source.fit, density.max(axis=1, keepdims=True)
        weights, k = smoothed_weights(-density, self._efficiency)
        shares = weights * np.exp(density - top)
        total = shares.sum(axis=1, keepdims=True).clip(1e-300)
        pull = shares / total - weights
        error = np.linalg.norm(pull, axis=1) / self._efficiency**0.5
        final = (k <= self.good_k) & (error <= most_error)
        self._pulls.append((rows[0], final @ pull))
        plain = log_likelihood(fit, rows, fit.predictor.eta(rows), fit.predictor.parameter)
        fitted = logsumexp(plain, axis=1) - math.log(fit.draws.count)
        return np.column_stack([top + np.log(total), error, k, fitted, final])

    def error(self) -> float:
        """Return the Monte Carlo error of that sum."""
        fit, pulls = self.source.fit, sorted(self._pulls, key=lambda pair: pair[0])
        total = fit.summarise(
            {"sum": fit.draws.count * sum((p for _, p in pulls), np.zeros(fit.draws.count))}
        ).iloc[0]
        return float(np.nan_to_num(total["sd"] / total["ess"] ** 0.5))


def _step_jointly(scorer: _Scorer, table: pd.DataFrame, size: int) -> None:
    steps, draws = JointSteps(scorer.source.fit), scorer.source.fit.draws.count
    # Each batch costs a pass over all rows, and each row some arrays as long as the draws.
    batch = _STEP_VALUES // max(size, 40 * draws) + 1
    most = _ALL_STEP_VALUES // max(size, 10 * draws) + 1
    rows = table["mcse"][table["pooled"] == 0].nlargest(most).index.to_numpy()
    for some in np.split(rows, range(batch, len(rows), batch)):
        *lines, sound = steps.lines(some)
        if sound.any():
            eta, mean, sd, correction = (values[sound] for values in lines)
            density = scorer.source.log_density(some[sound], eta, mean, sd) + correction
            old, new = table.loc[some[sound]], scorer.score(some[sound], density, np.inf)
            # Where the line does worse than the row's own effects did, that is no reason to refit.
            reliable = new[:, _COLUMNS.index("pareto_k")] <= scorer.good_k
            better = reliable | (old["pareto_k"] > scorer.good_k).to_numpy()
            table.loc[old.index[better]] = new[better]
