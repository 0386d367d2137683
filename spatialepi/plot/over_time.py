"""Outcomes over time, with and without an intervention."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from spatialepi.epi.options import checked_positive
from spatialepi.errors import DataWarning, InputError
from spatialepi.gmrf.components import indicator
from spatialepi.io.ids import clean_ids, match_ids
from spatialepi.plot import labels, style
from spatialepi.plot.ranges import are_narrow
from spatialepi.results.counterfactuals import Baseline, affected_rows, without_intervention
from spatialepi.results.forecasts import future_rows, timeline_of
from spatialepi.results.impacts import totals
from spatialepi.results.intervals import BAND, describe
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.interruption import Interruption, interruptions
from spatialepi.timeline.axis import TimeAxis

# A period's total is drawn as a point if its ranges leave it uncertain by no more than this share.
_VAGUEST_TOTAL = 0.1
_MOST_STARTS = 6


def time_series(
    fit: Posterior,
    area: Any = None,
    *,
    forecast: int = 0,
    per: float | None = None,
    baseline: Baseline = "projected",
    prob: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """Draw the observed and fitted outcome by period, and the counterfactual if there is one.

    A period that is known only as a range is drawn as a line. Where totals of several ranges are
    too wide to tell anything, the legend says so instead.

    Parameters
    ----------
    area
        An id or a list of ids to pool. By default every series, apart from untreated ones.
    forecast
        The number of further periods, as in `se.forecast`.
    per
        The unit of a rate; by default 100,000.
    baseline, prob
        As in `se.impact`. Bands are for the expected outcome, not for new observations.
    """
    require_fit(fit, "plot")
    spec, axis = fit.spec, timeline_of(fit.spec)
    events = interruptions(spec.terms)
    rows = spec.data[_chosen(spec, area, list(events.values()))]
    ahead = future_rows(spec, forecast, rows) if forecast else None
    unit, label = _unit(spec, per)
    figure, ax = style.panel(ax)
    _observed(ax, spec, axis, rows, unit)
    worlds: dict[str, tuple[Posterior, dict[str, str]]] = {"Fitted": (fit, {})}
    if events and affected_rows(events, rows).any():
        dashed = {"color": style.CONTRAST, "linestyle": "--"}
        worlds["Without the intervention"] = without_intervention(fit, None, baseline), dashed
    for name, (world, look) in worlds.items():
        with warnings.catch_warnings():
            if world is not fit:  # it would repeat the fit's
                warnings.simplefilter("ignore", DataWarning)
            table = _expected(world, axis, rows, ahead, prob) * unit
        if world is not fit:
            first = axis.positions(rows[spec.time])[affected_rows(events, rows)].min()
            table = table.loc[first:]
        style.band(ax, axis.coordinates(table.index), *table.T.to_numpy(), label=name, **look)
    if forecast:
        span = axis.coordinates([axis.size - 1, axis.size - 1 + forecast])
        ax.axvspan(*span, color=style.GUIDE, alpha=0.1, linewidth=0, label="Forecast")
    _mark_starts(ax, axis, rows, list(events.values()))
    _label(ax, fit, axis, label)
    ax.legend(
        frameon=False,
        ncols=5,
        columnspacing=1,
        loc="lower left",
        bbox_to_anchor=(0, 1),
        fontsize="small",
    )
    return figure


def cumulative_effect(
    fit: Posterior,
    *,
    term: str | None = None,
    baseline: Baseline = "projected",
    prob: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """Draw the running total of cases averted. The arguments are those of `se.impact`."""
    sums, axis = totals(fit, "period", term, baseline), timeline_of(fit.spec)
    running = describe(np.cumsum(sums.counterfactual - sums.fitted, axis=0), fit.draws, prob)
    steps = axis.positions(sums.keys.iloc[:, 0])
    from_zero = np.vstack([np.zeros(3), running[:, BAND]])
    figure, ax = style.panel(ax)
    ax.axhline(0, color=style.GUIDE, linewidth=0.8)
    style.band(ax, axis.coordinates([steps[0] - 1, *steps]), *from_zero.T)
    counts = fit.spec.family.outcome != "real"
    _label(ax, fit, axis, "Cases averted so far" if counts else "Total reduction so far")
    return figure


def _chosen(spec: ModelSpec, area: Any, events: Sequence[Interruption]) -> np.ndarray:
    if area is None:
        treated = [event.treated(spec.data) for event in events]
        return np.any(treated, axis=0) if events else np.ones(len(spec.data), dtype=bool)
    if spec.id is None:
        raise InputError("This model has no areas to choose from. Fit it with id=.")
    codes, ids = pd.factorize(clean_ids(spec.data[spec.id]))
    return np.isin(codes, match_ids(pd.Series(np.atleast_1d(area)), ids, column="area="))


def _unit(spec: ModelSpec, per: float | None) -> tuple[float, str]:
    outcome = spec.outcome.column
    if spec.measure == "rate":
        per = 100_000 if per is None else checked_positive(per, "per")
        return per, f"{outcome} per {per:,.10g}"
    wording = {"relative_risk": "Relative risk", "ratio": f"{outcome} for each unit of exposure"}
    return 1.0, (wording | {"proportion": f"{outcome}, as a proportion"}).get(spec.measure, outcome)


def _pooling(spec: ModelSpec, steps: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, sp.sparray]:
    """Return the periods with exposure, and weights that add counts up and average rates."""
    periods = np.unique(steps[size > 0])
    weights = indicator(pd.Index(periods).get_indexer(steps), len(periods)).T * size
    if spec.measure != "count":
        weights = sp.diags_array(1 / weights.sum(axis=1)) @ weights
    return periods, weights


def _expected(
    world: Posterior, axis: TimeAxis, rows: pd.DataFrame, ahead: pd.DataFrame | None, prob: float
) -> pd.DataFrame:
    """Return the mean and interval by step."""
    spec, tables = world.spec, []
    size = spec.outcome.size * spec.data.index.isin(rows.index)
    parts = [(world.predictor, spec.data, size)]
    if ahead is not None:
        later = world.predictor_for(ahead)
        parts.append((later, ahead, later.size))
    for predictor, table, size in parts:
        periods, weights = _pooling(spec, axis.positions(table[spec.time]), size)
        weights = sp.csr_array(weights)
        weights.eliminate_zeros()
        summary = describe(predictor.combined(weights), world.draws, prob)
        tables.append(pd.DataFrame(summary[:, BAND], periods))
    joined = pd.concat(tables)
    return joined.reindex(range(joined.index[0], joined.index[-1] + 1))  # a gap breaks the line


def _observed(ax: Axes, spec: ModelSpec, axis: TimeAxis, rows: pd.DataFrame, unit: float) -> None:
    outcome, steps = spec.outcome, axis.positions(spec.data[spec.time])
    chosen = spec.data.index.isin(rows.index)
    seen = outcome.observed & chosen
    periods, weights = _pooling(spec, steps[seen], outcome.size[seen])
    low, high = (
        weights @ (end[seen] / outcome.size[seen]) for end in (outcome.lower, outcome.upper)
    )
    shown = high - low <= _VAGUEST_TOTAL * abs(low)
    # A total with a row missing would look like a fall.
    whole = ~np.isin(periods, steps[chosen & ~seen]) | (spec.measure != "count")
    shown, vague = shown & whole, ~shown & whole
    # Points alone would be the periods that came out high.
    drawn = shown.any() or seen.sum() == len(periods) or are_narrow(low[vague], high[vague])
    if vague.any() and drawn:
        bars = axis.coordinates(periods[vague]), unit * low[vague], unit * high[vague]
        ax.vlines(*bars, style.DATA, linewidth=1, alpha=0.4, label="Observed range")
    elif vague.any():
        ax.plot([], [], " ", label="Observed ranges too wide to draw")
    if not shown.any():
        return
    points = axis.coordinates(periods[shown]), unit * (low + high)[shown] / 2
    size = 3.5 if len(periods) < 150 else 2
    ax.plot(*points, "o", color=style.DATA, markersize=size, label="Observed", zorder=3)


def _mark_starts(
    ax: Axes, axis: TimeAxis, rows: pd.DataFrame, events: Sequence[Interruption]
) -> None:
    starts = sorted({start for e in events for start in np.unique(e.start(rows)[e.treated(rows)])})
    for start in starts if len(starts) <= _MOST_STARTS else (starts[0], starts[-1]):
        ax.axvline(axis.coordinates([start])[0], color=style.GUIDE, linewidth=1, linestyle=":")


def _label(ax: Axes, fit: Posterior, axis: TimeAxis, what: str) -> None:
    ax.set_ylabel(style.plain(labels.capital(what)))
    if axis.is_calendar:
        ticks = AutoDateLocator(minticks=3, maxticks=9)
        ax.xaxis.set(major_locator=ticks, major_formatter=ConciseDateFormatter(ticks))
    else:
        ax.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10], integer=True))
        ax.ticklabel_format(axis="x", useOffset=False)
        ax.set_xlabel(style.plain(axis.name))
    style.mark_verdict(ax, fit)
