"""How a report names and writes what was estimated."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spatialepi.mapping.numbers import decimals_for, write
from spatialepi.mapping.wording import Wording, at_risk, events
from spatialepi.reporting.options import ReportOptions
from spatialepi.reporting.sentences import capital, readable
from spatialepi.spec.description import ModelSpec

LOWER_HIGHER = ("lower", "higher")
_NOUNS = {"count": "underlying count", "ratio": "ratio"}


class Estimate(NamedTuple):
    """A value and its 95% credible interval."""

    value: float
    lower: float
    upper: float

    @classmethod
    def of(cls, draws: np.ndarray) -> "Estimate":
        """Summarise draws by their median, which suits skewed ratios and changes."""
        return cls(*np.quantile(draws, [0.5, 0.025, 0.975]).tolist())

    def side(self, null: float) -> int:
        """Return 1 or -1 if the interval lies above or below `null`, and 0 if it holds it."""
        return (self.lower > null) - (self.upper < null)

    def span(self, decimals: int, suffix: str = "") -> str:
        """Write the interval."""
        return f"{write(self.lower, decimals)}{suffix} to {write(self.upper, decimals)}{suffix}"


@dataclass(frozen=True)
class Scale:
    """`per` times a fitted rate is a `noun`, and is followed in a sentence by `unit`."""

    #: Such as "rate", "age-adjusted rate" or "mean blood pressure".
    noun: str
    #: What is counted, in the plural.
    events: str
    per: float
    #: "%", or nothing.
    suffix: str
    #: " per 1,000 births", or nothing.
    unit: str
    decimals: int

    @classmethod
    def of(cls, spec: ModelSpec, options: ReportOptions, rates: np.ndarray) -> "Scale":
        """Choose the map's units, and words that suit the columns' names."""
        words = Wording.of(spec, options.for_map(), rates, pooled=False)
        column = readable(spec.outcome.column)
        counted = str(options.outcome or events(spec))
        noun = _NOUNS.get(spec.measure, words.noun)
        if spec.measure == "mean":
            noun = f"mean {options.outcome or column}"
        noun = noun if options.age is None else f"age-adjusted {noun}"
        unit = "" if words.suffix else words.per_phrase
        if spec.measure == "rate":
            unit = f"{unit} {at_risk(spec)}" if unit else " per person"
        return cls(noun, counted, words.per, words.suffix, unit, decimals_for(words.per * rates))

    @property
    def heading(self) -> str:
        """The label of an axis or a column."""
        return capital(f"{self.noun}{self.unit}" + " (%)" * bool(self.suffix))

    def number(self, value: float) -> str:
        """Write a value that is already multiplied by `per`."""
        return write(value, self.decimals) + self.suffix

    def span(self, estimate: Estimate) -> str:
        """Write an interval."""
        return estimate.span(self.decimals, self.suffix)


def percent_change(ratio: Estimate) -> str:
    """Write a ratio as "12% higher (95% interval 3% to 22%)"."""
    changes = [100 * (value - 1) for value in ratio]
    if ratio.lower > 2:
        return f"{ratio.value:,.1f} times as high (95% interval {ratio.span(1)})"
    return signed(Estimate(*changes), percent_places(changes[0]), "%", LOWER_HIGHER)


def percent_places(change: float) -> int:
    """Return the decimal places of a percentage change: none, unless it is small."""
    return int(abs(change) < 3)


def signed(change: Estimate, decimals: int, suffix: str, words: tuple[str, str]) -> str:
    """Write a change with words for down and up in place of signs."""
    size = f"{write(abs(change.value), decimals)}{suffix} {words[change.value > 0]}"
    return f"{size} (95% interval {signed_span(change, decimals, suffix, words)})"


def signed_span(change: Estimate, decimals: int, suffix: str, words: tuple[str, str]) -> str:
    """Write a change's interval, with the words only if it holds both directions."""
    lower, upper = (write(abs(limit), decimals) + suffix for limit in change[1:])
    spans = {-1: f"{upper} to {lower}", 0: f"{lower} {words[0]} to {upper} {words[1]}"}
    return spans.get(change.side(0), f"{lower} to {upper}")


def chance(probability: float) -> str:
    """Write the larger of two probabilities. Draws never show certainty."""
    return "over 99%" if probability > 0.99 else f"{probability:.0%}"
