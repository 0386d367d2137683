"""A fit's results as grids of periods and areas."""

from functools import cached_property

import numpy as np
import pandas as pd

from spatialepi.analysis.protection import hidden_totals
from spatialepi.io.ids import match_ids
from spatialepi.mapping.cells import Cells, place_rows
from spatialepi.mapping.options import MapOptions
from spatialepi.results.adjusted import adjusted_rates
from spatialepi.results.hotspots import hotspots
from spatialepi.results.impacts import impact
from spatialepi.results.intervals import COLUMNS, describe
from spatialepi.results.posterior import Posterior
from spatialepi.results.rates import rates
from spatialepi.results.units import units

FDR = 0.05

type Band = tuple[np.ndarray, np.ndarray, np.ndarray]


class Estimates:
    """One value for each area and period, with strata pooled or adjusted for age."""

    def __init__(self, fit: Posterior, known: pd.Index, options: MapOptions) -> None:
        spec = fit.spec
        self.fit, self.spec, self.known, self.options = fit, spec, known, options
        self.units = units(fit, age=options.age, standard=options.standard)
        self.groups = self.units.groups
        keys = self.groups.keys
        times = None if spec.time is None else keys[spec.time]
        self.cells = place_rows(keys[spec.id], times, known, spec.axis)
        self.pooled = len(keys) < len(spec.data)

    @cached_property
    def _rates(self) -> pd.DataFrame:
        options = self.options
        if options.age is not None:
            return adjusted_rates(self.fit, options.age, options.standard, 1, prob=options.prob)
        return rates(self.fit, by=self.spec.keys if self.pooled else None, prob=options.prob)

    @cached_property
    def spots(self) -> tuple[np.ndarray, np.ndarray]:
        """The probability of exceeding the threshold; and 0, 1 or 2 for hot, neither or cold."""
        options = self.options
        threshold = "overall" if options.threshold is None else options.threshold
        table = hotspots(self.fit, threshold, fdr=FDR, age=options.age, standard=options.standard)
        kinds = table["spot"].map({"hot": 0, "neither": 1, "cold": 2}).to_numpy(float)
        return self.cells.spread(table["exceedance"].to_numpy()), self.cells.spread(kinds)

    def rate(self, column: str) -> np.ndarray:
        """Return a column of `fit.rates()`."""
        return self.cells.spread(self._rates[column].to_numpy())

    @cached_property
    def raw(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The raw rates and their counts, both NaN where hidden, and where that is."""
        outcome, total = self.spec.outcome, self.groups.sum
        seen = outcome.observed
        counts, size = total(np.where(seen, outcome.exact, 0)), total(seen * outcome.size)
        hidden = hidden_totals(self.spec, self.groups, self.options.protect)
        # The strata that are left would not stand for the whole, though a sample of people does.
        strata = self.spec.family.outcome == "count"
        partial = (total(~seen & (outcome.size > 0)) > 0) & strata
        counts[hidden | partial | (size == 0)] = np.nan
        weights = self.units.weights
        pooled = weights @ np.divide(outcome.lower, outcome.size, np.zeros(len(seen)), where=seen)
        with np.errstate(invalid="ignore"):
            raw = np.where(np.isnan(counts), np.nan, pooled / (1 if strata else weights @ seen))
        raw[self._rates["mean"].isna()] = np.nan  # An age band has no row.
        return self.cells.spread(raw), self.cells.spread(counts), self.cells.spread(hidden)

    def spatial_effect(self) -> Band:
        """Return the spatial terms' sum in each area: a ratio, unless the link is the identity."""
        predictor = self.fit.predictor.only("spatial")
        area, rows = np.unique(self.cells.area[self.groups.codes], return_index=True)
        scale = np.positive if self.spec.family.link == "identity" else np.exp
        draws, prob = self.fit.draws, self.options.prob
        values = predictor.map(lambda some: describe(scale(predictor.eta(some)), draws, prob), rows)
        return self._by_area(area, pd.DataFrame(values, columns=COLUMNS))

    def impact(self, quantity: str) -> Band:
        """Return a quantity of `se.impact` in each area that the intervention reached."""
        table = impact(self.fit, [self.spec.id], prob=self.options.prob)
        table = table[table["quantity"] == quantity]
        return self._by_area(match_ids(table[self.spec.id], self.known, column="id"), table)

    def _by_area(self, area: np.ndarray, table: pd.DataFrame) -> Band:
        spread = Cells(area, len(self.known)).spread
        mean, lower, upper = (spread(table[name].to_numpy()) for name in ("mean", "lower", "upper"))
        return mean, lower, upper
