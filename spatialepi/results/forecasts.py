"""Predictions for the periods after the data."""

import pandas as pd

from spatialepi.errors import InputError
from spatialepi.io.limits import require_rows
from spatialepi.results.counterfactuals import without_intervention
from spatialepi.results.intervals import Kind
from spatialepi.results.posterior import Posterior, require_fit
from spatialepi.results.prediction import predict
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.interruption import interruptions
from spatialepi.timeline.axis import MAX_STEPS, TimeAxis


def forecast(
    fit: Posterior,
    periods: int | pd.DataFrame,
    *,
    intervention: bool = True,
    prob: float = 0.95,
    kind: Kind = "eti",
    seed: int | None = None,
) -> pd.DataFrame:
    """Forecast the outcome, with or without the intervention.

    Walks and autoregressions are carried on draw by draw, so the intervals widen as the model
    says they should. Reaching more than half the data's length ahead warns.

    Parameters
    ----------
    periods
        How many periods to forecast, with each series' exposure and covariates held at their last
        values. Or a table of future rows that states them.
    intervention
        If false, forecast what would happen had there never been one.
    prob, kind, seed
        As in ``fit.predict``, whose columns the table has.
    """
    require_fit(fit, "forecast")
    given = isinstance(periods, pd.DataFrame)
    rows = periods if given else future_rows(fit.spec, periods, fit.spec.data)
    world = fit if intervention else without_intervention(fit)
    return predict(world, rows, prob=prob, kind=kind, seed=seed)


def future_rows(spec: ModelSpec, periods: int, data: pd.DataFrame) -> pd.DataFrame:
    """Repeat each series' latest rows among `data` in each of the next periods."""
    axis = timeline_of(spec)
    if isinstance(periods, bool) or periods not in range(1, MAX_STEPS):
        raise InputError(f"periods must be a whole number from 1, or a table, not {periods!r}.")
    steps = pd.Series(axis.positions(data[spec.time]))
    controls = [event.control for event in interruptions(spec.terms).values()]
    series = [data[key] for key in (spec.id, *controls) if key is not None]
    latest = data[steps == (steps.groupby(series).transform("max") if series else steps.max())]
    require_rows(len(latest) * periods, "The forecast")
    times = axis.times_like(data[spec.time], range(axis.size, axis.size + int(periods)))
    rows = latest.drop(columns=[spec.time, spec.outcome.column])
    return times.to_frame().merge(rows, how="cross")


def timeline_of(spec: ModelSpec) -> TimeAxis:
    """Return a model's time axis, which it must have."""
    if spec.axis is None:
        raise InputError("This model has no time column. Fit it with a time term, or with time=.")
    return spec.axis
