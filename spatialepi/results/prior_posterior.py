"""How far the data moved each parameter from its prior."""

import numpy as np
import pandas as pd

from spatialepi.epi.options import checked_probability
from spatialepi.errors import InputError
from spatialepi.results.posterior import Posterior

_PRIOR_DRAWS = 40_000


def paired_draws(fit: Posterior) -> dict[str, tuple[np.ndarray | None, np.ndarray]]:
    """Return the prior and posterior draws of each quantity that has a prior; None if improper."""
    fixed, rng = fit.spec.coefficients, fit.rng("prior")
    on_prior_scale = fixed.on_prior_scale(fit.draws.coefficients)
    pairs: dict[str, tuple[np.ndarray | None, np.ndarray]] = {}
    for (key, prior), posterior in zip(fixed.priors.items(), on_prior_scale, strict=True):
        before = None if prior.flat else prior.distribution().rvs(_PRIOR_DRAWS, random_state=rng)
        pairs[key] = before, posterior
    for hyper in fit.spec.hyperparameters:
        try:
            with np.errstate(divide="ignore", over="ignore"):
                pairs[hyper.name] = hyper.draw(rng, _PRIOR_DRAWS), fit.parameters[hyper.name]
        except InputError:
            pairs[hyper.name] = None, fit.parameters[hyper.name]
    return pairs


def prior_posterior(fit: Posterior, *, prob: float = 0.95) -> pd.DataFrame:
    """Set each parameter's posterior beside its prior.

    Returns
    -------
    DataFrame
        By parameter: the `prior` in words; `prior_median, prior_lower, prior_upper`, simulated;
        the posterior's `median, lower, upper`; `narrowing`, which is ``1 - posterior width /
        prior width`` and near 0 where the data said little; and `prior_quantile`, the share of the
        prior below the posterior median, which is near 0 or 1 where prior and data conflict.
    """
    tail = (1 - checked_probability(prob)) / 2
    rows = {name: _row(*pair, [0.5, tail, 1 - tail]) for name, pair in paired_draws(fit).items()}
    ends = ["median", "lower", "upper"]
    columns = [*(f"prior_{end}" for end in ends), *ends, "narrowing", "prior_quantile"]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("parameter")
    table.insert(0, "prior", pd.Series(fit.spec.priors))
    return fit.stamp(table)


def _row(prior: np.ndarray | None, posterior: np.ndarray, levels: list[float]) -> list[float]:
    after = np.quantile(posterior, levels)
    if prior is None:
        return [np.nan] * 3 + [*after, np.nan, np.nan]
    before = np.quantile(prior, levels, method="inverted_cdf")
    narrowing = 1 - (after[2] - after[1]) / (before[2] - before[1])
    return [*before, *after, narrowing, (prior < after[0]).mean()]
