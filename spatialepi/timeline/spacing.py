"""Finding the even steps that a column's times lie on."""

from typing import NamedTuple

import numpy as np

from spatialepi.errors import InputError, first_few, warn
from spatialepi.timeline.spellings import Reading

MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}


class Grid(NamedTuple):
    """Even steps, with the fields that `TimeAxis` describes."""

    scale: str
    origin: float
    step: float
    slack: float = 0.0


def find_grid(reading: Reading, what: str) -> Grid:
    """Return the longest steps that reach every value."""
    if reading.unit == "number":
        return _number_grid(np.unique(reading.values), what)
    return _date_grid(reading, what)


def count(values: np.ndarray, scale: str) -> np.ndarray:
    """Return dates as days or months since 1970, and numbers as they are."""
    if scale == "number":
        return values
    return values.astype("datetime64[M]" if scale == "month" else "datetime64[D]").astype(np.int64)


def _common_step(counts: np.ndarray) -> int:
    return int(np.gcd.reduce(np.diff(counts).astype(np.int64))) or 1


def _whole_step(times: np.ndarray, what: str) -> int:
    step = _common_step(times)
    if len(times) > 3 and np.diff(times).min() >= 25 * step and 10_000 < times[0] < 80_000:
        raise InputError(
            f"{what} has {first_few(times.astype(int).tolist(), 3)}, which look like a "
            "spreadsheet's day numbers. Format the column as dates, and save the file again."
        )
    return step


def _number_grid(times: np.ndarray, what: str) -> Grid:
    if len(times) == 1 or ((times % 1 == 0) & (abs(times) < 2**53)).all():
        return Grid("number", times[0], _whole_step(times, what))
    gaps = np.diff(times)
    steps = np.round(gaps / gaps[gaps < 1.5 * gaps.min()].mean())
    step = gaps.sum() / steps.sum()
    # Decimal years are rounded, and follow the months' unequal lengths.
    if abs(np.cumsum(gaps / step - steps)).max() > 0.2:
        raise InputError(
            f"{what} has numbers that are not whole steps apart: {first_few(times.tolist())}. "
            "Use dates, or number the periods 1, 2, 3."
        )
    return Grid("number", times[0], step, 0.25 * step)


def _date_grid(reading: Reading, what: str) -> Grid:
    dates = np.unique(reading.values)
    days, months = count(dates, "day"), count(dates, "month")
    if reading.unit == "week":
        return Grid("day", days[0], max(_common_step(days), 7))
    if reading.unit in MONTHS_IN:
        return Grid("month", months[0], max(_common_step(months), MONTHS_IN[reading.unit]))
    gaps, step = np.diff(days), _common_step(days)
    same_day = np.ptp(dates - dates.astype("datetime64[M]")) == np.timedelta64(0, "D")
    roughly_monthly = len(gaps) and gaps.min() >= 25 and step < 28 and np.diff(months).all()
    if len(gaps) and (same_day or roughly_monthly):
        return Grid("month", months[0], _common_step(months))
    if step == 1 and len(gaps) and np.median(gaps) >= 6:
        return _uneven_grid(dates, what)
    return Grid("day", days[0], step)


def _uneven_grid(dates: np.ndarray, what: str) -> Grid:
    """Weekly reports slip by a day or two around holidays."""
    days = count(dates, "day")
    weekday = np.bincount(days % 7).argmax()
    weeks = np.round((days - weekday) / 7)
    if np.diff(weeks).all() and np.median(np.diff(weeks)) == 1:
        moved = first_few(dates[days % 7 != weekday].astype(str))
        message = f"{what} is weekly, apart from {moved}. Each is taken as the nearest week."
        warn(message)
        return Grid("day", weekday + 7 * weeks[0], 7, 3.0)
    message = f"{what} has unevenly spaced dates, so its step is one day and slopes are per day."
    warn(message)
    return Grid("day", days[0], 1)
