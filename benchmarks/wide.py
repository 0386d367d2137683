"""Time every family, term, table, plot, map, reader and command, on small and large inputs.

    ./dev bench wide [WORD ...]

Words pick the rows whose names hold them. The inputs are simulated: 100 or 5,000 areas, or over
time 30 or 300 areas by 24 months. A star marks a fit that did not converge.
"""

import inspect
import io
import sys
import tempfile
import warnings
from contextlib import redirect_stdout
from functools import cached_property, partial
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd

import spatialepi as se
from benchmarks import inputs
from benchmarks.timing import analyse, header, row, seconds
from benchmarks.waits import process

BYM2 = "cases ~ x0 + x1 + bym2(id)"


class Study:
    """Inputs of one size, each made when it is first needed and outside the clock."""

    def __init__(self, areas, panel_areas, days, folder):
        self.areas, self.panel_areas = inputs.voronoi(areas), inputs.voronoi(panel_areas)
        self.graph, self.folder = se.adjacency(self.areas), Path(tempfile.mkdtemp(dir=folder))
        self.data = inputs.counts(self.areas, covariates=30)
        self.data["treated"], self.data["region"] = self.data["x1"] > 0, self.data.index % 20
        self.panel = inputs.counts(self.panel_areas, periods=24)
        self.series = inputs.counts(inputs.voronoi(3), 200, days)[:days]
        for suffix in ("gpkg", "shp", "geojson"):
            self.areas.to_file(self.folder / f"areas.{suffix}")
        self.data.to_csv(self.folder / "data.csv", index=False)
        self.data.to_excel(self.folder / "data.xlsx", index=False)
        self.data.to_parquet(self.folder / "data.parquet")
        self.panel_areas.to_file(self.folder / "panel.gpkg")
        self.panel.to_csv(self.folder / "panel.csv", index=False)

    def fitting(self, formula=BYM2, **changes):
        model = {"data": self.data, "areas": self.areas, "graph": self.graph}
        return partial(analyse, formula, **model | {"population": "people", "seed": 1} | changes)

    def over_time(self, terms):
        panel = {"data": self.panel, "areas": self.panel_areas, "graph": None}
        return self.fitting(f"cases ~ {terms}", **panel)

    def stratified(self, terms, covariates=0):
        data = inputs.counts(self.areas, periods=20, covariates=covariates)
        data["stratum"] = "band " + data.pop("t").astype(str)
        slopes = "".join(f" + x{k}" for k in range(covariates))
        return self.fitting(f"cases ~ {terms}{slopes}", data=data)

    def one_series(self, terms, **changes):
        return self.fitting(f"cases ~ {terms}", data=self.series, areas=None, graph=None, **changes)

    def command(self, words):
        return partial(process, "-m", "spatialepi", *words.split(), folder=self.folder)

    @cached_property
    def fit(self):
        return self.fitting()()

    @cached_property
    def its(self):
        return self.over_time("bym2(id) + its(t, at=12) + season(t, period=12)")()

    @cached_property
    def strata(self):
        bands = ["0-24", "25-44", "45-64", "65+"]
        return pd.concat([self.data.assign(age=band) for band in bands], ignore_index=True)

    @cached_property
    def by_age(self):
        return self.fitting("cases ~ age + bym2(id)", data=self.strata)()


def fits(s):
    cases = s.data["cases"]
    for family, options in inputs.in_each_family(s.data, "cases", "people").items():
        yield f"family {family}", partial(s.fitting, family=family, **options)
    hidden = s.data.assign(cases=cases.astype(str).mask(cases.between(1, 9), "1-9"))
    yield "counts as ranges", partial(s.fitting, data=hidden)
    for name, mean in {"rare": 0.2, "common": 2000}.items():
        yield f"counts {name}", partial(s.fitting, data=inputs.counts(s.areas, mean))
    yield "30 covariates", partial(s.fitting, BYM2 + "".join(f" + x{k}" for k in range(2, 30)))
    yield "20 strata in each area", partial(s.stratified, "stratum + bym2(id)")
    yield "20 rows in each area, 10 covariates", partial(s.stratified, "bym2(id)", covariates=10)
    links = s.graph.to_edges().sample(frac=0.3, random_state=1)
    yield "many islands", partial(s.fitting, graph=se.Adjacency.from_edges(links, s.graph.ids))
    for engine in ("laplace", "nuts"):
        yield f"engine {engine}", partial(s.fitting, engine=engine)
    for term in ("icar(id)", "bym(id)", "leroux(id)", "car(id)", "matern(id)", "iid(id)",
                 "iid(region) + iid(region, by=x0)", "bym2(id) + bym2(id, by=x0)"):  # fmt: skip
        yield f"term {term}", partial(s.fitting, f"cases ~ x0 + {term}")
    interactions = (f"bym2(id) + rw1(t) + interaction(id, t, type={k})" for k in range(1, 5))
    others = "leroux_ar1(id, t)", "bym2(id) + its(t, at=12, vary=id)", "bym2(id) + C(t)"
    for terms in (*interactions, *others):
        yield f"term {terms}", partial(s.over_time, terms)
    seasons = (f"season(t, period=12, kind={kind})" for kind in ("fourier", "factor", "spline"))
    for term in ("rw1(t)", "rw2(t)", "ar1(t)", *seasons):
        yield f"series of 60 or 3,000: {term}", partial(s.one_series, term)
    its = {"outcome": "cases", "time": "t", "at": len(s.series) // 2, "period": 12, "seed": 1}
    yield "series of 60 or 3,000: se.its", lambda: partial(se.its, s.series, **its)


def tables(s):
    for name in ("hotspots", "ranks", "excess", "ratios", "mode", "prior_posterior", "predict",
                 "residuals", "posterior_predictive", "protected", "confounding"):  # fmt: skip
        yield f"fit.{name}", lambda name=name: getattr(s.fit, name)
    yield "fit.rates by group", lambda: partial(s.fit.rates, by="region")
    yield "fit.exceedance", lambda: partial(s.fit.exceedance, "overall")
    yield "fit.contrast", lambda: partial(s.fit.contrast, "region", 1, 0)
    yield "fit.adjusted_rates", lambda: partial(s.by_age.adjusted_rates, age="age")
    yield "fit.save", lambda: partial(s.fit.save, s.folder / "fit")
    yield "se.load", lambda: s.fit.save(s.folder / "fit") or partial(se.load, s.folder / "fit")
    for function in (se.criteria, se.check, se.loo):
        yield f"se.{function.__name__}", lambda f=function: partial(f, s.fit)
    yield "se.hypothesis", lambda: partial(se.hypothesis, s.fit, "x0 > x1")
    yield (
        "se.effect",
        lambda: partial(se.effect, s.fitting("cases ~ treated + bym2(id)")(), "treated"),
    )
    for function in (se.impact, se.counterfactual, partial(se.forecast, periods=3)):
        yield (
            f"se.{getattr(function, 'func', function).__name__}",
            lambda f=function: partial(f, s.its),
        )
    names = {"id": "id", "cases": "cases", "population": "people", "strata": ["age"]}
    yield "se.expected_counts", lambda: partial(se.expected_counts, s.strata, **names)


def drawn(plot, *args):
    plot(*args).savefig(io.BytesIO(), format="png")
    plt.close("all")


def pictures(s):
    over_time = ("time_series", "cumulative_effect", "season", "autocorrelation")
    for name in se.plot.__all__:
        plot = getattr(se.plot, name)
        if inspect.isfunction(plot) and "fit" in inspect.signature(plot).parameters:
            yield (
                f"plot.{name}",
                lambda p=plot: partial(drawn, p, s.its if p.__name__ in over_time else s.fit),
            )
    yield "plot.prior_predictive", lambda: partial(drawn, se.plot.prior_predictive, s.fit.model)
    page = s.folder / "page.html"
    for name in ("fit", "its"):
        kind = "" if name == "fit" else " over time"
        yield (
            f"map{kind}",
            lambda n=name: partial(lambda f: se.choropleth(f).save(page), getattr(s, n)),
        )
        yield f"report{kind}", lambda n=name: partial(se.report, getattr(s, n), page, protect=None)
    yield "map, static", lambda: partial(drawn, se.mapping.static_map, s.fit)
    yield "map of neighbours", lambda: lambda: se.mapping.neighbour_map(s.areas).save(page)


def files(s):
    for suffix in ("gpkg", "shp", "geojson"):
        yield (
            f"read {suffix}",
            lambda x=suffix: partial(se.read_areas, s.folder / f"areas.{x}", "id"),
        )
    for suffix in ("csv", "xlsx", "parquet"):
        yield (
            f"read {suffix}",
            lambda x=suffix: partial(se.read_table, s.folder / f"data.{x}", "id"),
        )
    columns = "--id id --cases cases --population people"
    panel = f"report panel.gpkg panel.csv {columns} --seed 1 --time t"
    yield "command check", partial(s.command, f"check areas.gpkg data.csv {columns}")
    yield "command report", partial(s.command, f"report areas.gpkg data.csv {columns} --seed 1")
    yield "command report --time", partial(s.command, panel)
    yield (
        "command report --intervention",
        partial(s.command, f"{panel} --intervention 12 --period 12"),
    )


def cell(prepare):
    with redirect_stdout(None):  # a report prints its notice
        took, result = seconds(prepare())
    return f"{took:.3f}" + "*" * (not getattr(result, "converged", True))


def main(words):
    warnings.simplefilter("ignore")
    plt.switch_backend("Agg")
    header("Task", "Small, s", "Large, s")
    with tempfile.TemporaryDirectory() as folder:
        sizes = (60, 20, 48), (100, 30, 60), (5_000, 300, 3_000)
        studies = [Study(*size, folder) for size in sizes]
        for group in (fits, tables, pictures, files):
            for (name, warm_up), (_, small), (_, large) in zip(*map(group, studies), strict=True):
                if not words or any(word in name for word in words):
                    if not name.startswith("command"):
                        cell(warm_up)
                    row(name, cell(small), cell(large))


if __name__ == "__main__":
    main(sys.argv[1:])
