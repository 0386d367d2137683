"""The draws themselves, through ArviZ. For its other options, pass it ``fit.idata``."""

import warnings
from typing import Any

import arviz_plots
import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.figure import Figure

from spatialepi.errors import InputError
from spatialepi.plot.labels import Names, chosen, note_omitted
from spatialepi.plot.style import CONTRAST, GUIDE, MAIN, UNCONVERGED, plain
from spatialepi.results.density import curve
from spatialepi.results.posterior import Posterior, require_fit

_LOOK: Any = {
    "axes.prop_cycle": plt.cycler(
        color=[MAIN, CONTRAST, "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
    ),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.constrained_layout.hspace": 0.08,
    "axes.titlesize": "medium",
}


def trace(fit: Posterior, *, names: Names = None) -> Figure:
    """Draw each chain's density and path for some parameters, by default up to 8."""
    shown = _shown(fit, names, 8)
    size, thin = (9, 1.5 * len(shown) + 0.5), {"trace": {"width": 0.7, "alpha": 0.8}}
    options = {
        "compact": False,
        "visuals": thin,
        "stats": _densities(fit, shown, by_chain=True),
        "kind": "kde",
    }
    figure = _draw(arviz_plots.plot_trace_dist, fit, names, shown, size, **options)
    for ax in figure.axes:
        ax.locator_params(axis="x", nbins=5)
    return figure


def rank(fit: Posterior, *, names: Names = None) -> Figure:
    """Draw how each chain's ranks depart from uniform, for by default up to 9 parameters."""
    shown = _shown(fit, names, 9)
    if fit.draws.chains < 2:
        raise InputError("A rank plot compares chains, and this fit has only one.")
    size = 3.4 * min(len(shown), 3) + 0.5, 2.4 * ((len(shown) + 2) // 3) + 0.4
    return _draw(arviz_plots.plot_rank, fit, names, shown, size, col_wrap=3)


def pair(fit: Posterior, *, names: Names = None) -> Figure:
    """Draw parameters against each other, by default up to 6."""
    shown = _shown(fit, names, 6)
    if len(shown) < 2:
        raise InputError("A pair plot needs at least two parameters.")
    side, dots = 1.6 * len(shown) + 1.5, {"scatter": {"size": 6, "alpha": 0.3, "width": 0}}
    options = {"visuals": dots, "stats": _densities(fit, shown), "marginal_kind": "kde"}
    figure = _draw(arviz_plots.plot_pair, fit, names, shown, (side, side), **options)
    for ax in figure.axes[:: len(shown) + 1]:  # the densities, whose height has no use
        ax.set(ylim=(0, None), yticks=[], ylabel="")
        ax.spines["left"].set_visible(False)
    for ax in figure.axes:
        ax.tick_params(axis="x", labelrotation=45)
    return figure


def forest(fit: Posterior, *, names: Names = None) -> Figure:
    """Draw the mean and the 50% and 95% intervals of by default up to 30 parameters."""
    shown = _shown(fit, names, 30)
    options = {
        "combined": True,
        "ci_probs": (0.5, 0.95),
        "ci_kind": "eti",
        "point_estimate": "mean",
    }
    figure = _draw(arviz_plots.plot_forest, fit, names, shown, (8, 0.3 * len(shown) + 1), **options)
    labels, intervals = figure.axes
    labels.set_axis_off()
    intervals.axvline(0, color=GUIDE, lw=1, zorder=0)
    low, high = intervals.get_ylim()
    intervals.set(ylim=(low - 0.4, high + 0.4), xlabel="Mean, with 50% and 95% intervals")
    return figure


def _shown(fit: Posterior, names: Names, most: int) -> list[str]:
    require_fit(fit, "plot")
    return chosen(names, list(fit.parameters), most)


def _label(name: str) -> str:
    """A DataTree reads a slash as a path, and keeps the names of its dimensions for itself."""
    taken = name in ("chain", "draw", "plot_axis", "kde_dim")
    return plain(name).replace("/", "\u2215") + " " * taken


def _densities(fit: Posterior, shown: list[str], by_chain: bool = False) -> dict[str, xr.Dataset]:
    """Estimate the densities for ArviZ, which would take the outermost draws for bounds."""
    curves, dims = {}, ("chain", "plot_axis", "kde_dim")
    for name in shown:
        draws, bounds = fit.parameters[name], fit.spec.bounds.get(name, (-np.inf, np.inf))
        chains = fit.draws.by_chain(draws) if by_chain else [draws]
        values = np.array([curve(chain, bounds) for chain in chains])
        curves[_label(name)] = dims, values, {"kind": "kde"}
    found = xr.Dataset(curves, {"plot_axis": ["x", "y"], "chain": range(len(values))})
    return {"dist": found if by_chain else found.squeeze("chain", drop=True)}


def _draw(
    function: Any,
    fit: Posterior,
    names: Names,
    shown: list[str],
    size: tuple[float, float],
    **options: Any,
) -> Figure:
    values = {_label(name): fit.draws.by_chain(fit.parameters[name]) for name in shown}
    draws = xr.Dataset({key: (("chain", "draw"), x) for key, x in values.items()})
    draws = draws.assign_coords({name: range(count) for name, count in draws.sizes.items()})
    layout = {"figsize": size, "layout": "constrained"}
    with plt.rc_context(_LOOK), warnings.catch_warnings():
        # ArviZ's own use of xarray, which a user can do nothing about.
        warnings.filterwarnings("ignore", category=FutureWarning, module="arviz_plots")
        tree = xr.DataTree.from_dict({"posterior": draws})
        drawn = function(tree, backend="matplotlib", figure_kwargs=layout, **options)
    figure: Figure = drawn.viz["figure"].item()
    note_omitted(figure, names, len(shown), len(fit.parameters))
    if not fit.converged:
        figure.suptitle(UNCONVERGED, color=CONTRAST)
    return figure
