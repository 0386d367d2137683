"""An evenly stepped time axis, on which a gap in the data is elapsed time."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spatialepi.errors import InputError, first_few
from spatialepi.timeline.reading import read_times
from spatialepi.timeline.spacing import MONTHS_IN, count, find_grid
from spatialepi.timeline.spellings import Reading
from spatialepi.timeline.weeks import week_numbers

MAX_STEPS = 100_000
DAYS_IN_YEAR = 365.2425

_STEP_NAMES = {
    ("day", 1): "day",
    ("day", 7): "week",
    ("month", 1): "month",
    ("month", 3): "quarter",
    ("month", 12): "year",
}


@dataclass(frozen=True, eq=False)
class TimeAxis:
    """Steps 0 to ``size - 1``, from the first time in a column to the last."""

    #: The column's name.
    name: str
    #: How the column's distinct values were understood.
    reading: Reading
    #: What `origin` and `step` count: "number", or "day" or "month" since 1970.
    scale: str
    origin: float
    step: float
    #: The number of steps, gaps included.
    size: int
    #: How far from a step a value may lie, on the same scale.
    slack: float = 0.0

    @property
    def is_calendar(self) -> bool:
        """Whether the steps have dates."""
        return self.scale != "number"

    @property
    def step_name(self) -> str:
        """One step in words: "day", "week", "month", "quarter", "year", "period", ..."""
        if self.is_calendar:
            return _STEP_NAMES.get(
                (self.scale, int(self.step)), f"{self.step:g}-{self.scale} period"
            )
        if self.step >= 1 and self.origin >= 1800 and self.coordinates(self.size - 1) <= 2200:
            return "year" if self.step == 1 else f"{self.step:g}-year period"
        return "period"

    @property
    def steps_per_year(self) -> float | None:
        """None for plain numbers."""
        per_year = {"day": DAYS_IN_YEAR, "month": 12}.get(self.scale)
        return None if per_year is None else per_year / self.step

    @cached_property
    def labels(self) -> list[str]:
        """Text for each step."""
        return self.labels_at(np.arange(self.size))

    def require(self, fewest: int) -> None:
        """Refuse an axis that is too short for an effect over time."""
        if self.size < fewest:
            raise InputError(
                f"Column {self.name!r} has only {first_few(self.labels)}, and this time effect "
                f"needs {fewest} periods or more. Leave it out."
            )

    def positions(
        self, values: ArrayLike, what: str | None = None, last: bool = False
    ) -> np.ndarray:
        """Return the step of each value, which may lie before 0 or after the end.

        Of a value that covers many, as a month does on a daily axis, it is the first or the `last`.
        """
        what = what or f"Column {self.name!r}"
        codes, distinct = _distinct(pd.Series(values), what)
        return self._steps(distinct, what)[last][codes]

    def position(self, value: Any, what: str = "The time", last: bool = False) -> int:
        """Return one value's step."""
        return int(self.positions([value], what, last)[0])

    def coordinates(self, positions: ArrayLike) -> np.ndarray:
        """Return the dates or numbers of any steps. A month is dated by its first day."""
        values = self.origin + self.step * np.asarray(positions)
        if not self.is_calendar:
            return values
        unit = "datetime64[M]" if self.scale == "month" else "datetime64[D]"
        return values.astype(np.int64).astype(unit).astype("datetime64[D]")

    def labels_at(self, positions: ArrayLike) -> list[str]:
        """Return text for any steps, which `positions` reads back."""
        values, unit = self.coordinates(positions), self.reading.unit
        if not self.is_calendar:
            return [f"{round(value, 6):.15g}" for value in values]
        if unit == "week" and self.reading.convention:
            numbers = week_numbers(values, "iso" if self.reading.convention == "iso" else "mmwr")
            return [f"{year}-W{week:02}" for year, week in zip(*numbers, strict=True)]
        if self.scale == "day":
            return values.astype(str).tolist()
        months = values.astype("datetime64[M]").astype(str).tolist()
        if unit == "quarter" or (unit == "day" and self.step == 3):
            return [f"{month[:4]}Q{(int(month[5:]) + 2) // 3}" for month in months]
        return [month[:4] for month in months] if self.step % 12 == 0 else months

    def times_like(self, column: pd.Series, positions: ArrayLike) -> pd.Series:
        """Return any steps in the type of the axis's own column, where that is not text."""
        times = pd.Series(self.coordinates(positions), name=column.name)
        if isinstance(column.dtype, pd.PeriodDtype):
            return times.dt.to_period(column.dt.freq)
        if column.dtype.kind == "M":
            last = column.max().tz_localize(None)
            if self.scale == "month":
                days = times.dt.days_in_month.clip(upper=31 if last.is_month_end else last.day)
                times += pd.to_timedelta(days - 1, unit="D")
            return times.dt.tz_localize(column.dt.tz, nonexistent="shift_forward")
        if column.dtype.kind in "iuf" and not self.is_calendar:
            return times.astype(column.dtype if column.dtype.kind == "f" else np.int64)
        return pd.Series(self.labels_at(positions), name=column.name)

    def days(self, positions: ArrayLike) -> np.ndarray:
        """Return the number of days in each of these steps."""
        if not self.is_calendar:
            raise InputError(f"Column {self.name!r} holds plain numbers, which have no days.")
        if self.scale == "day":
            return np.full(np.shape(positions), int(self.step))
        start, step = count(self.coordinates(positions), "month"), int(self.step)
        if self.reading.unit == "day" and (self.origin + 1) % step == 0:
            start -= step - 1  # 31 March stands for January to March
        return _first_day(start + step) - _first_day(start)

    def _steps(self, distinct: pd.Index, what: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the first and last step within each value."""
        start, end = self._span(read_times(distinct, what, self.reading), distinct, what)
        # A step that is a named period holds every date within it.
        reach = {"week": 7, **MONTHS_IN}.get(self.reading.unit, 1) - 1
        first = np.ceil((start - reach - self.slack - self.origin) / self.step).astype(np.int64)
        last = np.floor((end + self.slack - self.origin) / self.step).astype(np.int64)
        between = first > last
        if between.any():
            before, after = self.labels_at([last[between][0], first[between][0]])
            raise InputError(
                f"{what} has {first_few(distinct[between])}, between the steps of {self.name!r}. "
                f"The nearest are {before} and {after}."
            )
        if max(abs(first).max(), abs(last).max()) > 2 * MAX_STEPS:
            raise InputError(
                f"{what} has {first_few(distinct[[abs(last).argmax()]])}, far from the data's "
                f"times, {self.labels[0]} to {self.labels[-1]}."
            )
        return first, last

    def _span(self, reading: Reading, distinct: pd.Index, what: str) -> tuple[np.ndarray, ...]:
        """Return where each value starts and ends, on this axis's scale."""
        values = reading.values
        if self.is_calendar and reading.unit == "number" and _are_years(values):
            reading = Reading("year", (values - 1970).astype(int).astype("datetime64[Y]"))
        elif not self.is_calendar and reading.unit != "number" and self.step_name == "year":
            reading = Reading("number", values.astype("datetime64[Y]").astype(int) + 1970.0)
        if self.is_calendar == (reading.unit == "number"):
            raise InputError(
                f"{what} has {first_few(distinct)}, but {self.name!r} runs from {self.labels[0]} "
                f"to {self.labels[-1]}. Write it the way that column is written."
            )
        if not self.is_calendar:
            return reading.values, reading.values
        start = end = count(reading.values, "day")
        if reading.unit in MONTHS_IN:
            end = _first_day(count(reading.values, "month") + MONTHS_IN[reading.unit]) - 1
        elif reading.unit == "week" and (self.scale == "month" or self.reading.unit == "week"):
            start = end = start + 3  # a week belongs where most of its days are
        elif reading.unit == "week":
            end = start + 6
        return tuple(count(days.astype("datetime64[D]"), self.scale) for days in (start, end))


def time_axis(values: pd.Series) -> TimeAxis:
    """Lay a column of numbers, dates, periods or their text spellings out on even steps.

    The step is the longest that reaches every value. Row order and repeats do not matter.
    """
    values = pd.Series(values)
    name = "time" if values.name is None else str(values.name)
    what = f"Column {name!r}"
    reading = read_times(_distinct(values, what)[1], what)
    scale, origin, step, slack = find_grid(reading, what)
    size = round((count(reading.values, scale).max() - origin) / step) + 1
    axis = TimeAxis(name, reading, scale, origin, step, size, slack)
    if size > MAX_STEPS:
        first, last = axis.labels_at([0, size - 1])
        raise InputError(
            f"{what} runs from {first} to {last}, which is {size:,} steps; the limit is "
            f"{MAX_STEPS:,}. Correct any mistyped time, or use longer periods."
        )
    return axis


def period_days(times: ArrayLike) -> np.ndarray:
    """Return the number of days in each row's period, such as 28 to 31 for months.

    Models count every step as equally long. Multiply a population by this to make it
    person-days, so that February's shortness is not read as a fall in risk.
    """
    axis = time_axis(pd.Series(times))
    return axis.days(axis.positions(times))


def _distinct(values: pd.Series, what: str) -> tuple[np.ndarray, pd.Index]:
    codes, distinct = pd.factorize(values)
    blank = [i for i, value in enumerate(distinct) if isinstance(value, str) and not value.strip()]
    empty = np.isin(codes, [-1, *blank])
    if empty.any() or not len(values):
        rows = f" in rows {first_few(values.index[empty])}" if len(values) > 1 else ""
        raise InputError(f"{what} is empty{rows}. Every row needs a time.")
    return codes, distinct


def _first_day(months: np.ndarray) -> np.ndarray:
    return count(months.astype("datetime64[M]"), "day")


def _are_years(numbers: np.ndarray) -> bool:
    return bool(((numbers >= 1600) & (numbers <= 2200) & (numbers % 1 == 0)).all())
