"""The groups of options that the commands share."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from spatialepi.errors import InputError


def option(panel: str, metavar: str | None, help: str, *names: str) -> Any:
    """Describe an option under one of the help's headings."""
    return typer.Option(*names, metavar=metavar, help=help, rich_help_panel=panel)


_data, _model, _strata, _time, _files, _sampling, _page, _privacy, _output = (
    partial(option, panel)
    for panel in (
        *("Columns", "Model", "Strata", "Time and interventions", "Reading the files"),
        *("Sampling", "Wording and map", "Privacy", "Output"),
    )
)

Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="[AREAS] TABLE",
        help="Boundaries (GeoPackage, shapefile, GeoJSON and others), then the table of counts "
        "(CSV, Excel or Parquet). A single series needs only the table.",
        show_default=False,
    ),
]
ReportPath = Annotated[Path, _output("FILE", "The HTML report.", "--output", "-o")]
EstimatesPaths = Annotated[
    list[Path] | None, _output("FILE", "Write the estimates to .csv or .gpkg. May be repeated.")
]


@dataclass(frozen=True)
class Columns:
    """What the table's columns hold."""

    id: Annotated[str | None, _data("COL", "Area ids, in the table and the boundaries.")] = None
    cases: Annotated[str | None, _data("COL", "The outcome: counts, or ranges like 1-9.")] = None
    population: Annotated[str | None, _data("COL", "People at risk. Results are rates.")] = None
    expected: Annotated[str | None, _data("COL", "Expected counts. Gives relative risks.")] = None
    trials: Annotated[str | None, _data("COL", "People tested. Results are percentages.")] = None
    time: Annotated[str | None, _data("COL", "Years, months, weeks, dates or numbers.")] = None
    suppressed: Annotated[
        str | None, _data("LOW-HIGH", "What a marker such as * or <5 stands for, as in 1-9.")
    ] = None


@dataclass(frozen=True)
class Design:
    """The model."""

    covariate: Annotated[
        list[str] | None, _model("COL", "A number or category to allow for. May be repeated.")
    ] = None
    family: Annotated[
        str | None,
        _model(
            "NAME",
            "poisson (the default), negative_binomial, binomial (the default with "
            "--trials), zero_inflated_poisson, bernoulli or gaussian.",
        ),
    ] = None
    spatial: Annotated[
        Literal["bym2", "bym", "icar", "leroux", "car", "matern", "iid", "none"] | None,
        _model(
            "NAME",
            "bym2 (the default; icar if gaussian), bym, icar, leroux, car, matern, iid or none.",
        ),
    ] = None
    formula: Annotated[
        str | None, _model("TEXT", "The whole model, such as 'cases ~ smoking + bym2(id)'.")
    ] = None
    prior: Annotated[
        list[str] | None,
        _model("TEXT", "Such as 'bym2_sigma=HalfNormal(sigma=5)'. May be repeated."),
    ] = None
    strata: Annotated[
        list[str] | None,
        _strata(
            "COL",
            "Standardise for this column; may be repeated. With --population and no --age, the "
            "results are relative risks (indirect standardisation).",
        ),
    ] = None
    reference: Annotated[
        Path | None,
        _strata("FILE", "The strata's rates per person, in a column 'rate', to standardise to."),
    ] = None
    trend: Annotated[
        Literal["rw1", "rw2", "ar1", "linear", "none"] | None,
        _time("NAME", "The shape over time: rw1 (the default), rw2, ar1, linear or none."),
    ] = None
    interaction: Annotated[
        Literal["1", "2", "3", "4", "none"] | None,
        _time(
            "TYPE", "How areas depart from the trend: Knorr-Held type 1 (default) to 4, or none."
        ),
    ] = None
    season: Annotated[
        Literal["fourier", "factor", "spline", "none"] | None,
        _time("KIND", "fourier (the default with --intervention), factor, spline or none."),
    ] = None
    period: Annotated[
        float | None, _time("N", "The length of a season where times are plain numbers.")
    ] = None
    intervention: Annotated[
        list[str] | None,
        _time("WHEN", "The first affected period, or a column of them. May be repeated."),
    ] = None
    impact: Annotated[
        Literal["level", "slope", "both"] | None,
        _time("KIND", "What the intervention may change: level, slope or both (the default)."),
    ] = None
    lag: Annotated[int | None, _time("N", "Periods before the effect begins.")] = None
    phase_in: Annotated[int | None, _time("N", "Periods until the effect is full.")] = None
    until: Annotated[str | None, _time("WHEN", "The last affected period.")] = None
    control: Annotated[str | None, _time("COL", "True for series that it did not reach.")] = None


@dataclass(frozen=True)
class Adjustment:
    """Direct standardisation, which also applies to a saved fit."""

    age: Annotated[
        str | None, _strata("COL", "Age bands. Results are directly age-standardised rates.")
    ] = None
    standard: Annotated[str, _strata("NAME", "For --age: us2000, esp2013, who or segi.")] = "us2000"


@dataclass(frozen=True)
class Reading:
    """How to read the files."""

    area_id: Annotated[str | None, _files("COL", "The boundaries' ids, if not as --id.")] = None
    layer: Annotated[str | None, _files("NAME", "The layer of the boundaries.")] = None
    crs: Annotated[str | None, _files("CODE", "Their reference system, as in EPSG:27700.")] = None
    neighbours: Annotated[
        str | None,
        _files("RULE|FILE", "queen (the default), rook, a .gal file or a table of linked ids."),
    ] = None
    link_islands: Annotated[
        bool, _files(None, "Link each island to its nearest area.", "--link-islands")
    ] = False
    sheet: Annotated[str | None, _files("NAME", "The workbook's sheet.")] = None
    decimal: Annotated[str | None, _files("MARK", "The decimal mark, where it is unclear.")] = None
    encoding: Annotated[str | None, _files("NAME", "The text encoding, as in cp1250.")] = None


@dataclass(frozen=True)
class Sampling:
    """The keywords of `Model.fit`."""

    seed: Annotated[int | None, _sampling("N", "Repeat an earlier result exactly.")] = None
    engine: Annotated[
        str, _sampling("NAME", "auto, sparse or nuts (exact), or laplace (approximate).")
    ] = "auto"
    ess: Annotated[int, _sampling("N", "The effective sample size to reach.")] = 400
    chains: Annotated[int, _sampling("N", "The number of chains.")] = 4
    cores: Annotated[int | None, _sampling("N", "By default, all of them.")] = None
    max_draws: Annotated[int | None, _sampling("N", "The most iterations of a chain.")] = None


@dataclass(frozen=True)
class Wording:
    """Keywords of `se.report`."""

    title: Annotated[str | None, _page("TEXT", "The report's title.")] = None
    outcome: Annotated[str | None, _page("TEXT", "What is counted, as in 'deaths'.")] = None
    source: Annotated[str | None, _page("TEXT", "Where the data come from.")] = None
    name: Annotated[str | None, _page("COL", "Area names, in the boundaries or table.")] = None
    per: Annotated[float | None, _page("N", "Give rates per this many people.")] = None


@dataclass(frozen=True)
class Privacy:
    """Which counts the model may see."""

    protect: Annotated[int, _privacy("N", "Hide counts from 1 to below this.")] = 10
    public_data: Annotated[
        bool, _privacy(None, "Hide nothing: the data are already public.", "--public-data")
    ] = False

    def __post_init__(self) -> None:
        if self.public_data and self.protect != Privacy.protect:
            raise InputError("Give either --protect or --public-data, which hides nothing.")

    @property
    def below(self) -> int | None:
        """The least count that may be seen, or None for all."""
        return None if self.public_data else self.protect
