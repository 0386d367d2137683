"""`se.loo`: leave-one-out cross-validation that holds up when each row has its own effect."""

import math
from dataclasses import dataclass, replace
from numbers import Integral
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats.utils import ELPDDataLOO
from scipy.optimize import brentq
from scipy.special import logsumexp

from spatialepi.analysis import driver
from spatialepi.analysis.progress import progress_bar
from spatialepi.epi.groups import beside
from spatialepi.errors import ConvergenceWarning, InputError, warn
from spatialepi.results.leave_one_out.importance import Scores, efficiency, importance_scores
from spatialepi.results.leave_one_out.quadrature import LeftOut
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.results.predictor import own_rows

# By default, refits are limited to this many, and to this many rows fitted in all.
_MOST_REFITS, _REFITTED_ROWS = 40, 100_000
_FEWEST_DRAWS = 100
#: Each fit's scores by the limit on refits, since comparisons ask for the same ones again.
_SCORED: WeakKeyDictionary[Posterior, dict[int, Scores]] = WeakKeyDictionary()


@dataclass(kw_only=True, repr=False)
class Loo(ELPDDataLOO):
    """ArviZ's result, with its Monte Carlo error and a labelled table of the rows."""

    #: The Monte Carlo error of `elpd`.
    mcse: float
    #: For each row with an outcome: its keys, `elpd` (log CPO), `cpo, mcse, pareto_k, refitted`.
    table: pd.DataFrame

    def _footer(self) -> str:
        refits = f"Rows refitted: {self.table['refitted'].sum():,}."
        return f"{super()._footer()}\nMonte Carlo error of elpd_loo: {self.mcse:.2f}. {refits}"


def loo(fit: Posterior, *, refits: int | None = None, progress: bool = True) -> Loo:
    """Score how well each row is predicted from all the others.

    ``elpd = sum_i log CPO_i``, where ``CPO_i = p(y_i | all other rows)``. The random effects
    that a row informs are integrated out by quadrature, the remaining importance weights are
    Pareto-smoothed, and rows that are still unreliable are refitted. A range counts as its mass.

    Parameters
    ----------
    refits
        The most rows to refit, worst first. By default 40, and fewer beyond 2,500 rows. It warns
        if unreliable rows remain.
    progress
        Whether to show a bar while refitting.

    Returns
    -------
    ELPDData
        ArviZ's, with `elpd`, `se`, `p`, and the pointwise `elpd_i` and `pareto_k`, which is 0 for
        a refitted row. It also has `mcse`, and the rows as `table`.
    """
    require_fit(fit, "loo")
    rows, count = np.flatnonzero(fit.spec.outcome.observed), fit.draws.count
    refits = min(_MOST_REFITS, _REFITTED_ROWS // len(rows)) if refits is None else refits
    if not isinstance(refits, Integral) or refits < 0:
        raise InputError(f"refits= must be a whole number of at least 0, not {refits!r}.")
    if count < _FEWEST_DRAWS:
        raise InputError(f"se.loo needs {_FEWEST_DRAWS} draws or more. Refit with more max_draws=.")
    scored = _SCORED.setdefault(fit, {})
    if refits not in scored:
        scored[refits] = _scores(fit, refits, progress)
    return _result(fit, scored[refits])


def _scores(fit: Posterior, refits: int, progress: bool) -> Scores:
    source = LeftOut(fit, fit.predictor)
    scores = importance_scores(source)
    table = scores.table.assign(refitted=False)
    worst = table[table["pareto_k"] > scores.good_k].nlargest(refits, "mcse").index
    if len(worst) and len(table) > 1:
        _refit_rows(source, table, worst, progress)
    return scores._replace(table=table)


def _refit_rows(source: LeftOut, table: pd.DataFrame, rows: pd.Index, progress: bool) -> None:
    with progress_bar(progress) as bar:
        bar.total = len(rows)
        for row in rows:
            refit = without_row(source.fit, row)
            if refit.converged:
                estimate = _bridged(source, refit, np.array([row]))
                table.loc[row, ["elpd", "mcse", "pareto_k", "refitted"]] = [*estimate, 0.0, True]
            bar.advance("Refitting", 1)


def without_row(fit: Posterior, row: int) -> Posterior:
    """Refit with one outcome hidden. The priors and the design stay exactly as they were."""
    outcome, hidden = fit.spec.outcome, np.arange(len(fit.spec.data)) == row
    lower, upper = (np.where(hidden, np.nan, end) for end in (outcome.lower, outcome.upper))
    spec = replace(fit.spec, outcome=replace(outcome, lower=lower, upper=upper))
    engine = "auto" if fit.engine == "nuts" else fit.engine
    seed = int(fit.rng(f"without row {row}").integers(2**31))
    return driver.run(Posterior, spec, replace(fit.sampling, engine=engine, seed=seed), False)


def _bridged(source: LeftOut, refit: Posterior, row: np.ndarray) -> tuple[float, float]:
    """Return log CPO and its error, by bridge sampling between the fits with and without the row.

    CPO is the ratio of their normalising constants. For an outlier, the refit alone would seldom
    draw the values that explain it.
    """
    fit = source.fit
    other = LeftOut(fit, own_rows(fit.spec, refit.draws, 1))
    eta, *moments = source.moments(row)
    (seen,) = source.log_density(row, eta, *moments)
    (unseen,) = other.log_density(row, eta, *other.moments(row)[1:])

    def sides(level: float) -> tuple[np.ndarray, np.ndarray]:
        return -np.logaddexp(0, seen - level), -np.logaddexp(0, level - unseen)

    def imbalance(level: float) -> float:
        return float(np.subtract(*(logsumexp(side, b=1 / len(side)) for side in sides(level))))

    both = np.concatenate([seen, unseen]).clip(-1e6)
    level = brentq(imbalance, both.min() - 1, both.max() + 1)
    shares = (np.exp(side - side.max()) for side in sides(level))
    pairs = zip(shares, (fit, refit), strict=True)
    variance = sum(s.var() / s.mean() ** 2 / len(s) / efficiency(f) for s, f in pairs)
    return level, math.sqrt(variance)


def _result(fit: Posterior, scores: Scores) -> Loo:
    rows, good_k = scores.table, scores.good_k
    doubtful = int((rows["pareto_k"] > good_k).sum())
    if doubtful:
        warn(
            f"Leave-one-out is unreliable for {doubtful:,} of {len(rows):,} rows, and may flatter "
            "the model. Raise refits=, or refit with a higher ess=.",
            ConvergenceWarning,
        )
    elpd, spec = rows["elpd"], fit.spec
    keys = spec.row_keys.iloc[rows.index]
    table = rows.assign(cpo=np.exp(elpd))[["elpd", "cpo", "mcse", "pareto_k", "refitted"]]

    def pointwise(name: str) -> xr.DataArray:
        return xr.DataArray(
            rows[name].to_numpy(copy=True), {"row": rows.index.to_numpy()}, "row", name
        )

    return Loo(
        elpd=float(elpd.sum()),
        se=float(math.sqrt(len(rows)) * elpd.std(ddof=0)),
        p=float((rows["fitted"] - elpd).sum()),
        n_samples=fit.draws.count,
        n_data_points=len(rows),
        scale="log",
        warning=bool(doubtful) or not fit.converged,
        good_k=good_k,
        elpd_i=pointwise("elpd"),
        pareto_k=pointwise("pareto_k"),
        mcse=math.hypot(scores.pooled_error, *rows["mcse"][~rows["pooled"]]),
        table=fit.stamp(beside(keys, table.reset_index(drop=True))),
    )
