"""What a report says about covariates."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from spatialepi.io.columns import column_key, find_column
from spatialepi.mapping.numbers import decimals_for, write
from spatialepi.reporting.charts import Bar, BarChart
from spatialepi.reporting.figures import Figures
from spatialepi.reporting.scale import LOWER_HIGHER, Estimate, percent_change, signed
from spatialepi.reporting.sentences import Point, capital
from spatialepi.results.coefficients import covariate_names

_LEVEL = re.compile(r"(?:C\((?P<wrapped>[^,()]+)\)|(?P<bare>[^()]+?))\[T\.(?P<level>[^\[]*)\]")
_KINDS = {"log": "Rate ratio", "logit": "Odds ratio", "identity": "Difference"}
_MOST_POINTS = 3


@dataclass(frozen=True)
class Effect:
    """One coefficient over a step that the data span."""

    label: str
    #: "per 10 more", or "against" a level.
    comparison: str
    estimate: Estimate
    step: float = 1.0
    #: The start of a sentence about it; empty where it means nothing alone, as in a spline.
    subject: str = ""


@dataclass(frozen=True, eq=False)
class Effects:
    """A model's covariates as ratios, or as differences for a measurement."""

    figures: Figures

    @property
    def kind(self) -> str:
        """What the effects are."""
        return _KINDS[self.figures.spec.family.link]

    @cached_property
    def all(self) -> list[Effect]:
        """The effects, in the formula's order."""
        spec = self.figures.spec
        ordinary = {n for source in spec.coefficients.sources if source.group for n in source.names}
        return [self._effect(name) for name in covariate_names(spec) if name in ordinary]

    @property
    def chart(self) -> BarChart:
        """The effects with their intervals."""
        return BarChart.of(self.kind, list(map(self._bar, self.all)), self._null, bool(self._null))

    @property
    def points(self) -> list[Point]:
        """The clearest effects, or that there are none."""
        plain = [effect for effect in self.all if effect.subject]
        clear = [effect for effect in plain if effect.estimate.side(self._null)]
        clear.sort(key=lambda e: np.ptp(e.estimate) / abs(e.estimate.value - self._null))
        return list(map(self._point, (clear or plain)[:_MOST_POINTS]))

    @property
    def _null(self) -> int:
        return int(self.kind != "Difference")

    def _effect(self, name: str) -> Effect:
        spec = self.figures.spec
        values = spec.coefficients.design[:, spec.coefficients.names.index(name)]
        if (level := _LEVEL.fullmatch(name)) and (baseline := self._baseline(level)):
            return self._contrast(level, baseline)
        label, alone = self.figures.options.label(name), self._is_column(name) and self._alone(name)
        if np.isin(values, (0, 1)).all():
            comparison = "1 against 0" * self._is_column(name)
            return Effect(label, comparison, self._estimate(name, 1), 1, "Where it is 1" * alone)
        step = 10.0 ** np.floor(np.log10(2 * values.std() or 1)) if self._is_column(name) else 1.0
        subject = f"For each increase of {step:,.10g}" * alone
        return Effect(label, f"per {step:,.10g} more", self._estimate(name, step), step, subject)

    def _contrast(self, level: re.Match[str], baseline: str) -> Effect:
        column = level["wrapped"] or level["bare"]
        label, estimate = (
            f"{self.figures.options.label(column)} “{level['level']}”",
            self._estimate(level[0], 1),
        )
        headline = self._levels(column) == 2 and self._alone(column)
        subject = f"Compared with “{baseline}”" * headline
        return Effect(label, f"against “{baseline}”", estimate, 1, subject)

    def _estimate(self, name: str, step: float) -> Estimate:
        estimate = Estimate.of(step * self.figures.fit.parameters[name])
        return Estimate(*np.exp(np.clip(estimate, -50, 50)).tolist()) if self._null else estimate

    def _is_column(self, name: str) -> bool:
        return column_key(name) in map(column_key, self.figures.spec.context.used)

    def _alone(self, column: str) -> bool:
        """Tell whether a column is in one term only, whose coefficient is then its effect."""
        groups = [source.group for source in self.figures.spec.coefficients.sources]
        inside = re.compile(rf"(?<![\w.]){re.escape(column)}(?![\w.])")
        return sum(bool(inside.search(group)) for group in groups) == 1

    def _levels(self, column: str) -> int:
        data = self.figures.spec.data
        return data[find_column(data, column)].nunique()

    def _baseline(self, level: re.Match[str]) -> str:
        """Return the one level of a factor that has no coefficient."""
        spec, column = self.figures.spec, level["wrapped"] or level["bare"]
        if not self._is_column(column):
            return ""
        start = level.string[: level.start("level")]
        levels = map(str, spec.data[find_column(spec.data, column)].unique())
        left = [one for one in levels if f"{start}{one}]" not in spec.coefficients.names]
        return left[0] if len(left) == 1 else ""

    def _bar(self, effect: Effect) -> Bar:
        value, detail = effect.estimate, effect.comparison
        places = max(2 * self._null, decimals_for(np.array([value.upper - value.lower])) - 2)
        if round(value.value, places) in (round(value.lower, places), round(value.upper, places)):
            places += 1
        if self._null and effect.step != 1 and 1e-4 < abs(np.log(value.value) / effect.step) < 7:
            each = value.value ** (1 / effect.step)
            detail += f"; {write(each, 4 if abs(each - 1) < 0.1 else 2)} per unit"
        texts = write(value.value, places), value.span(places)
        return Bar(effect.label, detail, value, *texts, value.side(self._null))

    def _point(self, effect: Effect) -> Point:
        value, scale = effect.estimate, self.figures.scale
        noun = {"Odds ratio": "odds", "Rate ratio": "rate"}.get(self.kind, scale.noun)
        if self._null:
            size = percent_change(value)
        else:
            size = signed(value, max(decimals_for(np.array(value)) - 1, 0), "", LOWER_HIGHER)
        verb = "were" if noun == "odds" else "was"
        if not (side := value.side(self._null)):
            claim = f"There was no clear link between {effect.label} and the {noun}."
        else:
            direction = f"{'a ' * (noun != 'odds')}{LOWER_HIGHER[side > 0]} {noun}"
            higher = "higher " * effect.comparison.startswith("per")
            claim = capital(f"{higher}{effect.label} went with {direction}.")
        return Point(claim, f"{effect.subject}, all else equal, the {noun} {verb} {size}.")
