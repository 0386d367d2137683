"""When an intervention starts and ends, and which rows it touches."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few
from spatialepi.io.columns import column_key
from spatialepi.spec.context import Context
from spatialepi.spec.over_time import Clock, clock
from spatialepi.spec.term import Term
from spatialepi.timeline.interruption import Impact, steps_or_never

type Steps = Callable[[pd.DataFrame], np.ndarray]

_CONTROL = ("true", "t", "yes", "y", "1", "1.0", "control", "comparison", "untreated")
_TREATED = ("false", "f", "no", "n", "0", "0.0", "treated", "treatment", "intervention")


@dataclass(frozen=True, eq=False)
class Interruption:
    """One intervention. Its methods take any rows: the data, or rows to predict."""

    time: Clock
    form: Impact
    #: Each row's first and last affected steps, which are infinite where there is none.
    start: Steps
    end: Steps
    #: The column that marks control series.
    control: str | None
    #: The `its` term's argument of that name.
    vary: str | bool | None
    #: The distinct steps at which treated series start.
    starts: np.ndarray

    def columns(self, rows: pd.DataFrame) -> dict[str, np.ndarray]:
        """Return the level and slope columns, as if no row were a control."""
        return self.form.columns(self.time(rows), self.start(rows), self.end(rows))

    def treated(self, rows: pd.DataFrame) -> np.ndarray:
        """Tell which rows belong to a series that is interrupted at some time."""
        return np.isfinite(self.start(rows)) & ~control_rows(rows, self.control)

    def affected(self, rows: pd.DataFrame) -> np.ndarray:
        """Tell which rows are under the intervention's effect."""
        steps = self.time(rows)
        begun = steps >= self.start(rows) + self.form.lag
        return self.treated(rows) & begun & (steps <= self.end(rows))

    @property
    def description(self) -> str:
        """A phrase for the methods paragraph."""
        first, last = self.time.axis.labels_at(self.starts[[0, -1]])
        when = f"at {first}" if first == last else f"between {first} and {last}"
        notes = [f"a linear trend with a change in {' and '.join(self.form.changes)} {when}"]
        notes += [f"lagged by {self.form.lag} periods"] if self.form.lag else []
        notes += [f"phased in over {self.form.phase_in} periods"] if self.form.phase_in else []
        notes += ["against control series"] if self.control else []
        return ", ".join(notes)


def interruption(
    context: Context, t: str, at: Any, until: Any, control: str | None, vary: Any, form: Impact
) -> Interruption:
    """Read an `its` term's arguments, and refuse what the data cannot estimate."""
    time = clock(context, t)
    start, end = _steps(context, time, at, "at="), _steps(context, time, until, "until=", True)
    control = None if control is None else context.column(control)
    rows = context.data[context.observed]
    is_control = control_rows(rows, control)
    if control is not None and not 0 < is_control.sum() < len(rows):
        raise InputError(
            f"Column {control!r} must be true for the control series and false for the treated "
            f"ones, but it is {bool(is_control.any())} in every row with data."
        )
    rows = rows[~is_control]
    form.check(time.axis, time(rows), start(rows), end(rows))
    starts = np.unique(start(rows))
    return Interruption(time, form, start, end, control, vary, starts[np.isfinite(starts)])


def interruptions(terms: Iterable[Term]) -> dict[str, Interruption]:
    """Return a model's interruptions, if any, by the name of their term."""
    return {term.name: term.details for term in terms if isinstance(term.details, Interruption)}


def control_rows(rows: pd.DataFrame, column: str | None) -> np.ndarray:
    """Read the column that marks control series."""
    if column is None:
        return np.zeros(len(rows), dtype=bool)
    codes, distinct = pd.factorize(rows[column], use_na_sentinel=False)
    words = [str(value).strip().lower() for value in distinct]
    if unknown := [word for word in words if word not in _CONTROL + _TREATED]:
        raise InputError(
            f"Column {column!r} has {first_few(unknown)}. To mark control series it must hold "
            "true and false, 1 and 0, yes and no, or 'control' and 'treated'."
        )
    return np.isin(words, _CONTROL)[codes]


def names_column(data: pd.DataFrame, value: Any) -> bool:
    """Tell a column's name from a time."""
    return isinstance(value, str) and column_key(value) in map(column_key, data.columns)


def _steps(context: Context, time: Clock, given: Any, what: str, last: bool = False) -> Steps:
    if names_column(context.data, given):
        column = context.column(given)
        _refuse_indicator(context.data, column, time, what)
        return lambda rows: steps_or_never(time.axis, rows[column], f"Column {column!r}", last)
    if np.ndim(given):
        raise InputError(f"{what} takes one time or a column. Write an its() term for each time.")
    step = steps_or_never(time.axis, given, what, last)[0]
    return lambda rows: np.full(len(rows), step)


def _refuse_indicator(data: pd.DataFrame, column: str, time: Clock, what: str) -> None:
    """Tell the 0/1 column of a hand-written regression from starts at the times 0 and 1."""
    times = data[time.column]
    before_zero = times.dtype.kind in "if" and times.min() < 0
    if set(data[column].dropna().unique()) == {0, 1} and not before_zero:
        marked = time.axis.labels_at(np.unique(time(data)[data[column].isin([1])]))
        raise InputError(
            f"{what} takes a time, but column {column!r} only marks rows with 0 and 1. Give the "
            f"period itself: those marked run from {marked[0]} to {marked[-1]}."
        )
