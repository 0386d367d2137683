"""What a report says about an intervention."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spatialepi.mapping.numbers import write
from spatialepi.reporting.figures import Figures
from spatialepi.reporting.scale import (
    LOWER_HIGHER,
    Estimate,
    chance,
    percent_change,
    percent_places,
    signed,
    signed_span,
)
from spatialepi.reporting.sentences import KeyFigure, Point, capital
from spatialepi.results.impacts import totals

#: A label, a value and its interval.
type Row = tuple[str, str, str]


@dataclass(frozen=True, eq=False)
class Impact:
    """The difference that all of a model's interventions made together."""

    figures: Figures

    @property
    def points(self) -> list[Point]:
        """The main points."""
        scale, side = self.figures.scale, self._change.side(0)
        direction = {1: "higher than", -1: "lower than", 0: "not clearly different from what was"}[
            side
        ]
        claim = f"After {self._event}, the {self._noun} was {direction} expected without it."
        rose = self._change.value > 0
        sure = chance(float(((self._changes > 0) == rose).mean()))
        if self._is_mean:
            size = signed(self._change, scale.decimals, "", LOWER_HIGHER)
        else:
            size = percent_change(Estimate(*(1 + x / 100 for x in self._change)))
        detail = f"Over the affected periods it is estimated to be {size}."
        detail += f" The probability that it was {LOWER_HIGHER[rose]} is {sure}."
        found = [Point(claim, detail)]
        return found if self._is_mean else [*found, self._cases_point]

    @property
    def key_figures(self) -> list[KeyFigure]:
        """The overall change, and the cases that it amounts to."""
        found = [self._change_row("Change after the intervention", self._change, 0)]
        found += self._rows_of_totals[1:]
        return [KeyFigure(label, value, f"95% interval {span}") for label, value, span in found]

    @property
    def rows(self) -> list[Row]:
        """Each change in level and slope, and then the totals."""
        figures, rows = self.figures, []
        for name, event in figures.interventions.items():
            when = f" from {figures.period(int(event.starts[0]))}" * (
                len(figures.interventions) > 1
            )
            labels = {
                "level": "Change in level",
                "slope": f"Change in trend, per {event.time.axis.step_name}",
            }
            for change in event.form.changes:
                draws = figures.fit.parameters[f"{name}_{change}"]
                label = labels[change] + when + f" in a typical {figures.place}" * bool(event.vary)
                if not self._is_mean:
                    kind = "odds ratio" if figures.spec.family.link == "logit" else "rate ratio"
                    label += f" ({kind} {np.exp(np.median(draws)):.3f})"
                    draws = 100 * np.expm1(draws)
                rows.append(self._change_row(label, Estimate.of(draws)))
        return rows + self._rows_of_totals

    @property
    def caveat(self) -> str:
        """What the estimate assumes."""
        spec, events = self.figures.spec, self.figures.interventions.values()
        if all(event.treated(spec.data).all() and len(event.starts) == 1 for event in events):
            return (
                "This assumes that the earlier pattern would have continued. Anything else that "
                "changed at the same time is counted as an effect of the intervention."
            )
        return "This assumes that the treated series would otherwise have moved with the others."

    @property
    def _is_mean(self) -> bool:
        return self.figures.spec.measure == "mean"

    @property
    def _noun(self) -> str:
        scale = self.figures.scale
        return scale.noun if self._is_mean else f"number of {scale.events}"

    @property
    def _event(self) -> str:
        starts = np.unique(np.concatenate([e.starts for e in self.figures.interventions.values()]))
        began = " that began" * (len(starts) > 1)
        return f"the intervention{began}{self.figures.during(int(starts[0]))}"

    @cached_property
    def _sums(self) -> tuple[np.ndarray, np.ndarray, int]:
        """The draws of the fitted and the counterfactual totals, and the rows that they cover."""
        sums = totals(self.figures.fit, None)
        return sums.fitted[0], sums.counterfactual[0], int(sums.members.sum())

    @cached_property
    def _changes(self) -> np.ndarray:
        """Draws of the change in the mean, or of the percentage change in cases."""
        fitted, without, rows = self._sums
        return (fitted - without) / rows if self._is_mean else 100 * (fitted / without - 1)

    @property
    def _change(self) -> Estimate:
        return Estimate.of(self._changes)

    @property
    def _extra(self) -> Estimate:
        """Cases beyond the counterfactual, to about three digits."""
        extra = Estimate.of(self._sums[0] - self._sums[1])
        places = min(3 - len(f"{abs(extra.value):.0f}"), 0)
        return Estimate(*(round(value, places) for value in extra))

    @property
    def _cases_point(self) -> Point:
        events, extra = self.figures.scale.events, self._extra
        words = ("fewer", "more")
        span = signed_span(extra, 0, "", words)
        if not extra.side(0):
            detail = "That is the 95% interval for the affected periods together."
            return Point(f"The data allow anything from {span} {events}.", detail)
        amount = f"{write(abs(extra.value), 0)} {words[extra.value > 0]} {events}"
        return Point(f"That amounts to about {amount}.", f"The 95% interval is {span}.")

    @property
    def _rows_of_totals(self) -> list[Row]:
        rows = [self._change_row("Change over the affected periods", self._change)]
        if not self._is_mean:
            extra, events = self._extra, self.figures.scale.events
            more = extra.value > 0
            shown = extra if more else Estimate(-extra.value, -extra.upper, -extra.lower)
            label = f"Extra {events}" if more else capital(f"{events} averted")
            rows.append((label, write(shown.value, 0), shown.span(0)))
        return rows

    def _change_row(self, label: str, change: Estimate, extra_places: int = 1) -> Row:
        places = percent_places(change.value) + extra_places
        places = self.figures.scale.decimals if self._is_mean else places
        suffix = "" if self._is_mean else "%"
        value, lower, upper = ("+" * (x > 0) + write(x, places) + suffix for x in change)
        return label, value, f"{lower} to {upper}"
