"""Raw and smoothed rates of areas or groups. Raw rates show the counts that the fit was given."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from scipy.special import bdtrik, ndtri, pdtrik

from spatialepi.epi.groups import Columns, Groups
from spatialepi.epi.options import checked_positive
from spatialepi.plot.labels import capital, key_labels, measure, write_log_ticks
from spatialepi.plot.style import CONTRAST, DATA, GUIDE, MAIN, mark_verdict, panel, plain
from spatialepi.results.intervals import COLUMNS, describe
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.results.replicates import map_batches
from spatialepi.results.units import units

_MOST_LABELS, _FILLINGS = 60, 100


def shrinkage(
    fit: Posterior, *, per: float = 1, by: Columns = None, ax: Axes | None = None
) -> Figure:
    """Draw smoothed rates against raw ones. The farther from the diagonal, the more was borrowed.

    `per` and `by` are as in `fit.rates`, with strata pooled. A range is drawn as a line.
    """
    groups, smoothed = _smoothed(fit, per, by)
    raw = _raw(fit, groups, per).join(smoothed["mean"])
    exact, ranges = raw[raw["low"] == raw["high"]], raw[raw["low"] < raw["high"]]
    figure, ax = panel(ax, (6.0, 4.8))
    ax.hlines(ranges["mean"], ranges["low"], ranges["high"], GUIDE, lw=1, alpha=0.6)
    varied = exact["size"].nunique() > 1
    colours = {"c": exact["size"], "norm": LogNorm()} if varied else {"color": MAIN}
    points = ax.scatter(exact["low"], exact["mean"], _area(len(raw)), lw=0, zorder=2, **colours)
    if varied:
        write_log_ticks(figure.colorbar(points, ax=ax, label=_size_label(fit)).ax.yaxis)
    ends = raw[["low", "mean"]].min(axis=None), raw[["high", "mean"]].max(axis=None)
    ax.plot(ends, ends, color=GUIDE, lw=1, zorder=1)
    ax.set(xlabel=f"Raw {measure(fit.spec, per)}", ylabel=f"Smoothed {measure(fit.spec, per)}")
    ax.locator_params(nbins=5)
    mark_verdict(ax, fit)
    return figure


def funnel(fit: Posterior, *, per: float = 1, by: Columns = None, ax: Axes | None = None) -> Figure:
    """Draw raw rates against exposure, within the limits that chance gives about the overall rate.

    The limits are Poisson, binomial or normal, and take no account of the model's terms. `per` and
    `by` are as in `fit.rates`, with strata pooled. A range is drawn as a line.
    """
    require_fit(fit, "plot")
    per = checked_positive(per, "per")
    raw = _raw(fit, units(fit, by).groups, per)
    overall = per * _total(fit) / raw["size"].sum()
    sizes = np.geomspace(raw["size"].min() / 1.1, raw["size"].max() * 1.1, 200)
    figure, ax = panel(ax)
    ax.axhline(overall, color=DATA, lw=1, label="Overall")
    for level, style in ((0.95, "--"), (0.998, ":")):
        low, high = per * _limits(fit, overall / per, sizes, level)
        ax.plot(sizes, low, style, sizes, high, style, color=DATA, lw=1)
        ax.lines[-1].set_label(f"{100 * level:g}% limits")
    low, high = per * _limits(fit, overall / per, raw["size"].to_numpy(), 0.998)
    colours = np.where((raw["high"] < low) | (raw["low"] > high), CONTRAST, MAIN)
    exact = (raw["low"] == raw["high"]).to_numpy()
    ax.scatter(raw["size"][exact], raw["low"][exact], _area(len(raw)), colours[exact], lw=0)
    ranges = raw[~exact]
    ax.vlines(ranges["size"], ranges["low"], ranges["high"], colours[~exact], lw=1, alpha=0.5)
    ax.set_xscale("log")
    write_log_ticks(ax.xaxis)
    ax.set(xlabel=_size_label(fit), ylabel=f"Raw {measure(fit.spec, per)}")
    ax.legend(frameon=False, loc="upper right")
    mark_verdict(ax, fit)
    return figure


def caterpillar(
    fit: Posterior,
    *,
    per: float = 1,
    by: Columns = None,
    prob: float = 0.95,
    ax: Axes | None = None,
) -> Figure:
    """Draw smoothed rates in order, with their intervals. Up to 60 are named.

    `per`, `by` and `prob` are as in `fit.rates`, with strata pooled.
    """
    groups, table = _smoothed(fit, per, by, prob)
    overall = np.average(table["mean"], weights=groups.sum(fit.spec.outcome.size))
    table, named = table.sort_values("mean"), len(table) <= _MOST_LABELS
    figure, ax = panel(ax, (7.0, max(0.15 * len(table) + 1.2, 3) if named else 5.5))
    y = np.arange(1, len(table) + 1)
    colours = np.select(
        [table["lower"] > overall, table["upper"] < overall], [CONTRAST, MAIN], GUIDE
    )
    width = np.clip(200 / len(y), 0.3, 2)
    ax.hlines(y, table["lower"], table["upper"], list(colours), lw=width, rasterized=len(y) > 2000)
    ax.plot(table["mean"], y, "o" if named else "-", ms=3, lw=1, color=DATA)
    ax.axvline(overall, color=DATA, lw=1, ls="--", label="Overall")
    ax.set(xlabel=f"Smoothed {measure(fit.spec, per)}, with {100 * prob:g}% interval")
    ax.set(ylim=(0, len(y) + 1), ylabel="" if named else "Rank, from the lowest")
    if named:
        ax.set_yticks(y, key_labels(groups.keys.iloc[table.index]), fontsize=8)
    ax.legend(frameon=False, loc="lower right")
    mark_verdict(ax, fit)
    return figure


def _smoothed(
    fit: Posterior, per: float, by: Columns, prob: float = 0.95
) -> tuple[Groups, pd.DataFrame]:
    require_fit(fit, "plot")
    per, found = checked_positive(per, "per"), units(fit, by)
    if by is None and prob == 0.95 and found.groups.keys.index.equals(fit.spec.index):
        values = fit.rate_table.to_numpy()
    else:
        values = fit.predictor.map_rates(lambda r: describe(r, fit.draws, prob), found.weights)
    return found.groups, per * pd.DataFrame(values, columns=COLUMNS)[["mean", "lower", "upper"]]


def _raw(fit: Posterior, groups: Groups, per: float) -> pd.DataFrame:
    """Return the exposure and the ends of the raw rate, of the groups that have an outcome."""
    outcome = fit.spec.outcome
    columns = {"size": outcome.size, "low": outcome.lower, "high": outcome.upper}
    sums = {name: groups.sum(np.where(outcome.observed, x, 0.0)) for name, x in columns.items()}
    table = pd.DataFrame(sums).query("size > 0")
    return table.assign(**{end: per * table[end] / table["size"] for end in ("low", "high")})


def _total(fit: Posterior) -> float:
    """Add up the outcomes, with each range at the mean that the model gives it."""
    outcome = fit.spec.outcome
    if not outcome.censored.any():
        return float(outcome.lower[outcome.observed].sum())
    totals = map_batches(fit, _FILLINGS, (), lambda batch: batch.actual.sum(axis=0))
    return float(np.concatenate(totals).mean())


def _limits(fit: Posterior, rate: float, sizes: np.ndarray, level: float) -> np.ndarray:
    """Return the rates that chance stays within. Counts' quantiles are interpolated."""
    tails, link = np.array([[1 - level], [1 + level]]) / 2, fit.spec.family.link
    if link == "identity":
        return rate + ndtri(tails) * np.median(fit.predictor.parameter) / np.sqrt(sizes)
    counts = pdtrik(tails, rate * sizes) if link == "log" else bdtrik(tails, sizes, rate)
    # A count is too low if P(Y <= y) is in the tail, and too high if P(Y > y - 1) is.
    counts = np.nan_to_num(counts) + np.array([[0], [1]])
    return counts.clip(0, sizes if link == "logit" else None) / sizes


def _size_label(fit: Posterior) -> str:
    column = fit.spec.exposure.column
    return capital(plain(column or ("exposure" if fit.spec.measure == "ratio" else "rows")))


def _area(points: int) -> float:
    return float(np.clip(6000 / max(points, 1), 3, 24))
