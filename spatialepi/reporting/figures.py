"""The numbers that every part of a report shares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from spatialepi.analysis.fitting import Fit
from spatialepi.analysis.protection import hidden_totals
from spatialepi.epi.groups import Groups
from spatialepi.mapping.estimates import FDR
from spatialepi.reporting.options import ReportOptions
from spatialepi.reporting.scale import Estimate, Scale
from spatialepi.results.adjusted import adjusted_rates
from spatialepi.results.hotspots import hotspots
from spatialepi.results.units import Units, units
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.interruption import Interruption

BAND = ["mean", "lower", "upper"]


@dataclass(frozen=True, eq=False)
class Figures:
    """Results by area and period, from a fit that is already protected."""

    fit: Fit
    options: ReportOptions

    @property
    def spec(self) -> ModelSpec:
        """The model."""
        return self.fit.spec

    @cached_property
    def cells(self) -> Units:
        """One unit for each area and period; one in all, where the model has neither."""
        return self.grouped(None if self.spec.keys else [])

    @cached_property
    def rates(self) -> pd.DataFrame:
        """The columns of ``fit.rates()`` for the `cells`, and how each compares with all areas."""
        fit, age, standard = self.fit, self.options.age, self.options.standard
        if age is not None:
            table = adjusted_rates(fit, age, standard, 1)
        else:
            pooled = len(self.cells.groups) < len(self.spec.data)
            table = fit.rates(by=self.spec.keys if pooled else None)
        table = table.reset_index(drop=True)
        if self.area_count > 1:
            spots = hotspots(fit, fdr=FDR, age=age, standard=standard)
            table = table.assign(exceedance=spots["exceedance"].array, spot=spots["spot"].array)
        return table

    @cached_property
    def scale(self) -> Scale:
        """The words and units."""
        return Scale.of(self.spec, self.options, self.rates["mean"].to_numpy())

    @cached_property
    def area_count(self) -> int:
        """The number of areas, or other groups, that have rows."""
        return 0 if self.spec.id is None else self.spec.data[self.spec.id].nunique()

    @property
    def absent_count(self) -> int:
        """The number of areas in the boundaries or the graph that have no row."""
        known = self.spec.statement.known_ids
        return len(known) - self.area_count if known is not None and self.area_count else 0

    @property
    def place(self) -> str:
        """What the ids stand for."""
        return "area" if self.spec.statement.known_ids is not None else "group"

    @cached_property
    def ids(self) -> pd.Series:
        """Each cell's id, as text."""
        return self.rates[self.spec.id].astype("str")

    @cached_property
    def names(self) -> pd.Series:
        """Each cell's name, with the id standing in where there is none."""
        return self.ids.map(self.options.names(self.spec)).astype("str").fillna(self.ids)

    def steps(self, rows: pd.DataFrame) -> np.ndarray:
        """Return the rows' places in time; all zero where the model has none."""
        axis = self.spec.axis
        return np.zeros(len(rows), int) if axis is None else axis.positions(rows[self.spec.time])

    @cached_property
    def observed_steps(self) -> np.ndarray:
        """The periods that have data, in order. The last is the one that headlines describe."""
        return np.unique(self.steps(self.spec.data)[self.spec.outcome.observed])

    @property
    def latest_label(self) -> str:
        """The last period with data, or nothing."""
        return "" if self.spec.axis is None else self.period(self.observed_steps[-1])

    def period(self, step: int) -> str:
        """Name a period within a sentence."""
        axis = self.spec.axis
        assert axis is not None
        label, name = axis.labels_at([step])[0], axis.step_name
        if axis.is_calendar and name in ("day", "week", "month") and "W" not in label:
            date = pd.Timestamp(axis.coordinates(step))
            day = {"day": f"{date.day} ", "week": f"the week of {date.day} ", "month": ""}[name]
            return f"{day}{date:%B %Y}"
        return f"{name} {label}" if name in ("period", "week") else label

    def during(self, step: int) -> str:
        """Write " in 1988" or " on 3 May 2021"; nothing where the model has no time."""
        if self.spec.axis is None:
            return ""
        return f" {'on' if self.spec.axis.step_name == 'day' else 'in'} {self.period(step)}"

    @cached_property
    def latest(self) -> pd.DataFrame:
        """The areas in the last period with data, highest first, in the units of the `scale`."""
        # A bare number would not read as a name in a sentence.
        names = self.names.mask(self.names.str.isdigit(), f"{self.place} " + self.names)
        table = (self.scale.per * self.rates[BAND]).assign(
            name=names, id=self.ids, spot=self.rates["spot"]
        )
        now = self.steps(self.rates) == self.observed_steps[-1]
        return table[now].dropna(subset="mean").sort_values(["mean", "id"], ascending=[False, True])

    @cached_property
    def periods(self) -> Units:
        """All areas together, in each period."""
        return self.grouped([] if self.spec.time is None else [self.spec.time])

    def in_period(self, step: int) -> np.ndarray:
        """Return the position of a step among the `periods`."""
        return np.flatnonzero(self.steps(self.periods.groups.keys) == step)[:1]

    @cached_property
    def overall(self) -> Estimate:
        """All areas together in the last period with data, in the units of the `scale`."""
        draws = self.scale.per * self.periods.rates(self.in_period(self.observed_steps[-1]))[0]
        return Estimate.of(draws)._replace(value=float(draws.mean()))

    @cached_property
    def interventions(self) -> dict[str, Interruption]:
        """The model's interventions, by the name of their term."""
        return {t.name: t.details for t in self.spec.terms if isinstance(t.details, Interruption)}

    def grouped(self, by: list[str] | None) -> Units:
        """Return groups of rows, adjusted for age if the report is."""
        return units(self.fit, by, self.options.age, self.options.standard)

    def counts(self, groups: Groups) -> tuple[np.ndarray, np.ndarray]:
        """Return each group's total, NaN where hidden or incomplete, and which are hidden."""
        outcome, hidden = self.spec.outcome, hidden_totals(self.spec, groups, self.options.protect)
        sizes = groups.sum(outcome.size)
        totals = groups.sum(np.where(outcome.size > 0, outcome.exact, 0))
        return np.where(hidden | (sizes == 0), np.nan, totals), hidden

    def for_export(self) -> pd.DataFrame:
        """Return `rates` with the areas' names, per 1 unless the options give `per`."""
        table, scaled = self.rates.copy(), ["mean", "sd", "median", "lower", "upper"]
        table[scaled] *= self.options.per or 1
        if self.spec.id is not None and "name" not in table and not self.names.equals(self.ids):
            table["name"] = self.names
        return table if self.fit.converged else table.assign(warning=str(self.fit.verdict))
