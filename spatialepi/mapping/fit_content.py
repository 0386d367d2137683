"""The views of a fit."""

import warnings
from dataclasses import replace
from functools import cached_property

import numpy as np

from spatialepi.errors import ConvergenceWarning, InputError, first_few, warn
from spatialepi.mapping import palettes
from spatialepi.mapping.classes import Legend, graded_legend
from spatialepi.mapping.content import MapContent, View, area_names, boundaries, position_of
from spatialepi.mapping.estimates import FDR, Band, Estimates
from spatialepi.mapping.numbers import decimals_for
from spatialepi.mapping.options import MapOptions
from spatialepi.mapping.privacy import suppression_note
from spatialepi.mapping.wording import Wording
from spatialepi.results.posterior import Posterior
from spatialepi.results.rates import RELIABLE_SPREAD
from spatialepi.spec.description import ModelSpec
from spatialepi.spec.interruption import Interruption

_DEFAULT_CLASSES = MapOptions()
_CHANCE_CLASSES = MapOptions(breaks=[5, 20, 80, 95])


def fit_content(fit: Posterior, options: MapOptions, one_view: bool) -> MapContent:
    """Describe the map of a fit; with `one_view`, only `options.view` unless several are named."""
    spec = fit.spec
    options.refuse(["time", "interval", "cases"], "the map of a table")
    if spec.id is None:
        raise InputError("This fit has no areas to map. Fit it with areas= and id=.")
    areas = boundaries(replace(options, id=options.id or spec.id), spec.areas)
    keys = _chosen_views(spec, options, one_view)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        maker = _Views(Estimates(fit, areas.index, options))
        views = [getattr(maker, key) for key in keys]
    if not fit.converged:
        warn(str(fit.verdict), ConvergenceWarning)
    approximate = "Estimates are from a Laplace approximation." if fit.engine == "laplace" else ""
    return MapContent(
        areas=areas,
        names=area_names(areas, options.name),
        title=maker.words.title(spec.outcome.column)
        if options.title is None
        else str(options.title),
        views=views,
        first_view=position_of(options.view, views),
        periods=maker.estimates.cells.periods,
        interval_label=f"{100 * options.prob:g}% interval",
        warning="" if fit.converged else str(fit.verdict),
        caption=f"{options.caption or ''} {approximate}".strip(),
    )


def _chosen_views(spec: ModelSpec, options: MapOptions, one_view: bool) -> list[str]:
    possible = ["rate", "raw", "exceedance", "hotspots", "uncertainty"]
    if any(block.role == "spatial" for block in spec.blocks):
        possible.append("spatial")
    if any(isinstance(term.details, Interruption) for term in spec.terms):
        possible.append("impact")
    named = [options.views] if isinstance(options.views, str) else list(options.views or [])
    if unknown := [key for key in [*named, options.view] if key not in [*possible, None]]:
        raise InputError(
            f"This fit has no view {first_few(unknown)}. It has {first_few(possible, 10)}."
        )
    return list(dict.fromkeys(named)) or ([options.view or "rate"] if one_view else possible)


class _Views:
    """Each view is the property named by its key."""

    def __init__(self, estimates: Estimates) -> None:
        self.estimates, self.spec, self.options = estimates, estimates.spec, estimates.options
        self.words = Wording.of(self.spec, self.options, estimates.rate("mean"), estimates.pooled)

    @cached_property
    def rate(self) -> View:
        words, options = self.words, self.options
        mean, lower, upper = (
            words.per * self.estimates.rate(n) for n in ("mean", "lower", "upper")
        )
        relative = self.spec.measure == "relative_risk" and words.per == 1
        centre = 1 if (relative if options.ratio is None else options.ratio) else None
        unreliable = ~self.estimates.rate("reliable") & ~np.isnan(mean)
        return View(
            key="rate",
            label=f"Smoothed {words.noun}",
            units=words.units,
            legend=graded_legend(mean, options, centre=centre, suffix=words.suffix),
            values=mean,
            decimals=decimals_for(mean),
            suffix=words.suffix,
            note="The model's estimate for each area, steadied against chance variation."
            + (self._unreliable_note() if unreliable.any() else ""),
            interval=(lower, upper),
            unreliable=unreliable,
        )

    def _unreliable_note(self) -> str:
        if not self.estimates.fit.converged:
            return " Hatched: the fit did not converge."
        of = "the outcome's" if self.spec.measure == "mean" else "the estimate"
        return f" Hatched: the standard deviation is over {RELIABLE_SPREAD:.0%} of {of}."

    @property
    def raw(self) -> View:
        rates, counts, hidden = self.estimates.raw
        note = "The data before smoothing, on the same scale. Small areas swing by chance."
        if hidden.any():
            note += f" {suppression_note(self.options.protect)}"
        if hidden.any() and (counts > 0).any():
            note += self._selection_note()
        return replace(
            self.rate,
            key="raw",
            label=self.words.raw_label,
            values=self.words.per * rates,
            note=note,
            interval=None,
            unreliable=None,
            counts=None if self.spec.family.outcome == "real" else counts,
            suppressed=hidden,
        )

    def _selection_note(self) -> str:
        if self.spec.family.link == "logit":  # nearly all is hidden, as nearly none is
            return " The areas left are not typical, so judge the level by the smoothed map."
        return (
            " Zeros apart, the areas left are those with more cases, so this map can look higher "
            "than the smoothed one."
        )

    @property
    def _threshold(self) -> str:
        given, words = self.options.threshold, self.words
        if given is None or isinstance(given, str):
            return f"the overall {words.noun}" + " of the period" * (len(self.rate.values) > 1)
        return f"{words.per * given:,.6g}{words.suffix or words.per_phrase}"

    @property
    def exceedance(self) -> View:
        chances = (100 * self.estimates.spots[0]).round()
        return View(
            key="exceedance",
            label="Exceedance",
            units=f"Probability of being above {self._threshold}",
            legend=graded_legend(chances, _CHANCE_CLASSES, centre=50, suffix="%"),
            values=chances,
            suffix="%",
            spellings={"0": "<1", "100": ">99"},
            note="Near 50%, the data cannot tell whether an area is above or below.",
        )

    @property
    def hotspots(self) -> View:
        labels = ["Hot spot: higher", "No clear difference", "Cold spot: lower"]
        return View(
            key="hotspots",
            label="Hot and cold spots",
            units=f"Compared with {self._threshold}",
            legend=Legend(list(palettes.SPOTS.values()), labels),
            values=self.estimates.spots[1],
            note=f"At most {FDR:.0%} of the hot spots, and of the cold, are expected to be false.",
        )

    @property
    def uncertainty(self) -> View:
        spread, relative = self.estimates.rate("sd"), self.spec.measure != "mean"
        spread = 100 * spread / self.estimates.rate("mean") if relative else self.words.per * spread
        suffix = "%" if relative else ""
        return View(
            key="uncertainty",
            label="Uncertainty",
            units="Standard deviation" + (", as a share of the estimate" if relative else ""),
            legend=graded_legend(spread, MapOptions(k=5), ramp=palettes.UNCERTAINTY, suffix=suffix),
            values=spread,
            decimals=decimals_for(spread),
            suffix=suffix,
            note="Darker areas are less certain, usually because they have fewer cases.",
        )

    @property
    def spatial(self) -> View:
        kind = {"log": "Rate ratio", "logit": "Odds ratio"}.get(self.spec.family.link)
        return self._effect(
            self.estimates.spatial_effect(),
            centre=1 if kind else 0,
            key="spatial",
            label="Spatial effect",
            units=f"{kind or 'Difference'} due to place",
            note="How each area differs once the rest of the model is allowed for.",
        )

    @property
    def impact(self) -> View:
        relative = self.spec.family.link != "identity"
        mean, lower, upper = self.estimates.impact(
            "relative_change" if relative else "level_change"
        )
        return self._effect(
            (mean + relative, lower + relative, upper + relative),
            centre=int(relative),
            key="impact",
            label="Intervention effect",
            units="Cases relative to no intervention" if relative else "Change in level",
            note="Over the periods that the intervention affected. Areas that it never reached "
            "have no data.",
        )

    def _effect(
        self, band: Band, centre: int, *, key: str, label: str, units: str, note: str
    ) -> View:
        mean, lower, upper = band
        return View(
            key=key,
            label=label,
            units=units,
            legend=graded_legend(mean, _DEFAULT_CLASSES, centre=centre),
            values=mean,
            decimals=2 if centre else decimals_for(mean),
            note=note,
            interval=(lower, upper),
        )
