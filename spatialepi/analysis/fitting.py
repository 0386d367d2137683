"""What users hold and call: `Model`, `Fit`, `model` and `fit`."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from spatialepi.analysis import display, driver, pooling, protection, robustness
from spatialepi.epi.substitutes import with_lost_note
from spatialepi.errors import ConvergenceWarning, InputError, warn
from spatialepi.results import (
    adjusted,
    coefficients,
    contrasts,
    datatree,
    excess,
    hotspots,
    prediction,
    prior_posterior,
    prior_simulation,
    ranks,
    rates,
    replicates,
    residuals,
    storage,
)
from spatialepi.results.checks.advice import warn_if_too_sure
from spatialepi.results.posterior import Posterior
from spatialepi.spec.build import describe
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.prior import Prior
from spatialepi.spec.statement import MODEL_OPTIONS, Statement

if TYPE_CHECKING:
    import pymc as pm
    from geopandas import GeoDataFrame
    from xarray import DataTree

    from spatialepi.geometry.adjacency import Adjacency


class Fit(Posterior):
    """A fitted model, from `se.fit` or `se.load`."""

    summary = rates.summary
    adjusted_rates = adjusted.adjusted_rates
    exceedance = hotspots.exceedance
    hotspots = hotspots.hotspots
    ranks = ranks.ranks
    excess = excess.excess
    contrast = contrasts.contrast
    ratios = coefficients.ratios
    mode = coefficients.mode
    prior_posterior = prior_posterior.prior_posterior
    confounding = robustness.confounding
    sensitivity = robustness.sensitivity
    pooling = pooling.pooling
    rates = rates.rates
    predict = prediction.predict
    posterior_predictive = replicates.posterior_predictive
    residuals = residuals.residuals
    save = storage.save
    idata = cached_property(datatree.idata)
    __repr__ = display.fit_text
    _repr_html_ = display.fit_html

    @property
    def model(self) -> "Model":
        """The model that was fitted."""
        return Model(self.spec)

    def refit(self, **changes: Any) -> "Fit":
        """Fit again with the same seed and settings, but other arguments of `se.model`."""
        if unknown := changes.keys() - {"formula", "data", *MODEL_OPTIONS}:
            raise InputError(
                f"refit takes the arguments of se.model, not {', '.join(sorted(unknown))}. For "
                "another seed or engine, call fit.model.fit(...)."
            )
        statement = replace(self.spec.statement, graph=self.spec.graph)
        return self._refit(replace(statement, **changes))

    def protected(self, below: int = 10) -> "Fit":
        """Refit with each count from 1 to ``below - 1`` entered only as that range.

        Smoothed rates can be solved back into the counts that made them, so publish results from
        this fit. It is the fit itself where there are no such counts, or the outcome is no count.
        A binomial count that leaves so few without the outcome becomes a range too.
        Expected counts that were worked out from the same counts are estimated from the ranges.
        """
        return self if self.spec.family.outcome == "binary" else self.publishable(below)

    def publishable(self, below: int = 10) -> "Fit":
        """Return the fit that reports are made from, which is `protected` for counts.

        A Bernoulli fit with small totals is added up to binomial counts and then protected.

        Raises
        ------
        InputError
            If an area, a period or a covariate's level has such a total, and the covariates tell
            the people within it apart.
        """
        if below not in self._protected:
            statement = protection.publishable_statement(self.spec, below)
            if statement is None:
                return self
            self._protected[below] = self._refit(statement)
        return self._protected[below]

    @cached_property
    def _protected(self) -> dict[int, "Fit"]:
        return {}

    def _refit(self, statement: Statement) -> "Fit":
        # Which exact engine `auto` ended on may have depended on the data that are being changed.
        engine = "auto" if self.engine != "laplace" else self.engine
        return Model(describe(statement)).fit(**asdict(replace(self.sampling, engine=engine)))


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A checked model that has not been fitted, from `se.model`. Print it to see its priors."""

    spec: ModelSpec

    def __repr__(self) -> str:
        return display.model_text(self.spec)

    @property
    def priors(self) -> dict[str, str]:
        """Every prior in force, in words."""
        return self.spec.priors

    def prior_predictive(self, draws: int = 500, seed: int | None = None) -> "DataTree":
        """Simulate parameters and outcomes from the prior.

        Returns
        -------
        DataTree
            For ArviZ, with the groups `prior`, `prior_predictive` and `observed_data`.
        """
        return prior_simulation.prior_predictive(self.spec, draws, seed)

    def to_pymc(self) -> "pm.Model":
        """Return the same model as an ordinary PyMC one, named as the summary is.

        Rows with no outcome are left out of the likelihood, and ranges enter as a potential.
        """
        from spatialepi.inference.translation import translate

        return translate(self.spec).model

    def fit(
        self,
        *,
        engine: str = "auto",
        ess: int = 400,
        chains: int = 4,
        cores: int | None = None,
        max_draws: int | None = None,
        seed: int | None = None,
        progress: bool = True,
    ) -> Fit:
        """Sample the posterior. The arguments are those of `se.fit`."""
        sampling = driver.checked_sampling(engine, ess, chains, cores, max_draws, seed)
        result = driver.run(Fit, self.spec, sampling, progress)
        if not result.converged:
            advice = "Raise max_draws=, simplify the model or give firmer priors."
            warn(f"{result.verdict} {advice}", ConvergenceWarning)
        warn_if_too_sure(result)
        return result


def model(
    formula: str,
    data: pd.DataFrame,
    *,
    areas: "GeoDataFrame | None" = None,
    graph: "Adjacency | None" = None,
    id: str | None = None,
    time: str | None = None,
    family: str = "poisson",
    population: str | None = None,
    expected: str | None = None,
    trials: str | None = None,
    suppressed: tuple[float, float] | None = None,
    priors: Mapping[str, Prior] | None = None,
) -> Model:
    """Check and build a model without fitting it. The arguments are those of `se.fit`."""
    stated = areas, graph, id, time, family, population, expected, trials, suppressed, priors or {}
    return Model(describe(Statement(formula, with_lost_note(data), *stated)))


def fit(
    formula: str,
    data: pd.DataFrame,
    *,
    areas: "GeoDataFrame | None" = None,
    graph: "Adjacency | None" = None,
    id: str | None = None,
    time: str | None = None,
    family: str = "poisson",
    population: str | None = None,
    expected: str | None = None,
    trials: str | None = None,
    suppressed: tuple[float, float] | None = None,
    priors: Mapping[str, Prior] | None = None,
    engine: str = "auto",
    ess: int = 400,
    chains: int = 4,
    cores: int | None = None,
    max_draws: int | None = None,
    seed: int | None = None,
    progress: bool = True,
) -> Fit:
    """Fit a model.

    Parameters
    ----------
    formula
        Such as ``"cases ~ smoking + bym2(id)"``.
    data
        An outcome cell is a count, empty (predicted, not fitted) or a range such as ``1-9``.
    areas
        Boundaries from `se.read_areas`, for maps and, unless `graph` is given, queen neighbours.
    graph
        Neighbours, for a spatial term.
    id, time
        The columns of area ids and of periods, where no term names them.
    family
        ``"poisson"``, ``"negative_binomial"``, ``"zero_inflated_poisson"``, ``"binomial"``,
        ``"bernoulli"`` or ``"gaussian"``.
    population, expected
        The column of exposure, which makes the results rates or relative risks.
    trials
        The column of trials, for the binomial family.
    suppressed
        The lowest and highest count that a marker such as ``*`` or ``<5`` stands for.
    priors
        By the parameter's name in the summary. They are used as given.
    engine
        ``"sparse"`` and ``"nuts"`` are exact, and ``"auto"`` takes the first that applies.
        ``"laplace"`` is approximate.
    ess
        Sampling goes on until every parameter and rate has this effective sample size.
    chains, cores
        The number of cores, by default all, changes nothing in the result.
    max_draws
        The most iterations of each chain after warm-up; by default 25 times `ess`, and at least
        10,000. A fit that reaches it unconverged warns.
    seed
        By default one is drawn, and kept in ``fit.sampling.seed``.
    progress
        Whether to show a bar in a terminal or notebook.

    Raises
    ------
    InputError
        Before any sampling, if anything is wrong with the data, formula or options.
    """
    stated = model(
        formula,
        data,
        areas=areas,
        graph=graph,
        id=id,
        time=time,
        family=family,
        population=population,
        expected=expected,
        trials=trials,
        suppressed=suppressed,
        priors=priors,
    )
    return stated.fit(
        engine=engine,
        ess=ess,
        chains=chains,
        cores=cores,
        max_draws=max_draws,
        seed=seed,
        progress=progress,
    )


def load(path: str | os.PathLike[str]) -> Fit:
    """Read a fit that `Fit.save` wrote. Nothing in the file is run as code."""
    return storage.read(Fit, path)
