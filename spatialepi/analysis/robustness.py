"""Refits that show what the answers owe to the spatial term, and to the priors."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from spatialepi.errors import InputError
from spatialepi.results.coefficients import covariate_names
from spatialepi.results.posterior import worst_stamp
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.prior import Prior

if TYPE_CHECKING:
    from spatialepi.analysis.fitting import Fit

type Priors = Mapping[str, Prior]

_FITTED = "as fitted"


def confounding(fit: "Fit", *, prob: float = 0.95) -> pd.DataFrame:
    """Refit without the spatial terms, to show how each coefficient moves when they are added.

    A covariate that is itself smooth in space competes with the spatial effect. Neither estimate
    is then the right one by rule: the data cannot say which of the two explains the pattern.

    Returns
    -------
    DataFrame
        By covariate: `mean_without, lower_without, upper_without` and the same `_with`; `shift`,
        the move in the mean in posterior sds of the spatial model; `widening`, the ratio of the
        two sds; and `changed`, whether the intervals differ about the coefficient's sign.
    """
    names, plain = covariate_names(fit.spec), _without_space(fit.spec)
    if not names:
        raise InputError("The model has no covariates that a spatial term could confound.")
    after = fit.summary(prob).loc[names]
    before = replace(fit.model, spec=plain).fit(**asdict(fit.sampling)).summary(prob).loc[names]
    ends = ["mean", "lower", "upper"]
    table = before[ends].add_suffix("_without").join(after[ends].add_suffix("_with"))
    table["shift"] = (after["mean"] - before["mean"]) / after["sd"]
    table["widening"] = after["sd"] / before["sd"]
    table["changed"] = _sign(before) != _sign(after)
    table.attrs = worst_stamp([after, before])
    return table


def _without_space(spec: ModelSpec) -> ModelSpec:
    roles = ("spatial", "space_time")
    spatial = [term for term in spec.terms if any(block.role in roles for block in term.blocks)]
    if not spatial:
        raise InputError("The model has no spatial term. Fit one, such as bym2(id), and ask again.")
    return spec.with_terms([term for term in spec.terms if term not in spatial])


def _sign(summary: pd.DataFrame) -> pd.Series:
    return np.sign(summary["lower"]) + np.sign(summary["upper"])


def sensitivity(
    fit: "Fit", priors: Priors | Mapping[str, Priors] | None = None, *, prob: float = 0.95
) -> pd.DataFrame:
    """Refit under other priors, once for each alternative.

    Parameters
    ----------
    priors
        Named alternatives, such as ``{"sceptical": {"treatment": se.Prior(...)}}``, or just one
        unnamed. Each replaces the priors that it mentions. By default every prior that has a
        scale is made half and twice as wide.

    Returns
    -------
    DataFrame
        By parameter and alternative, the fit's own first: the columns of the summary; `shift`,
        the move in the mean in posterior sds; and `noise`, the Monte Carlo error of the shift.
    """
    own = fit.summary(prob)
    tables = {_FITTED: own.assign(shift=0.0, noise=0.0)}
    for name, changes in _alternatives(fit.spec, priors).items():
        other = fit.refit(priors=_replaced(fit.spec.statement.priors, changes)).summary(prob)
        noise = np.sqrt(1 / own["ess"] + (other["sd"] / own["sd"]) ** 2 / other["ess"])
        tables[name] = other.assign(shift=(other["mean"] - own["mean"]) / own["sd"], noise=noise)
    table = pd.concat(tables, names=["priors"]).swaplevel()
    table = table.reindex(pd.MultiIndex.from_product([own.index, tables], names=table.index.names))
    table.attrs = worst_stamp(tables.values())
    return table


def _alternatives(spec: ModelSpec, priors: object) -> Mapping[str, Priors]:
    if priors is None:
        return {"half as wide": _stretched(spec, 0.5), "twice as wide": _stretched(spec, 2.0)}
    if isinstance(priors, Mapping) and priors and _FITTED not in priors:
        if all(isinstance(value, Prior) for value in priors.values()):
            return {"alternative": priors}
        if all(isinstance(value, Mapping) for value in priors.values()):
            return priors
    raise InputError(
        'priors= takes named alternatives, such as {"firm": {"x": se.Prior("Normal", sigma=0.1)}}.'
    )


def _stretched(spec: ModelSpec, factor: float) -> dict[str, Prior]:
    plain = {h.name: h.prior for h in spec.hyperparameters if h.power == 1 and h.tilt is None}
    powers = {"sigma": 1, "b": 1, "s": 1, "lam": -1}
    stretched = {}
    for key, prior in (spec.coefficients.priors | plain).items():
        scales = powers | ({"beta": 1} if "Cauchy" in prior.name else {})
        if scales.keys() & prior.params:
            params = {k: value * factor ** scales.get(k, 0) for k, value in prior.params.items()}
            stretched[key] = Prior(prior.name, **params)
    if not stretched:
        raise InputError("None of this model's priors has a scale: name alternatives in priors=.")
    return stretched


def _replaced(own: Priors, changes: Priors) -> dict[str, Prior]:
    """Merge priors, letting a new one displace an old one on another scale of its parameter."""

    def subject(key: str) -> str:
        key = str(key).lower().removeprefix("centered_")
        for ending in ("variance", "precision"):
            key = key.removesuffix(ending) + "sigma" * key.endswith(ending)
        return key

    displaced = set(map(subject, changes))
    return {key: prior for key, prior in own.items() if subject(key) not in displaced} | {**changes}
