"""The sentences of a report, against the fit's own tables and the truth of simulated data."""

import re

import numpy as np
import pandas as pd
import pytest

import spatialepi as se
from spatialepi.reporting.trends import time_chart
from tests.reporting.studies import (
    AREAS,
    by_area,
    fitted,
    made,
    monthly,
    numbers_after,
    panel,
    said,
    table_of,
    visible,
)

STEP = "cases ~ its(month, at='2021-01', impact='level')"


@pytest.fixture(scope="module")
def rates():
    return fitted("cases ~ bym2(id)", by_area(), areas=AREAS, population="population")


def test_rates_name_the_areas_that_truly_stand_out(rates):
    text, data = said(made(rates)), by_area()
    crude = 1000 * data["cases"].sum() / data["population"].sum()
    assert numbers_after("The overall rate was", text) == [pytest.approx(crude, abs=0.03)]
    assert re.search(r"from [\d.]+ in A12 to [\d.]+ per 1,000 people in A07", text)
    high = rates.rates(per=1000).loc[7]
    assert f"and {high['lower']:.2f} to {high['upper']:.2f}." in text
    spots = rates.hotspots()["spot"].value_counts()
    assert numbers_after("Of", text, 3) == [20, spots["hot"], spots["cold"]]


def test_methods_come_from_the_model(rates):
    text = visible(made(rates, source="The registry").html)
    for fact in ("Poisson", "BYM2", "20 areas by 55 links", "seed 1.", "HalfNormal(sigma=1)"):
        assert fact in text
    assert f"numpy {np.__version__}" in text
    assert "Source: The registry" in text
    assert "did not converge" not in text


def test_relative_risks_have_no_unit():
    data = by_area().assign(expected=50.0)
    text = said(made(fitted("cases ~ bym2(id)", data, areas=AREAS, expected="expected")))
    assert numbers_after("in A12 to", text) == [pytest.approx(data["cases"][7] / 50, rel=0.1)]
    assert "relative risk of 1 means" in text
    assert " per " not in text


def test_proportions_are_percentages_with_odds_ratios():
    rng, x = np.random.default_rng(1), np.tile([0, 1], 10)
    data = pd.DataFrame({"id": AREAS.index, "n": 5000, "urban": x})
    data["positive"] = rng.binomial(5000, np.where(x, 1 / 3, 0.2))
    fit = fitted("positive ~ urban", data, areas=AREAS, family="binomial", trials="n")
    text = said(made(fit))
    assert f"proportion was {100 * data['positive'].sum() / 100_000:.1f}%" in text
    assert numbers_after("the odds were", text) == [pytest.approx(100, abs=12)]


def test_means_give_differences_and_no_counts():
    x = np.linspace(0, 50, 20)
    data = pd.DataFrame({"id": AREAS.index, "age": x})
    data["blood_pressure"] = 140 - 0.4 * x + np.random.default_rng(1).normal(0, 0.5, 20)
    report = made(fitted("blood_pressure ~ age", data, areas=AREAS, family="gaussian"))
    assert "Higher age went with a lower mean blood pressure" in said(report)
    assert numbers_after("increase of 10, all else", said(report)) == [pytest.approx(4, abs=0.3)]
    assert "cases" not in table_of(report.html)


def test_a_covariates_units_do_not_change_its_sentence():
    x = np.linspace(0, 5, 20)
    data = by_area().assign(cases=(100 * 1.2**x).round())
    for scale, step in ((1, "1"), (10_000, "10,000")):
        fit = fitted("cases ~ income", data.assign(income=scale * x), population="population")
        text = said(made(fit, labels={"Income": "pay"}))
        assert f"Higher pay went with a higher rate. For each increase of {step}," in text
        assert numbers_after("equal, the rate was", text) == [20]


def test_terms_that_mean_nothing_alone_get_no_headline():
    rng = np.random.default_rng(0)
    data = by_area().assign(x=rng.normal(size=20), kind=np.tile(["rural", "urban"], 10))
    report = made(fitted("cases ~ x * kind", data, population="population"))
    assert len(report.findings) == 1
    assert "kind “urban” against “rural”" in visible(report.html)


def test_time_compares_the_last_period_with_data_to_the_first():
    data = pd.concat([panel(), by_area().assign(year=2022, cases=np.nan)]).sample(
        frac=1, random_state=0
    )
    fit = fitted("cases ~ bym2(id) + rw1(year)", data, areas=AREAS, population="population")
    text, totals = said(made(fit)), data.groupby("year")["cases"].sum()
    assert numbers_after("overall rate in 2021 was", text) == [
        pytest.approx(totals[2021] / 200, rel=0.02)
    ]
    assert "rose between 2019 and 2021" in text
    assert numbers_after("It ended", text) == [pytest.approx(totals[2021] / totals[2019], abs=0.1)]


def test_a_trend_compares_the_same_areas():
    data = panel(growth=1).query("id != 'a07' or year == 2021")
    fit = fitted("cases ~ iid(id) + C(year)", data, population="population", time="year")
    text = said(made(fit))
    assert "showed no clear change" in text
    assert "In the 19 groups with rows in both" in text


def test_a_model_with_no_time_term_claims_no_trend():
    fit = fitted("cases ~ bym2(id)", panel(), areas=AREAS, population="population", time="year")
    assert "between 2019" not in said(made(fit))


@pytest.mark.parametrize(
    ("ratio", "claim", "amount"),
    [(0.7, "lower than", "fewer"), (1.4, "higher than", "more"), (1, "not clearly", "fewer to")],
)
def test_an_intervention_in_a_single_series(ratio, claim, amount):
    fit = fitted(STEP, monthly(ratio), population="population")
    report, impact = made(fit, outcome="admissions"), se.impact(fit)["median"].abs()
    text = said(report)
    assert f"in January 2021, the number of admissions was {claim}" in text
    assert numbers_after("estimated to be", text) == [
        pytest.approx(100 * impact["relative_change"], abs=0.5)
    ]
    assert amount in str(report.findings[1])
    if ratio != 1:
        assert numbers_after("about", text) == [pytest.approx(impact["cases_averted"], rel=0.005)]
    assert "leaflet" not in report.html
    assert report.html.count('class="line ') == 2


def test_control_series_are_charted_apart():
    treated, control = monthly().assign(control=False), monthly(1, 400).assign(control=True)
    formula = "cases ~ its(month, at='2021-01', impact='level', control=control)"
    report = made(fitted(formula, pd.concat([treated, control]), population="population"))
    assert numbers_after("estimated to be", said(report)) == [pytest.approx(30, abs=7)]
    assert "Treated Comparison Expected without" in visible(report.html)


def test_strata_are_pooled_or_standardised():
    young, old = (
        by_area(1).assign(age="0-49"),
        by_area(2, 40_000).assign(age="50+", population=2000),
    )
    data = pd.concat([young, old])
    fit = fitted("cases ~ age + bym2(id)", data, areas=AREAS, population="population")
    pooled, adjusted = made(fit, per=1000), made(fit, age="age", per=1000)
    np.testing.assert_allclose(pooled.estimates_table()["mean"], fit.rates(1000, by="id")["mean"])
    expected = fit.adjusted_rates("age", per=1000)["mean"]
    np.testing.assert_allclose(adjusted.estimates_table()["mean"], expected)
    assert "age-adjusted rate" in said(adjusted)
    assert table_of(pooled.html)["cases"]["values"] == list(young["cases"] + old["cases"])


def test_groups_with_no_shapes_get_a_table_but_no_map():
    report = made(fitted("cases ~ iid(id)", by_area(), population="population"))
    assert "Of 20 groups" in said(report)
    assert table_of(report.html)["id"]["levels"] == list(AREAS.index)
    assert 'id="map"' not in report.html


def test_an_unconverged_fit_says_so_first(tmp_path):
    with pytest.warns(se.ConvergenceWarning):
        fit = fitted(
            "cases ~ bym2(id)", by_area(), areas=AREAS, population="population", max_draws=10
        )
    with pytest.warns(se.ConvergenceWarning):
        path = se.report(fit, tmp_path / "report.html")
    body = path.read_text("utf-8").split("<body>")[1]
    assert visible(body).startswith("Do not use these results. This fit did not converge")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"colour": 1}, "colour"),
        ({"name": "nom"}, "nom"),
        ({"protect": 0}, "protect"),
        ({"per": -1}, "per"),
    ],
)
def test_bad_options_are_named_and_nothing_is_written(rates, tmp_path, options, named):
    with pytest.raises(se.InputError, match=named):
        se.report(rates, tmp_path / "report.html", **options)
    assert not list(tmp_path.iterdir())


def test_england_is_small_enough_to_send(reference):
    areas = se.read_areas(reference / "england_covid_msoa" / "areas.gpkg", id="id")
    data = se.read_table(reference / "england_covid_msoa" / "data.csv", id="id")
    options = {"areas": areas, "population": "population", "engine": "laplace", "ess": 50}
    page = made(fitted("total.cases ~ bym2(id)", data, **options)).html
    assert len(page.encode()) < 5_000_000
    assert "Approximate model-based estimates" in page


def test_hidden_counts_of_one_series_are_charted_as_ranges():
    data = monthly(level=11)
    report = made(fitted(STEP, data, population="population"))
    small, per = data["cases"].between(1, 9), report.figures.scale.per
    steps, lower, upper = time_chart(report.figures).ranges
    assert sorted(steps) == list(np.flatnonzero(small))
    np.testing.assert_allclose([lower, upper / 9], per / 50_000)
    assert re.search(r'class="ranges many" d="([^"]*)"', report.html)[1].count("M") == small.sum()
    assert "no observed point" not in visible(report.html)


def test_totals_with_a_hidden_count_are_not_charted_and_the_page_says_so():
    data = pd.concat([monthly(level=11), monthly(level=100)], ignore_index=True)
    data["sex"] = np.repeat(["F", "M"], 48)
    report = made(fitted(f"{STEP} + sex", data, population="population"))
    assert not time_chart(report.figures).ranges.size
    assert "they may not be typical" in visible(report.html)


def test_the_overall_rate_says_how_many_areas_it_leaves_out(rates):
    fit = fitted("cases ~ bym2(id)", by_area()[3:], areas=AREAS, population="population")
    assert "It leaves out 3 areas with no row" in said(made(fit))
    assert "leaves out" not in said(made(rates))


def test_differences_that_protection_hides_are_not_put_down_to_chance():
    data = by_area().assign(cases=np.tile([1, 9], 10))
    text = said(made(fitted("cases ~ iid(id)", data, id="id", population="population")))
    assert "can hide real differences" in text
    assert "chance" not in text


def test_a_panels_totals_are_charted_as_ranges_unless_they_are_too_wide():
    def chart(data):
        fit = fitted("cases ~ iid(id)", data, time="year", population="population")
        figures = made(fit).figures
        return time_chart(figures).ranges, figures.scale.per

    data = panel()
    data.loc[data["id"].isin(["a00", "a01"]), "cases"] = 4
    data.loc[(data["id"] == "a02") & (data["year"] == 2021), "cases"] = np.nan
    (steps, lower, upper), per = chart(data)
    small, totals = data["cases"].between(1, 9), data.groupby("year")["population"].sum()
    assert list(steps) == [0, 1]  # the last year is incomplete
    for end, count in ((lower, 1), (upper, 9)):
        cases = data["cases"].mask(small, count).groupby(data["year"]).sum()
        np.testing.assert_allclose(end, (per * cases / totals)[:2])
    assert not chart(data.assign(cases=4))[0].size
