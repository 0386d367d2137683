"""Understand a column of times, whatever type it is held in."""

import datetime as dt
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from spatialepi.errors import InputError, first_few
from spatialepi.timeline.spellings import Reading, calendar_readings, year_ranges

_DOTTED = re.compile(r"((?:19|20)\d\d)\.(\d\d?)")
_PERIOD_UNITS = {"D": "day", "B": "day", "W": "week", "M": "month", "Q": "quarter", "Y": "year"}


def read_times(distinct: pd.Index, what: str, like: Reading | None = None) -> Reading:
    """Read distinct, non-missing values. `like` is the reading of the column they refer to."""
    distinct = pd.Index(distinct.tolist())  # sheds categories, and finds the type of objects
    if isinstance(distinct, pd.PeriodIndex):
        return _periods(distinct, what)
    if all(isinstance(value, dt.date) for value in distinct):
        return _dates(distinct, what)
    return _written(_dotted(distinct, like) or [_text(value) for value in distinct], what, like)


def _periods(periods: pd.PeriodIndex, what: str) -> Reading:
    code = periods.freqstr.lstrip("0123456789").split("-")[0]
    if code not in _PERIOD_UNITS:
        raise _too_fine(what)
    return Reading(_PERIOD_UNITS[code], periods.start_time.to_numpy().astype("datetime64[D]"))


def _dates(dates: pd.Index, what: str) -> Reading:
    # The date on the local clock: converting to UTC would move midnight to the day before.
    days = np.array([dt.date(d.year, d.month, d.day) for d in dates], dtype="datetime64[D]")
    if 2 * len(np.unique(days)) <= len(days):
        raise _too_fine(what)
    return Reading("day", days)


def _too_fine(what: str) -> InputError:
    return InputError(f"{what} has several times a day. Add the counts up by day or longer.")


def _text(value: object) -> str:
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value).strip()


def _dotted(values: pd.Index, like: Reading | None) -> list[str] | None:
    """Respell 2020.01 to 2020.12, or 2020.1 to 2020.4, which are not decimal years."""
    matches = [match for value in values if (match := _DOTTED.fullmatch(_text(value)))]
    parts = {match[2] for match in matches}
    if len(matches) < len(values) or not all(0 < int(part) <= 53 for part in parts):
        return None
    if like.unit == "number" if like else len(parts) < 3:
        return None
    if like.unit == "quarter" if like else parts <= set("1234"):
        return [f"{match[1]}Q{match[2]}" for match in matches]
    width = 2 if values.dtype.kind == "f" else 1  # as a number, October is 2020.1
    return [f"{match[1]} {match[2].ljust(width, '0')}" for match in matches]


def _written(texts: list[str], what: str, like: Reading | None) -> Reading:
    numbers = pd.to_numeric(pd.Series(texts), errors="coerce").to_numpy(float)
    numeric = bool(np.isfinite(numbers).all())
    ranges = year_ranges(texts)
    if like is not None and like.unit == "number" and numeric:
        return Reading("number", numbers)
    if ranges and (like is None or like.unit == "number"):
        return ranges
    # 2020.25 is a decimal year, but 202001 and 20200131 are a month and a day.
    if not numeric or all(text.isdecimal() for text in texts):
        readings = list(calendar_readings(texts))
        if readings:
            return _choose(readings, texts, what, like)
    if not numeric:
        raise _unreadable(texts, what)
    _refuse_broken_codes(texts, what)
    return Reading("number", numbers)


def _choose(readings: list[Reading], texts: list[str], what: str, like: Reading | None) -> Reading:
    if like is not None:
        readings = [r for r in readings if r.unit == like.unit] or readings
        if like.convention and any(r.unit == like.unit and r.convention for r in readings):
            readings = [r for r in readings if r.convention == like.convention]
            if not readings:
                raise InputError(
                    f"{what} has {first_few(texts)}, but the data's times are "
                    f"{like.convention!r}. Write them in the same way."
                )
    first = readings[0]
    if first.unit == "week" and not all("w" in text.lower() for text in texts):
        return min(readings, key=lambda reading: np.ptp(reading.values))  # invents no week 53
    if first.unit == "day" and len(readings) > 1:
        return _day_or_month_first(readings, texts, what)
    return first


def _day_or_month_first(readings: list[Reading], texts: list[str], what: str) -> Reading:
    """Spacing cannot settle it: the first of four months is also four days of one January."""
    day_first, month_first = readings[0].values, readings[1].values
    if (day_first == month_first).all():
        return Reading("day", day_first)
    at = (day_first != month_first).argmax()
    raise InputError(
        f"{what} has dates that could be day first or month first: {texts[at]!r} is "
        f"{day_first[at]} or {month_first[at]}. Write them as year-month-day, or convert them "
        "with pandas.to_datetime and format='%d/%m/%Y' or '%m/%d/%Y'."
    )


def _is_calendar(text: str) -> bool:
    return next(calendar_readings([text]), None) is not None


def _refuse_broken_codes(texts: Sequence[str], what: str) -> None:
    """As plain numbers, 202012 and 202101 would be 89 steps apart."""
    if all(text.isdecimal() and len(text) in (6, 8) for text in texts):
        sample = texts[:: len(texts) // 200 + 1]
        if sum(map(_is_calendar, sample)) > 0.8 * len(sample):
            raise _unreadable(texts, what)


def _unreadable(texts: Sequence[str], what: str) -> InputError:
    texts = texts[:2000]
    odd = [text for text in texts if not _is_calendar(text)]
    words = [text for text in odd if not text.replace(".", "", 1).isdecimal()]
    problem = (
        f"values that are not times: {first_few(words or odd)}"
        if odd
        else f"times written in more than one way, among {first_few(texts)}"
    )
    return InputError(
        f"{what} has {problem}. Use numbers, or one spelling such as 2020-03-01, 2020-W09, "
        "2020-03 or 2020Q1."
    )
