"""Where things go in a chart. Places are percentages, so that text keeps its size on any screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from spatialepi.mapping.numbers import decimals_given, write
from spatialepi.reporting.scale import Estimate
from spatialepi.timeline.axis import TimeAxis

_MOST_TICKS = 6
_ROUND_RATIOS = ((1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1,))


class Tick(NamedTuple):
    """A label, and its place along an axis."""

    place: float
    label: str


@dataclass(frozen=True)
class Ruler:
    """An axis whose ends are round numbers."""

    marks: np.ndarray
    logarithmic: bool = False

    @classmethod
    def over(cls, values: Sequence[float] | np.ndarray, logarithmic: bool = False) -> "Ruler":
        """Cover these values. A logarithmic axis is used only where they differ severalfold."""
        finite = np.asarray(values, float)[np.isfinite(values)]
        low, high = float(finite.min()), float(finite.max())
        if logarithmic and low > 0 and high / low > 3:
            return cls(_round_ratios(low, high), True)
        return cls(_round_numbers(low, high))

    def place(self, values: np.ndarray | float) -> np.ndarray:
        """Return places from 0 to 100."""
        scale = np.log if self.logarithmic else np.positive
        low, high = scale(self.marks[[0, -1]])
        return (100 * (scale(values) - low) / (high - low)).clip(0, 100).round(2)

    @property
    def ticks(self) -> list[Tick]:
        """The marks, with as few decimals as they need."""
        shared = None if self.logarithmic else decimals_given(self.marks, 12)
        labels = [f"{x:,.6g}" if shared is None else write(x, shared) for x in self.marks]
        return list(map(Tick, self.place(self.marks), labels))


@dataclass(frozen=True)
class Line:
    """Values over time within their interval. `style` is a class of the style sheet."""

    label: str
    style: str
    steps: np.ndarray
    #: The value, the lower limit and the upper limit, each by step.
    band: np.ndarray


@dataclass(frozen=True)
class TimeChart:
    """Lines over time, with observed points and the starts of interventions."""

    axis: TimeAxis
    units: str
    lines: Sequence[Line]
    #: The steps and the values of the observations that may be shown.
    points: tuple[np.ndarray, np.ndarray]
    from_zero: bool
    starts: Sequence[int] = ()
    #: The step, the lower end and the upper end of each observation that is a range.
    ranges: np.ndarray = field(default_factory=lambda: np.empty((3, 0)))
    ruler: Ruler = field(init=False)

    def __post_init__(self) -> None:
        values = [self.points[1], self.ranges[1:].ravel(), np.zeros(int(self.from_zero))]
        values += [line.band.ravel() for line in self.lines]
        object.__setattr__(self, "ruler", Ruler.over(np.concatenate(values)))

    def across(self, steps: np.ndarray | float) -> np.ndarray:
        """Return the places of steps, leaving half a step at each end."""
        return np.round(100 * (np.asarray(steps) + 0.5) / self.axis.size, 2)

    @property
    def time_ticks(self) -> list[Tick]:
        """Label round years or numbers where there are enough, and else evenly spaced periods."""
        axis = self.axis
        steps, labels = np.arange(axis.size), np.array(axis.labels)
        numbers = axis.coordinates(np.arange(-1, axis.size))
        if axis.is_calendar:
            numbers = numbers.astype("datetime64[Y]").astype(int) + 1970
        new = np.diff(numbers) != 0
        round_ones = new & np.isin(numbers[1:], _round_numbers(numbers[1], numbers[-1]))
        if round_ones.sum() >= 3:
            steps, labels = (
                steps[round_ones],
                numbers[1:].astype(str) if axis.is_calendar else labels,
            )
        else:
            steps = steps[:: math.ceil(axis.size / 4)]
        return list(map(Tick, self.across(steps), labels[steps].tolist()))

    def line_path(self, line: Line) -> str:
        """Return the SVG path of a line; one period alone shows as a dot."""
        return f"M{'L'.join(self._corners(line.steps, line.band[0]))}h0"

    def band_path(self, line: Line) -> str:
        """Return the SVG path around a line's interval."""
        lower, upper = (self._corners(line.steps, limit) for limit in line.band[1:])
        return f"M{'L'.join([*lower, *upper[::-1]])}Z"

    @property
    def points_path(self) -> str:
        """The SVG path of the observations: strokes of no length, so they stay round."""
        return "".join(f"M{corner}h0" for corner in self._corners(*self.points))

    @property
    def ranges_path(self) -> str:
        """The SVG path of the ranges: an upright stroke for each."""
        lower, upper = (self._corners(self.ranges[0], end) for end in self.ranges[1:])
        return "".join(f"M{low}L{high}" for low, high in zip(lower, upper, strict=True))

    def _corners(self, steps: np.ndarray, values: np.ndarray) -> list[str]:
        places = zip(self.across(steps), 100 - self.ruler.place(values), strict=True)
        return [f"{x:g} {y:.2f}" for x, y in places if np.isfinite(y)]


class Bar(NamedTuple):
    """A row of a `BarChart`."""

    label: str
    detail: str
    estimate: Estimate
    value: str
    interval: str
    #: 1 or -1 if it is clearly above or below the reference, and else 0.
    side: int


@dataclass(frozen=True)
class BarChart:
    """Estimates with their intervals, against a reference value. None marks a gap in the rows."""

    heading: str
    bars: Sequence[Bar | None]
    reference: float
    ruler: Ruler

    @classmethod
    def of(
        cls, heading: str, bars: Sequence[Bar | None], reference: float, ratio: bool
    ) -> "BarChart":
        """Fit an axis to the bars."""
        values = [reference, *(value for bar in bars if bar for value in bar.estimate)]
        return cls(heading, bars, reference, Ruler.over(values, ratio))


def _round_numbers(low: float, high: float) -> np.ndarray:
    span = max(high - low, 1e-3 * abs(high)) or 1.0
    power = 10.0 ** math.floor(math.log10(span / _MOST_TICKS))
    step = next(s * power for s in (1, 2, 5, 10) if s * power * _MOST_TICKS >= span)
    first = math.floor(low / step)
    return step * np.arange(first, max(math.ceil(high / step), first + 1) + 1)


def _round_ratios(low: float, high: float) -> np.ndarray:
    powers = 10.0 ** np.arange(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    for multiples in _ROUND_RATIOS:
        marks = np.outer(powers, multiples).ravel()
        marks = marks[np.searchsorted(marks, low, "right") - 1 : np.searchsorted(marks, high) + 1]
        if len(marks) <= _MOST_TICKS + 1:
            return marks
    return marks[np.linspace(0, len(marks) - 1, 4).round().astype(int)]
