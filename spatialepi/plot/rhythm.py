"""The season that a model found, and any rhythm that it missed."""

import calendar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spatialepi.errors import InputError, first_few
from spatialepi.plot import style
from spatialepi.results.checks.period_residuals import autocorrelations, period_residuals
from spatialepi.results.forecasts import timeline_of
from spatialepi.results.intervals import BAND, describe, interval
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.timeline.season import Cycle

_SEASON_LABELS = {
    "log": "Ratio to the average",
    "logit": "Odds ratio to the average",
    "identity": "Difference from the average",
}


def season(
    fit: Posterior, term: str | None = None, *, prob: float = 0.95, ax: Axes | None = None
) -> Figure:
    """Draw one cycle of a `season` term, by default the first, against its own average."""
    require_fit(fit, "plot")
    seasons = {t.name: t.details for t in fit.spec.terms if isinstance(t.details, Cycle)}
    name = term or next(iter(seasons), "season")
    if name not in seasons:
        others = f" It has {first_few(seasons)}." if seasons else ""
        raise InputError(f"This model has no season term called {name!r}.{others}")
    cycle, link = seasons[name], fit.spec.family.link
    places, rows = _one_cycle(fit, cycle)
    effects = fit.predictor.only(name).eta(rows)
    effects -= effects.mean(axis=0)
    summary = describe(effects if link == "identity" else np.exp(effects), fit.draws, prob)
    figure, ax = style.panel(ax)
    ax.axhline(float(link != "identity"), color=style.GUIDE, linewidth=0.8)
    style.band(ax, places, *summary[:, BAND].T)
    ax.set_ylabel(_SEASON_LABELS[link])
    _label_cycle(ax, cycle)
    style.mark_verdict(ax, fit)
    return figure


def autocorrelation(
    fit: Posterior, lags: int | None = None, *, prob: float = 0.95, ax: Axes | None = None
) -> Figure:
    """Draw the autocorrelation of each period's residual, averaged over the draws.

    The band holds `prob` of the same statistic for data simulated from the model. A lag outside
    it is a pattern that the model lacks.
    """
    require_fit(fit, "plot")
    axis = timeline_of(fit.spec)
    axis.require(3)
    if lags is None:
        lags = int(np.clip(axis.size // 3, 1, 60))
    if lags not in range(1, axis.size):
        raise InputError(f"lags must be a whole number from 1 to {axis.size - 1}, not {lags!r}.")
    actual, simulated = (autocorrelations(r, int(lags)) for r in period_residuals(fit, axis))
    low, high = interval(np.sort(simulated), prob, "eti")
    figure, ax = style.panel(ax)
    edges, x = np.arange(lags + 1) + 0.5, np.arange(lags) + 1
    ax.stairs(high, edges, baseline=low, fill=True, color=style.GUIDE, alpha=0.2, linewidth=0)
    ax.axhline(0, color=style.GUIDE, linewidth=0.8)
    ax.vlines(x, 0, actual.mean(axis=1), color=style.MAIN)
    ax.plot(x, actual.mean(axis=1), "o", color=style.MAIN, markersize=4)
    ax.set(xlabel=f"Lag in {axis.step_name}s", ylabel="Residual autocorrelation")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    style.mark_verdict(ax, fit)
    return figure


def _one_cycle(fit: Posterior, cycle: Cycle) -> tuple[np.ndarray, np.ndarray]:
    """Return the steps of the cycle that have data, in steps from its start, and a row at each."""
    places = cycle.phase(cycle.axis.positions(fit.spec.data[cycle.axis.name])) * cycle.steps
    rows = pd.Series(np.floor(places + 1e-6)).drop_duplicates().sort_values().index.to_numpy()
    return places[rows], rows


def _label_cycle(ax: Axes, cycle: Cycle) -> None:
    if cycle.yearly:
        ax.set_xticks(np.arange(12) * cycle.steps / 12, calendar.month_abbr[1:])
        return
    ticks = np.arange(0, cycle.steps, np.ceil(cycle.steps / 13)).astype(int)
    if cycle.steps == 7 and cycle.axis.step_name == "day":
        ax.set_xticks(ticks, pd.DatetimeIndex(cycle.axis.coordinates(ticks)).strftime("%a"))
    else:
        ax.set_xticks(ticks, cycle.axis.labels_at(ticks))
        ax.set_xlabel(style.plain(f"{cycle.axis.name}, repeating every {cycle.steps:.4g} steps"))
