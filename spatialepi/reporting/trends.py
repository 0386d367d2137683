"""What a report says about change over time."""

import re
from dataclasses import replace

import numpy as np
import scipy.sparse as sp

from spatialepi.epi.groups import Groups
from spatialepi.plot.ranges import are_narrow
from spatialepi.reporting.charts import Line, TimeChart
from spatialepi.reporting.figures import Figures
from spatialepi.reporting.scale import LOWER_HIGHER, Estimate, percent_change, signed
from spatialepi.reporting.sentences import Point, capital, plural
from spatialepi.results.counterfactuals import affected_rows, without_intervention
from spatialepi.results.intervals import BAND, describe
from spatialepi.results.posterior import Posterior
from spatialepi.spec.description import ModelSpec


def trend_point(figures: Figures) -> Point | None:
    """Compare the last period with the first, if the model lets them differ."""
    spec, scale = figures.spec, figures.scale
    if len(figures.observed_steps) < 2 or not _models_time(spec):
        return None
    ends = figures.observed_steps[[0, -1]]
    rows, among = _comparable(figures, ends)
    if not rows.any():
        return None
    weights = _weights(figures, rows)[np.concatenate([figures.in_period(end) for end in ends])]
    first, last = scale.per * figures.fit.predictor.without("season").combined(weights)
    if spec.measure == "mean":
        change = Estimate.of(last - first)
        side, size = change.side(0), signed(change, scale.decimals, "", LOWER_HIGHER)
    else:
        change = Estimate.of(last / first)
        side, size = change.side(1), percent_change(change)
    verb = {1: "rose", -1: "fell", 0: "showed no clear change"}[side]
    provisos = [among, "leaving the season aside" * ("season" in _roles(spec))]
    return Point(
        f"The {scale.noun} {verb} between {' and '.join(map(figures.period, ends))}.",
        capital(", ".join([*filter(None, provisos), f"it ended {size}."])),
    )


def time_chart(figures: Figures) -> TimeChart:
    """Chart all areas together or, with an intervention, the treated and the others apart."""
    spec, fit, events = figures.spec, figures.fit, figures.interventions
    assert spec.axis is not None
    treated = np.ones(len(spec.data), bool)
    if events:
        treated = np.any([event.treated(spec.data) for event in events.values()], axis=0)
    weights = _weights(figures, treated)
    lines = [_line(figures, fit, weights, "Estimate" if treated.all() else "Treated", "main")]
    if not treated.all():
        lines.insert(0, _line(figures, fit, _weights(figures, ~treated), "Comparison", "other"))
    if events:
        start = figures.steps(spec.data)[affected_rows(events, spec.data)].min()
        label = "Expected without the intervention"
        line = _line(figures, without_intervention(fit), weights, label, "without")
        after = line.steps >= start - 1  # from where the two lines part
        lines.insert(0, replace(line, steps=line.steps[after], band=line.band[:, after]))
    starts = sorted({int(event.starts[0]) for event in events.values()})
    points = _observations(figures, weights, treated)
    from_zero = spec.measure not in ("mean", "relative_risk") and not events
    ranges = _ranges(figures, weights)
    return TimeChart(spec.axis, figures.scale.heading, lines, points, from_zero, starts, ranges)


def _comparable(figures: Figures, ends: np.ndarray) -> tuple[np.ndarray, str]:
    """Mark the rows of the areas that are in both periods, and say so if some are not."""
    data, id = figures.spec.data, figures.spec.id
    if id is None:
        return np.ones(len(data), bool), ""
    steps = figures.steps(data)
    first, last = (set(data[id][steps == end]) for end in ends)
    among = f"in the {plural(len(first & last), figures.place)} with rows in both"
    return data[id].isin(first & last).to_numpy(), among * (first != last)


def _roles(spec: ModelSpec) -> set[str]:
    return {*spec.coefficients.roles, *(block.role for block in spec.blocks)}


def _models_time(spec: ModelSpec) -> bool:
    column = re.compile(rf"(?<!\w){re.escape(str(spec.time))}(?!\w)", re.IGNORECASE)
    as_covariate = any(map(column.search, spec.coefficients.names))
    return as_covariate or bool(_roles(spec) & {"time", "space_time"})


def _weights(figures: Figures, chosen: np.ndarray) -> sp.csr_array:
    """Return the periods' weights on these rows alone. A period with none of them has none."""
    weights = sp.csr_array(figures.periods.weights * chosen)
    weights.eliminate_zeros()
    return sp.csr_array(weights / weights.sum(axis=1).clip(1e-300)[:, None])


def _line(figures: Figures, fit: Posterior, weights: sp.csr_array, label: str, style: str) -> Line:
    steps = figures.steps(figures.periods.groups.keys)
    kept = np.intersect1d(figures.periods.known, np.flatnonzero(np.diff(weights.indptr)))
    kept = kept[np.argsort(steps[kept])]
    summary = fit.predictor.map_rates(lambda rates: describe(rates, fit.draws), weights[kept])
    return Line(label, style, steps[kept], figures.scale.per * summary[:, BAND].T)


def _observations(
    figures: Figures, weights: sp.csr_array, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the raw values of the periods in which nothing is hidden or missing."""
    outcome, periods = figures.spec.outcome, figures.periods.groups
    # The other rows go to one more group, which is dropped.
    codes = np.where(chosen, periods.codes, len(periods))
    counts = figures.counts(Groups(codes, periods.keys.reindex(range(len(periods) + 1))))[0][:-1]
    raw = np.divide(outcome.exact, outcome.size, np.zeros(len(chosen)), where=outcome.size > 0)
    shown = ~np.isnan(counts)
    return figures.steps(periods.keys)[shown], figures.scale.per * (weights @ raw)[shown]


def _ranges(figures: Figures, weights: sp.csr_array) -> np.ndarray:
    """Return the steps and ends of the periods that hold a range. Points alone would run high.

    A total over areas repeats what the table shows. One over strata stays hidden, since it would
    tell of counts that the table withholds.
    """
    outcome, cells = figures.spec.outcome, figures.cells.groups
    seen, single = outcome.observed, np.diff(weights.indptr) == 1
    ends = [
        weights @ np.divide(end, outcome.size, np.zeros(len(seen)), where=seen)
        for end in (outcome.lower, outcome.upper)
    ]
    unfit = ~seen | (np.bincount(cells.codes)[cells.codes] > 1)
    ranged = (weights @ (outcome.censored & seen) > 0) & (single | (weights @ unfit == 0))
    if not are_narrow(*(end[ranged & ~single] for end in ends)):
        ranged &= single
    steps = figures.steps(figures.periods.groups.keys)
    return np.vstack([steps, figures.scale.per * np.array(ends)])[:, ranged]
