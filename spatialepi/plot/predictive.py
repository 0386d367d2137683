"""The data beside what the model predicts."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from scipy.special import bdtrik

from spatialepi.errors import InputError
from spatialepi.plot.style import CONTRAST, DATA, GUIDE, MAIN, mark_verdict, panel, plain
from spatialepi.results.checks.discrepancies import Discrepancy, discrepancies
from spatialepi.results.checks.whereabouts import whereabouts
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.results.replicates import Batch, map_batches, row_effects
from spatialepi.results.residuals import predictions, residuals

_BINS, _MOST_INTERVALS, _VALUES = 40, 150, 1_000_000
_SQUARE = (5.0, 4.6)


def predictive_density(fit: Posterior, *, ax: Axes | None = None) -> Figure:
    """Draw the distribution of the outcomes within that of data simulated from the fit.

    Each row's independent effect is drawn anew, and a range is filled in from the model. The
    highest outcome in every 500 is left off, so that a long tail cannot squash the rest.
    """
    require_fit(fit, "plot")
    edges = _edges(fit)

    def shares(batch: Batch) -> np.ndarray:
        return np.array([[np.histogram(y, edges)[0] / len(y) for y in ys.T] for ys in batch[:2]])

    count = int(np.clip(_VALUES // len(fit.spec.data), 40, 400))
    actual, simulated = np.hstack(map_batches(fit, count, row_effects(fit.spec), shares))
    low, high = np.quantile(simulated, [0.025, 0.975], axis=0)
    figure, ax = panel(ax)
    ax.stairs(high, edges, baseline=low, fill=True, color=MAIN, alpha=0.2, label="Model, 95% range")
    ax.stairs(simulated.mean(axis=0), edges, baseline=None, color=MAIN, lw=1.5, label="Model, mean")
    ax.plot((edges[1:] + edges[:-1]) / 2, actual.mean(axis=0), "o", ms=4, color=DATA, label="Data")
    ax.set(xlabel=plain(fit.spec.outcome.column), ylabel="Share of rows", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=fit.spec.family.outcome != "real"))
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False)
    mark_verdict(ax, fit)
    return figure


def _edges(fit: Posterior) -> np.ndarray:
    outcome = fit.spec.outcome
    low = outcome.lower[outcome.observed].min()
    high = np.quantile(outcome.upper[outcome.observed], 0.998, method="higher")
    bins = min(_BINS, int(2 * outcome.observed.sum() ** 0.5) + 8)
    if fit.spec.family.outcome == "real":
        return np.linspace(low - 0.15 * (high - low), high + 0.15 * (high - low), bins + 1)
    low, high = max(np.floor(low - 0.1 * (high - low)), 0), high + (high - low) // 10
    width = (high - low) // bins + 1
    return np.arange(low, high + width + 1, width) - 0.5


def predictive_intervals(fit: Posterior, *, ax: Axes | None = None) -> Figure:
    """Draw each outcome against its 95% interval as predicted from the other rows.

    Of more than 150 rows, an even selection is drawn.
    """
    require_fit(fit, "plot")
    outcome, seen = fit.spec.outcome, np.flatnonzero(fit.spec.outcome.observed)
    # Choosing rows by their fitted values would favour those that the model got right or wrong.
    by_size = seen[np.argsort(outcome.size[seen], kind="stable")]
    rows = by_size[np.linspace(0, len(seen) - 1, min(len(seen), _MOST_INTERVALS)).astype(int)]
    found = predictions(fit, rows, 1000)
    x, low, high = found.mean.argsort().argsort() + 1, outcome.lower[rows], outcome.upper[rows]
    outside = (high < found.lower) | (low > found.upper)
    figure, ax = panel(ax)
    width = min(300 / len(rows), 5)
    ax.vlines(x, found.lower, found.upper, MAIN, alpha=0.35, lw=width, label="95% prediction")
    for which, colour, label in ((~outside, DATA, "Data"), (outside, CONTRAST, "Data, outside it")):
        ax.plot(x[which], outcome.exact[rows][which], "o", ms=3, color=colour, label=label)
        ax.vlines(x[which], low[which], high[which], colour, lw=1)
    some = f" ({len(rows)} of {len(seen):,})" if len(rows) < len(seen) else ""
    ax.set(xlabel=f"Rows{some}, in order of their prediction", ylabel=plain(outcome.column))
    ax.legend(frameon=False, loc="upper left")
    mark_verdict(ax, fit)
    return figure


def pit(fit: Posterior, *, bins: int = 10, ax: Axes | None = None) -> Figure:
    """Draw the histogram of the leave-one-out PIT, which is flat under a sound model.

    A U means that predictions are too sure, a hump too vague, and a slope biased.
    """
    require_fit(fit, "plot")
    if not isinstance(bins, int) or bins < 2:
        raise InputError(f"bins= must be a whole number of at least 2, not {bins!r}.")
    values = residuals(fit)["pit"].dropna()
    low, high = bdtrik([0.025, 0.975], len(values), 1 / bins) + 0.5
    figure, ax = panel(ax)
    ax.hist(values, bins, range=(0, 1), color=MAIN, alpha=0.75, edgecolor="white", label="Data")
    ax.axhspan(low, high, color=GUIDE, alpha=0.25, lw=0, zorder=0, label="95% range by chance")
    ax.axhline(len(values) / bins, color=DATA, lw=1)
    ax.set(xlabel="Probability of a lower outcome, from the other rows (PIT)", ylabel="Rows")
    ax.set(xlim=(0, 1), ylim=(0, 1.15 * ax.get_ylim()[1]))
    ax.legend(frameon=False, ncols=2, loc="upper center")
    mark_verdict(ax, fit)
    return figure


def zeros(fit: Posterior, *, ax: Axes | None = None) -> Figure:
    """Draw the share of zeros in the data against that in data simulated from the fit."""
    require_fit(fit, "plot")
    if fit.spec.family.outcome == "real":
        raise InputError("Zeros are checked for counts, but this model is of measurements.")
    found, rows = discrepancies(fit)["zeros"], fit.spec.outcome.observed.sum()
    low, high = np.rint(rows * np.array([found.simulated.min(), found.simulated.max()]))
    high = max(high, min(low + 5, rows))
    width = (high - low) // 30 + 1
    edges = (np.arange(low, high + width + 1, width) - 0.5) / rows
    figure, ax = panel(ax)
    ax.hist(found.simulated, edges, color=MAIN, alpha=0.75, edgecolor="white", label="Model")
    ax.axvline(found.actual.mean(), color=CONTRAST, lw=2, label="Data")
    ax.set(xlabel="Share of outcomes that are zero", ylabel="Simulated data sets")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(frameon=False)
    mark_verdict(ax, fit)
    return figure


def dispersion(fit: Posterior, *, ax: Axes | None = None) -> Figure:
    """Draw the mean squared Pearson residual of the data against that of simulated data.

    Each point is one draw. Points below the diagonal mean overdispersion.
    """
    require_fit(fit, "plot")
    return _paired(fit, discrepancies(fit)["dispersion"], "Mean squared residual", ax)


def moran(fit: Posterior, *, ax: Axes | None = None) -> Figure:
    """Draw Moran's I of the areas' residuals against that of simulated data.

    Each point is one draw. Points below the diagonal mean a spatial pattern that the model lacks.
    """
    require_fit(fit, "plot")
    found = discrepancies(fit, whereabouts(fit.spec))
    if "moran" not in found:
        raise InputError(
            "Moran's I needs ten or more areas with neighbours. Fit with areas= and id=."
        )
    return _paired(fit, found["moran"], "Residual Moran's I", ax)


def _paired(fit: Posterior, found: Discrepancy, name: str, ax: Axes | None) -> Figure:
    figure, ax = panel(ax, _SQUARE)
    ax.plot(*found, "o", ms=3, mew=0, color=MAIN, alpha=0.5)
    ends = np.min(found), np.max(found)
    ax.plot(ends, ends, color=GUIDE, lw=1)
    ax.set(xlabel=f"{name}, data", ylabel=f"{name}, simulated")
    ax.set_title(f"Larger in the data in {1 - found.p:.0%} of draws", fontsize="medium")
    mark_verdict(ax, fit)
    return figure
