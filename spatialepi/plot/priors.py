"""What the priors imply, and what the data made of them."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from spatialepi.errors import InputError, first_few
from spatialepi.io.columns import find_column
from spatialepi.plot.labels import Names, capital, chosen, measure, note_omitted, panels
from spatialepi.plot.style import CONTRAST, DATA, MAIN, mark_verdict, panel, plain
from spatialepi.results.density import curve
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.results.prediction import simulate
from spatialepi.results.predictor import own_rows
from spatialepi.results.prior_posterior import paired_draws
from spatialepi.results.prior_simulation import prior_draws
from spatialepi.results.replicates import spread_draws
from spatialepi.spec.description import ModelSpec

_MOST_PANELS, _MOST_ROWS = 12, 2000


def prior_predictive(
    model: Any, *, draws: int = 50, seed: int | None = 0, ax: Axes | None = None
) -> Figure:
    """Draw the cumulative distribution of the outcomes in data sets simulated from the prior.

    `model` is from `se.model`, or a fit. A sound prior surrounds the data without absurd values.
    """
    spec, rng = _spec(model), np.random.default_rng(seed)
    outcome, levels = spec.outcome, np.linspace(0, 1, 201)
    rows = _some_rows(outcome.observed if outcome.observed.any() else outcome.size > 0, rng)
    simulated = simulate(own_rows(spec, prior_draws(spec, draws, rng), 1), rows, rng)
    figure, ax = panel(ax)
    curves = np.quantile(simulated, levels, axis=0, method="inverted_cdf")
    ax.plot(curves, levels, color=MAIN, alpha=0.3, lw=0.9)[0].set_label("Simulated from the prior")
    if outcome.observed.any():
        ends = np.column_stack([outcome.lower, outcome.upper])[outcome.observed]
        low, high = np.quantile(ends, levels, axis=0, method="inverted_cdf").T
        ax.plot(np.where(low == high, low, np.nan), levels, color=DATA, lw=2.2, label="Data")
        if (low < high).any():
            ax.fill_betweenx(levels, low, high, low < high, color=DATA, alpha=0.3, label="Ranges")
    if spec.family.link == "log":
        ax.set_xscale("symlog", linthresh=1, linscale=0.5)
        ax.locator_params(axis="x", numticks=8)
        ax.set_xlim(
            -0.1, max(10, 10 * np.quantile(curves[-1], 0.9), np.nanmax([*outcome.upper, 0]))
        )
    ax.set(xlabel=plain(outcome.column), ylabel="Share of rows at or below")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower right")
    return figure


def prior_lines(
    model: Any,
    covariate: str,
    *,
    draws: int = 50,
    seed: int | None = 0,
    ax: Axes | None = None,
) -> Figure:
    """Draw the fitted rate against one numeric covariate, as the prior allows it to run.

    `model` is from `se.model`; for a fit, the posterior's lines are drawn on top. Other covariates
    are held at their means, and random effects at zero.
    """
    spec, rng = _spec(model), np.random.default_rng(seed)
    grid, design = _along(spec, covariate, rng)
    prior = prior_draws(spec, draws, rng)
    sets = [("Prior", CONTRAST, prior, np.arange(draws))]
    if isinstance(model, Posterior):
        sets.append(("Posterior", MAIN, model.draws, spread_draws(model, draws)))
    figure, ax = panel(ax)
    limit = 200 if spec.family.link == "log" else np.inf  # a vague prior would overflow
    for label, colour, values, picked in sets:
        eta = (design @ values.coefficients).clip(-limit, limit)
        lines = spec.family.rate(eta, spec.parameter(values.hyperparameters))[:, picked]
        ax.plot(grid, lines, color=colour, alpha=0.35, lw=0.9)[0].set_label(label)
    ax.set(xlabel=plain(covariate), ylabel=capital(measure(spec)), xlim=grid[[0, -1]])
    ax.set_yscale("log" if spec.family.link == "log" else "linear")
    ax.legend(frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    if isinstance(model, Posterior):
        mark_verdict(ax, model)
    return figure


def prior_posterior(fit: Posterior, *, names: Names = None, ax: Axes | None = None) -> Figure:
    """Draw each parameter's posterior density over its prior, which if vague looks flat."""
    require_fit(fit, "plot")
    pairs, bounds = paired_draws(fit), fit.spec.bounds
    shown = chosen(names, list(pairs), _MOST_PANELS)
    figure, axes = panels(len(shown), ax)
    for name, each in zip(shown, axes, strict=True):
        prior, posterior = pairs[name]
        window = _window(prior, posterior)
        after = curve(posterior, bounds[name], window)
        each.fill_between(*after, color=MAIN, alpha=0.5, lw=0, label="Posterior")
        if prior is not None:
            before = curve(prior, bounds[name], window)
            each.plot(*before, color=CONTRAST, lw=1.8, label="Prior", clip_on=False)
        each.set(xlim=window, ylim=(0, None), yticks=[])
        each.set_title(plain(name), fontsize="medium")
        each.xaxis.set_major_locator(MaxNLocator(4))
        each.spines["left"].set_visible(False)
    axes[0].legend(frameon=False, fontsize="small")
    note_omitted(figure, names, len(shown), len(pairs))
    mark_verdict(axes[len(axes) // 2], fit)
    return figure


def _spec(model: Any) -> ModelSpec:
    if not isinstance(spec := getattr(model, "spec", None), ModelSpec):
        raise InputError(f"This plot takes se.model(...) or a fit, not a {type(model).__name__}.")
    return spec


def _some_rows(wanted: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(np.flatnonzero(wanted))[:_MOST_ROWS]


def _along(spec: ModelSpec, covariate: str, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Return values of a covariate, and the mean design when every row is given each of them."""
    column = find_column(spec.data, covariate, "covariate")
    numeric = [name for name in spec.context.used if pd.api.types.is_numeric_dtype(spec.data[name])]
    if column not in numeric:
        known = first_few(numeric) or "none"
        raise InputError(
            f"{covariate!r} is not a numeric covariate of the model, which has {known}."
        )
    values = np.unique(spec.data[column].to_numpy(float))
    # Only values that occur are sure to be valid for a factor or a time axis.
    nearest = np.searchsorted(values, np.linspace(values[0], values[-1], 30))
    grid, rows = values[np.unique(nearest)], _some_rows(np.ones(len(spec.data), bool), rng)
    table = spec.data.iloc[np.tile(rows, len(grid))].reset_index(drop=True)
    table[column] = grid.repeat(len(rows)).astype(spec.data[column].to_numpy().dtype)
    return grid, spec.coefficients.design_for(table).reshape(len(grid), len(rows), -1).mean(axis=1)


def _window(prior: np.ndarray | None, posterior: np.ndarray) -> tuple[float, float]:
    """Cover the posterior, and as much of the prior as leaves it in clear view."""
    low, high = np.quantile(posterior, [0.0, 0.995])
    reach = 2 * (high - low) or 1.0
    first, last = (low, high) if prior is None else np.quantile(prior, [0.001, 0.999])
    left = np.clip(first, low - reach, low - reach / 20)
    return left, np.clip(last, high + reach / 20, high + reach)
