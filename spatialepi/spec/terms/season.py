"""``season(t)``: a pattern that repeats every year, or every `period`."""

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few
from spatialepi.gmrf.series import cyclic_walk
from spatialepi.spec.context import Context
from spatialepi.spec.over_time import Clock, clock, walk_sigma
from spatialepi.spec.prior import Prior
from spatialepi.spec.term import Block, Columns, Placement, Term
from spatialepi.timeline.season import Cycle, check_kind, cycle

# The prior sd of the first Fourier pair, in units of a large effect. Under a log link the peak is
# then over 400 times the trough with a probability of 0.14, which leaves room for influenza.
_FIRST_WIDTH = 1.5


def term(
    context: Context,
    t: str,
    period: float | None = None,
    kind: str = "fourier",
    harmonics: int = 2,
    *,
    name: str,
) -> Term:
    """State Fourier pairs, a factor, or a cyclic penalised spline."""
    check_kind(kind)
    time = clock(context, t, fewest=2)
    season = cycle(time.axis, period)
    length = "yearly" if season.yearly else f"{season.steps:.4g}-{time.axis.step_name}"
    if kind == "spline":
        block = Block(
            name,
            "season",
            cyclic_walk(season.knots),
            pd.RangeIndex(season.knots, name="knot"),
            lambda rows: Placement(season.spline(time(rows))),
            lambda values: values[f"{name}_sigma"],
        )
        sigma = walk_sigma(context, name)
        return Term(name, f"a {length} season (cyclic spline)", (sigma,), (block,), details=season)
    if kind == "factor":
        columns, form = _factor(context, time, season, name), "factor"
    else:
        columns = _fourier(context, time, season, harmonics, name)
        form = f"{harmonics} Fourier pair" + "s" * (harmonics > 1)
    return Term(name, f"a {length} season ({form})", columns=(columns,), details=season)


def _fourier(context: Context, time: Clock, season: Cycle, harmonics: int, name: str) -> Columns:
    """Narrow the k-th pair's prior by k, as the harmonics of even a sawtooth fall that fast."""

    def values(rows: pd.DataFrame) -> np.ndarray:
        return np.column_stack(list(season.fourier(time(rows), harmonics).values()))

    priors = {}
    for wave in season.fourier(np.arange(1), harmonics):
        harmonic = int(wave.removeprefix("sin").removeprefix("cos"))
        sigma = _FIRST_WIDTH * context.unit / harmonic
        priors[f"{name}_{wave}"] = Prior("Normal", mu=0, sigma=sigma)
    return Columns(tuple(priors), "season", values, priors, group=name)


def _factor(context: Context, time: Clock, season: Cycle, name: str) -> Columns:
    """Contrast each level that has data with the first."""
    seen = np.unique(season.levels(time(context.data))[context.observed])
    labels = np.array(season.level_names)

    def values(rows: pd.DataFrame) -> np.ndarray:
        levels = season.levels(time(rows))
        if len(unseen := np.setdiff1d(levels, seen)):
            raise InputError(
                f"The season's levels {first_few(labels[unseen])} have no outcome to learn from. "
                "Use kind='spline' or 'fourier', which fill them in."
            )
        return (levels[:, None] == seen[1:]).astype(float)

    names = tuple(f"{name}[{label}]" for label in labels[seen[1:]])
    return Columns(names, "season", values, group=name)
