"""What would have happened without an intervention."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from spatialepi.epi.groups import beside
from spatialepi.errors import InputError, first_few
from spatialepi.results.intervals import BAND, COLUMNS, Kind, describe
from spatialepi.results.posterior import Posterior
from spatialepi.results.verdict import Verdict
from spatialepi.spec.build import new_rows
from spatialepi.spec.interruption import Interruption, interruptions
from spatialepi.spec.over_time import Clock, Drift
from spatialepi.spec.term import Block

type Baseline = Literal["projected", "fitted"]


@dataclass(frozen=True, eq=False, repr=False)
class _Counterfactual(Posterior):
    actual: Posterior

    @cached_property
    def verdict(self) -> Verdict:
        """That of the draws that these were made from."""
        return self.actual.verdict


def chosen_interruptions(fit: Posterior, term: str | None = None) -> dict[str, Interruption]:
    """Return the interruption with this name, or all of them."""
    if not isinstance(fit, Posterior):
        raise InputError(f"This takes a fit from se.its or se.fit, not a {type(fit).__name__}.")
    events = interruptions(fit.spec.terms)
    if not events:
        raise InputError(
            "This model has no intervention. Fit one with se.its, or put its(time, at=...) in "
            "the formula."
        )
    if term is not None and term not in events:
        raise InputError(f"There is no its term {term!r}. The model has {first_few(events)}.")
    return events if term is None else {term: events[term]}


def affected_rows(events: dict[str, Interruption], rows: pd.DataFrame) -> np.ndarray:
    """Tell which rows are under the effect of any of these interruptions."""
    return np.any([event.affected(rows) for event in events.values()], axis=0)


def without_intervention(
    fit: Posterior, term: str | None = None, baseline: Baseline = "projected"
) -> Posterior:
    """Return the same draws with the intervention's effects set to zero.

    A random walk could have soaked up part of the effect. So by default it is drawn afresh, from
    its own past, through the periods in which no unaffected row pins it down.
    """
    if baseline not in ("projected", "fitted"):
        raise InputError(f"baseline must be 'projected' or 'fitted', not {baseline!r}.")
    events, spec = chosen_interruptions(fit, term), fit.spec
    names = [f"{name}_{change}" for name, event in events.items() for change in event.form.changes]
    coefficients = fit.draws.coefficients * ~np.isin(spec.coefficients.names, names)[:, None]
    effects = dict(fit.draws.effects)
    for part in spec.terms:
        for block in part.blocks:
            drifts = isinstance(part.details, Drift) and block.role in ("time", "space_time")
            if part.name in events:
                effects[block.name] = np.zeros_like(effects[block.name])
            elif drifts and baseline == "projected":
                effects[block.name] = _projected(fit, block, part.details, events)
    draws = replace(fit.draws, coefficients=coefficients, effects=effects)
    return _Counterfactual(spec, draws, fit.sampling, fit.versions, fit)


def counterfactual(
    fit: Posterior,
    new_data: pd.DataFrame | None = None,
    *,
    term: str | None = None,
    baseline: Baseline = "projected",
    prob: float = 0.95,
    kind: Kind = "eti",
) -> pd.DataFrame:
    """Return each row's expected count had there been no intervention, beside the fitted one.

    Parameters
    ----------
    new_data
        Other rows, such as future periods; by default the fit's own.
    term, baseline, prob, kind
        As in `se.impact`.

    Returns
    -------
    DataFrame
        With the index of the rows: their id and time columns; `affected`; `observed`; `fitted`
        and its interval; `mean, sd, median, lower, upper` of the counterfactual; and `averted`,
        which is counterfactual minus fitted, with its interval.
    """
    worlds, spec = (fit, without_intervention(fit, term, baseline)), fit.spec
    rows = spec.data if new_data is None else new_rows(spec, new_data)
    actual, other = (w.predictor if new_data is None else w.predictor_for(rows) for w in worlds)
    size = spec.exposure.of(rows)[0]

    def by_row(some: np.ndarray) -> np.ndarray:
        fitted, without = actual.rates(some), other.rates(some)
        parts = [describe(x, fit.draws, prob, kind) for x in (fitted, without, without - fitted)]
        chosen = [parts[0][:, BAND], parts[1][:, :5], parts[2][:, BAND]]
        return size[some, None] * np.hstack(chosen)

    names = [*_with_interval("fitted"), *COLUMNS[:5], *_with_interval("averted")]
    table = pd.DataFrame(actual.map(by_row), columns=names)
    table.insert(0, "affected", affected_rows(chosen_interruptions(fit, term), rows))
    table.insert(1, "observed", spec.outcome.exact if new_data is None else np.nan)
    keys = rows[[key for key in spec.keys if key in rows]]
    return fit.stamp(
        beside(keys.set_axis(spec.index if new_data is None else new_data.index), table)
    )


def _with_interval(name: str) -> list[str]:
    return [name, f"{name}_lower", f"{name}_upper"]


def _projected(
    fit: Posterior, block: Block, drift: Drift, events: dict[str, Interruption]
) -> np.ndarray:
    rows = fit.spec.data[fit.spec.outcome.observed]
    steps = _steps_with_no_comparison(drift.clock, rows, affected_rows(events, rows))
    effects, values = fit.draws.effects[block.name].copy(), fit.draws.hyperparameters
    paths, scale = effects.reshape(-1, drift.clock.axis.size, fit.draws.count), block.scale(values)
    if len(steps):
        redrawn = drift.recursion.redraw(fit.rng(block.name), paths / scale, values, steps)
        paths[:, steps] = scale * redrawn[:, steps]
    return effects


def _steps_with_no_comparison(time: Clock, rows: pd.DataFrame, affected: np.ndarray) -> np.ndarray:
    """Find the steps whose rows are all affected. A step with no rows follows the one before."""
    wholly = pd.Series(affected).groupby(time(rows)).all()
    return np.flatnonzero(wholly.reindex(range(time.axis.size), method="ffill", fill_value=False))
