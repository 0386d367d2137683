"""The look that every figure shares. Nothing here changes Matplotlib's global settings."""

import matplotlib.pyplot as plt
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from spatialepi.results.posterior import Posterior

# Okabe and Ito's colours, which stay apart under every common colour blindness.
MAIN = "#0072B2"
CONTRAST = "#D55E00"
DATA = "#333333"
GUIDE = "#888888"

UNCONVERGED = "This fit did not converge. Do not rely on it."


def panel(ax: Axes | None, size: tuple[float, float] = (7.5, 4.0)) -> tuple[Figure, Axes]:
    """Return the axes given, or new ones, and their figure."""
    if ax is None:
        _, ax = plt.subplots(figsize=size, layout="constrained")
        ax.spines[["top", "right"]].set_visible(False)
    figure = ax.get_figure(root=True)
    assert figure is not None
    return figure, ax


def band(
    ax: Axes, x: ArrayLike, middle: ArrayLike, lower: ArrayLike, upper: ArrayLike, **line: object
) -> None:
    """Draw a line within its interval. `line` holds Matplotlib's options for the line."""
    (drawn,) = ax.plot(x, middle, **({"color": MAIN, "linewidth": 1.6} | line))  # type: ignore[arg-type]
    ax.fill_between(x, lower, upper, color=drawn.get_color(), alpha=0.18, linewidth=0)


def mark_verdict(ax: Axes, fit: Posterior | pd.DataFrame) -> None:
    """Say on the figure itself that a fit did not converge, since figures travel alone."""
    if not (fit.attrs.get("converged", True) if isinstance(fit, pd.DataFrame) else fit.converged):
        box = {"facecolor": "white", "edgecolor": CONTRAST}
        place = {"transform": ax.transAxes, "ha": "center", "va": "top", "zorder": 9}
        ax.text(0.5, 0.95, UNCONVERGED, place, bbox=box)


def plain(text: object) -> str:
    """Keep a user's text from being read as mathematics."""
    return str(text).replace("$", r"\$")
