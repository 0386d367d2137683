"""Putting a report together, and `se.report`."""

import datetime
import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from spatialepi.analysis.fitting import Fit
from spatialepi.errors import ConvergenceWarning, warn
from spatialepi.io.atomic import atomic_path, require_writable
from spatialepi.mapping.markup import EmbeddedMap, embed
from spatialepi.reporting import methods, places, trends
from spatialepi.reporting.covariates import Effects
from spatialepi.reporting.figures import Figures
from spatialepi.reporting.intervention import Impact
from spatialepi.reporting.options import ReportOptions
from spatialepi.reporting.sentences import Point, capital
from spatialepi.reporting.table import table_data
from spatialepi.results.checks.checklist import check
from spatialepi.results.checks.findings import Checks
from spatialepi.results.posterior import require_fit

TEMPLATES = Environment(
    loader=PackageLoader("spatialepi.reporting", "assets"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=StrictUndefined,
)
# Styles and scripts are read as they are: their braces are no template's.
TEMPLATES.globals["asset"] = lambda name: Markup(
    (files("spatialepi.reporting") / "assets" / name).read_text("utf-8")
)


@dataclass(frozen=True, eq=False)
class Report:
    """A finished page, and what it says."""

    figures: Figures
    html: str
    findings: list[Point]
    privacy: str
    checks: Checks

    @property
    def fit(self) -> Fit:
        """The protected fit that it was made from."""
        return self.figures.fit

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the page, completely or not at all."""
        with atomic_path(path) as temporary:
            temporary.write_bytes(self.html.encode(errors="replace"))

    def estimates_table(self) -> pd.DataFrame:
        """Return the estimates by area and period, unrounded and with no counts."""
        return self.figures.for_export()


def report(
    fit: Fit,
    path: str | os.PathLike[str],
    *,
    title: str | None = None,
    outcome: str | None = None,
    source: str | None = None,
    labels: Mapping[str, str] | None = None,
    name: str | None = None,
    per: float | None = None,
    age: str | None = None,
    standard: Any = "us2000",
    protect: int | None = 10,
    **map_options: Any,
) -> Path:
    """Write a report: one HTML file that needs no network.

    It is made from ``fit.protected()``, which never saw the small counts, and prints a line that
    says so. Of the data it holds only the columns that the model used. Rows of one person each
    are added up first where their totals are small, or refused where they cannot be.

    Parameters
    ----------
    title, outcome, source
        The heading; what is counted, in the plural (``"deaths"``); and where the data come from.
    labels
        Words for covariates, by column: ``{"imd": "deprivation score"}``.
    name
        The column of area names, in the boundaries or else in the table. By default the
        boundaries' column called ``name`` or alike.
    per
        Rates are per this many people. By default 1,000, or 100,000 for rarer outcomes.
    age, standard
        The column of age bands and the standard population, for age-standardised rates.
    protect
        Counts from 1 to below this are hidden. ``None`` is for data that are already public.
    **map_options
        `view`, `views`, `scheme`, `k`, `breaks`, `palette` and `crs`, as in `se.choropleth`.

    Returns
    -------
    Path
        The file.
    """
    require_fit(fit, "report")
    require_writable(path)
    options = ReportOptions(
        title=title, outcome=outcome, source=source, labels=labels or {}, name=name, per=per,
        age=age, standard=standard, protect=protect, map=map_options,
    )  # fmt: skip
    made = compose(fit, options)
    made.save(path)
    print(made.privacy)
    if not made.fit.converged:
        warn(str(made.fit.verdict), ConvergenceWarning)
    return Path(path)


def compose(fit: Fit, options: ReportOptions) -> Report:
    """Make the report of a fit, refitting it first if it has seen small counts."""
    options.check(fit.spec)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        # From here on, nothing has the fit that saw the small counts.
        fit = fit if options.protect is None else fit.publishable(options.protect)
        figures = Figures(fit, options)
        parts = _parts(figures)
        html = TEMPLATES.get_template("report.html").render(parts)
    return Report(figures, html, parts["points"], parts["privacy"], parts["checks"])


def _parts(figures: Figures) -> dict[str, Any]:
    spec, today = figures.spec, datetime.date.today()
    impact, effects = Impact(figures) if figures.interventions else None, Effects(figures)
    key_figures = places.key_figures(figures)
    return {
        "figures": figures,
        "fit": figures.fit,
        "scale": figures.scale,
        "title": figures.options.title or _title(figures),
        "coverage": capital(methods.coverage(figures)),
        "date": f"{today.day} {today:%B %Y}",
        "key_figures": [*impact.key_figures, key_figures[0]] if impact else key_figures,
        "points": _points(figures, impact, effects),
        "privacy": methods.privacy_notice(spec, figures.options.protect),
        "map": _map(figures),
        "ranking": places.ranking(figures) if places.varies(figures) else None,
        "over_time": trends.time_chart(figures) if spec.axis and spec.axis.size > 1 else None,
        "impact": impact,
        "effects": effects,
        "table": table_data(figures) if spec.keys else None,
        "checks": check(figures.fit),
        "methods": methods.paragraphs(figures),
    }


def _points(figures: Figures, impact: Impact | None, effects: Effects) -> list[Point]:
    overall = [places.overall_point(figures)]
    by_place = places.place_points(figures) if figures.area_count > 1 else []
    if impact:
        return impact.points + overall + by_place + effects.points
    if trend := trends.trend_point(figures):
        return [*overall, trend, *by_place, *effects.points]
    # Expected counts are mostly made to add up to the cases, so an overall 1 is no news.
    lead = by_place + overall if figures.spec.measure == "relative_risk" else overall + by_place
    return lead + effects.points


def _title(figures: Figures) -> str:
    scale, measured = figures.scale, figures.spec.measure == "mean"
    subject = capital(scale.noun if measured else scale.events)
    if figures.interventions:
        return f"{subject} before and after the intervention"
    across = [f" by {figures.place}"] * (figures.area_count > 1)
    across += [" over time"] * (len(figures.observed_steps) > 1)
    kind = f": estimated {scale.noun}{'s' * bool(across)}" * (not measured)
    return f"{subject}{' and'.join(across)}{kind}"


def _map(figures: Figures) -> EmbeddedMap | None:
    spec, scale, options = figures.spec, figures.scale, figures.options
    if spec.areas is None or spec.id is None:
        return None
    named = spec.areas[[spec.areas.geometry.name]].assign(name=options.names(spec))
    units = capital(scale.events + scale.unit) if spec.measure == "rate" else None
    own = {"areas": named, "title": "", "units": units, "per": scale.per}
    return embed(figures.fit, **vars(options.for_map()) | own)
