"""The ready-made interrupted time series."""

import warnings
from collections.abc import Sequence
from keyword import iskeyword
from typing import Any

import numpy as np
import pandas as pd

from spatialepi.analysis.fitting import Fit, Model, model
from spatialepi.errors import DataWarning, InputError, first_few, warn
from spatialepi.io.columns import find_column
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.interruption import Interruption, interruptions, names_column
from spatialepi.spec.prior import Prior
from spatialepi.spec.rows import plain_table
from spatialepi.spec.statement import MODEL_OPTIONS
from spatialepi.timeline.axis import TimeAxis, time_axis
from spatialepi.timeline.season import cycle, likeliest_period

_FIT_OPTIONS = ("engine", "ess", "chains", "cores", "max_draws", "seed", "progress")
_EVENT_OPTIONS = ("at", "until", "impact", "lag", "phase_in", "control")
_SEASON_OPTIONS = {"season": "fourier", "period": None, "harmonics": None}
#: Cycles of data without which a season cannot be told from the trend and the intervention.
_FEWEST_CYCLES = 1.5


def its(
    data: pd.DataFrame,
    *,
    outcome: str,
    time: str,
    at: Any,
    impact: str = "both",
    lag: int = 0,
    phase_in: int = 0,
    until: Any = None,
    control: str | None = None,
    vary: bool | None = None,
    covariates: str | Sequence[str] = (),
    season: str | bool | None = "fourier",
    period: float | None = None,
    harmonics: int | None = None,
    family: str | None = None,
    **options: Any,
) -> Fit:
    """Estimate an intervention's effect, allowing for season, overdispersion and autocorrelation.

    For one series the model is ``outcome ~ its(time, at) + season(time) + ar1(time)``. Its
    latent AR(1) is both the overdispersion and the autocorrelation. Read the answer with
    `se.impact`.

    Parameters
    ----------
    data
        One row for each period, or for each series and period.
    outcome, time
        The columns of counts and of times.
    at
        The first affected period, a list of them for several interventions, or a column that
        holds each series' own.
    impact
        What the intervention may change: ``"level"``, ``"slope"`` or ``"both"``.
    lag, phase_in
        The periods before the effect starts, and those after that before its level is full.
    until
        The last affected period, or a column of them.
    control
        A column that is true for series that the intervention does not reach.
    vary
        Whether each area has an effect of its own. By default it does where `areas` or `graph`
        is given.
    covariates
        Columns to adjust for.
    season, period, harmonics
        The kind of season, or None; its length; and its number of Fourier pairs, by default 2.
        For dates the length is a year. For plain numbers it is chosen among the usual ones, with
        a warning.
    family
        By default ``"poisson"``, or ``"binomial"`` with `trials`.
    **options
        Those of `se.fit`, such as `population`, `expected`, `areas`, `id`, `priors` and `seed`.
    """
    running = {key: options.pop(key) for key in _FIT_OPTIONS if key in options}
    timing = {"at": at, "impact": impact, "lag": lag, "phase_in": phase_in, "until": until}
    series = {"control": control, "vary": vary, "covariates": covariates, "family": family}
    seasons = {"season": season, "period": period, "harmonics": harmonics}
    stated = its_model(data, outcome=outcome, time=time, **timing, **series, **seasons, **options)
    return stated.fit(**running)


def its_model(data: pd.DataFrame, *, outcome: str, time: str, **options: Any) -> Model:
    """Build the model of `its` without fitting it. It takes those arguments, less the sampler's."""
    table = plain_table(data)
    time, covariates = str(find_column(table, time, "time")), options.pop("covariates", ())
    event = {key: options.pop(key, None) for key in _EVENT_OPTIONS}
    seasons = [options.pop(key, default) for key, default in _SEASON_OPTIONS.items()]
    vary, priors = options.pop("vary", None), dict(options.pop("priors", None) or {})
    if unknown := [key for key in options if key not in MODEL_OPTIONS]:
        raise InputError(
            f"se.its has no option {first_few(unknown)}. Besides its own and those for sampling, "
            f"it takes {', '.join(MODEL_OPTIONS)}."
        )
    axis = time_axis(table[time])
    options["family"] = options.get("family") or (
        "binomial" if options.get("trials") else "poisson"
    )

    def formula(*others: str, vary: str | None = None) -> str:
        adjusted = [covariates] if isinstance(covariates, str) else covariates
        terms = [*_events(table, axis, **event, vary=vary), *map(_quoted, adjusted), *others]
        return f"{_quoted(find_column(table, outcome, 'outcome'))} ~ {' + '.join(terms)}"

    # The full model repeats any warnings.
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        bare = model(formula(), data, **options).spec
    vary = bare.statement.known_ids is not None if vary is None else vary
    options["id"] = series = _series_column(bare)
    if vary and series is None:
        raise InputError("For an effect in each area, name the column of areas with id=.")
    dependence = _dependence(bare, series, vary)
    memory = {f"{name}_rho": _memory(axis) for name in dependence if name.endswith("ar1")}
    options["priors"] = memory | priors
    others = [*_seasons(bare, *seasons), *dependence.values()]
    return model(formula(*others, vary=series if vary else None), data, **options)


def _events(table: pd.DataFrame, axis: TimeAxis, at: Any, until: Any, **shared: Any) -> list[str]:
    """State an `its` term for each time in `at`."""
    starts = [_written(table, axis, one, "at=") for one in (at if np.ndim(at) else [at])]
    if not starts or None in starts:
        raise InputError("at= must give the first period that the intervention affected.")
    end = _written(table, axis, until, "until=", last=True)
    given = {key: value for key, value in shared.items() if value != 0}
    return [call("its", axis.name, at=start, until=end, **given) for start in starts]


def _quoted(column: object) -> str:
    return str(column) if _is_plain(column) else f"Q({column!r})"


def _is_plain(column: object) -> bool:
    return (
        isinstance(column, str)
        and column.isascii()
        and column.isidentifier()
        and not iskeyword(column)
    )


def call(function: str, *columns: str, **options: Any) -> str:
    """Write a formula term. Names that need it are quoted, so that any column's name is safe."""
    given = {key: np.asarray(value).item() for key, value in options.items() if value is not None}
    names = [column if _is_plain(column) else repr(column) for column in columns]
    parts = [*names, *(f"{key}={value!r}" for key, value in given.items())]
    return f"{function}({', '.join(parts)})"


def _written(table: pd.DataFrame, axis: TimeAxis, value: Any, what: str, last: bool = False) -> Any:
    """Spell a time, of whatever type, as text that a formula can hold."""
    if value is None or names_column(table, value):
        return value
    return axis.labels_at([axis.position(value, what, last)])[0]


def _memory(axis: TimeAxis) -> Prior:
    """Return the prior of an AR(1)'s correlation.

    A negative one would narrow the intervals, and short series suggest one by chance. Noise that
    lasts as long as the series cannot be told from the intercept and trend.
    """
    return Prior("Uniform", lower=0, upper=1 - 2 / axis.size)


def _series_column(spec: ModelSpec) -> str | None:
    """Find the column that tells series apart, where neither `id` nor the areas name one."""
    event = _first(spec)
    if spec.id is not None or not spec.data[spec.time].duplicated().any():
        return spec.id
    if names_column(spec.data, "id"):
        return str(find_column(spec.data, "id"))
    if event.control is None and len(np.unique(event.start(spec.data))) > 1:
        raise InputError("The series start at different times. Name their column with id=.")
    return event.control


def _dependence(spec: ModelSpec, series: str | None, vary: bool) -> dict[str, str]:
    """State, by name, the noise that all series share and that of each one."""
    time, event = str(spec.time), _first(spec)
    terms = {"ar1": call("ar1", time)}
    if series is None or (count := spec.data[series].nunique()) == 1:
        return terms
    if spec.statement.known_ids is not None:
        terms["bym2"] = call("bym2", series)
    elif count > 2 or event.treated(spec.data).all():
        terms["iid"] = call("iid", series)
    if vary:  # or else an area that was drifting anyway would seem to have an effect of its own
        terms["own_trend"] = call("iid", series, by=time, name="own_trend")
    return terms | {"own_ar1": call("ar1", time, each=series, name="own_ar1")}


def _seasons(spec: ModelSpec, kind: Any, period: float | None, harmonics: int | None) -> list[str]:
    """State the season asked for, or else those that the axis and the data call for."""
    axis, time = _first(spec).time.axis, str(spec.time)
    if not kind:
        return []
    if period is None and not axis.is_calendar and "year" not in axis.step_name:
        period = _detected_period(spec)
    terms = []
    if period is not None or _covers_a_season(axis):
        if harmonics is None and cycle(axis, period).steps < 4:
            harmonics = 1
        kind = None if kind is True else kind
        terms.append(call("season", time, period=period, kind=kind, harmonics=harmonics))
    if axis.step_name == "day" and period is None and axis.size >= 21:
        terms.append(call("season", time, period=7, harmonics=3, name="weekday"))
    return terms


def _covers_a_season(axis: TimeAxis) -> bool:
    steps = axis.steps_per_year or 0
    if steps >= 2 and axis.size < _FEWEST_CYCLES * steps:
        warn(
            "The data cover under 18 months, too little to learn a yearly season, so the model has "
            "none. A seasonal rise or fall may pass for an effect: add earlier years or controls."
        )
        return False
    return steps >= 2


def _detected_period(spec: ModelSpec) -> float | None:
    """Look for a season in what the trend and the intervention leave unexplained."""
    time, outcome, seen = _first(spec).time, spec.outcome, spec.outcome.observed
    steps, codes = np.unique(time(spec.data)[seen], return_inverse=True)
    totals = np.bincount(codes, (outcome.lower + outcome.upper)[seen] / 2)
    sizes = np.bincount(codes, outcome.size[seen])
    values = totals / sizes if spec.family.link == "identity" else np.log((totals + 0.5) / sizes)
    design = pd.DataFrame(spec.coefficients.design[seen]).groupby(codes).mean().to_numpy()
    found = likeliest_period(time.axis, steps, values, design, _FEWEST_CYCLES)
    verdict = "no season was found" if found is None else f"a season of {found:g} was found"
    warn(
        f"Column {spec.time!r} holds plain numbers, and {verdict} in the data. To settle it, give "
        "period= (12 for months) or season=None."
    )
    return found


def _first(spec: ModelSpec) -> Interruption:
    return next(iter(interruptions(spec.terms).values()))
