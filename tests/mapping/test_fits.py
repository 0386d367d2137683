from dataclasses import replace

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

import spatialepi as se
from spatialepi.mapping.content import NO_DATA, SUPPRESSED
from spatialepi.results.hotspots import hotspots
from tests.mapping.pages import data_of, grid, html_of, numbers, texts, unpack, view_of

AREAS = grid()
CASES = np.array([3, 0, 25, 9, 10, 41, 17, 1, 120, 30, 12, 22])
PEOPLE = np.array([2000, 900, 9000, 5000, 4000, 12000, 7000, 800, 15000, 11000, 20000, 8000])


def fitted(formula, data, **options):
    shuffled = data.sample(frac=1, random_state=0)
    return se.fit(formula, shuffled, **{"areas": AREAS, "seed": 1, "progress": False, **options})


def by_area(table, column="mean"):
    return table.set_index("id")[column].reindex(AREAS.index).to_numpy()


def marked(view, kind):
    return np.flatnonzero(unpack(view["classes"]) == kind).tolist()


@pytest.fixture(scope="module")
def table():
    return pd.DataFrame({"id": AREAS.index, "cases": CASES, "people": PEOPLE})


@pytest.fixture(scope="module")
def fit(table):
    return fitted("cases ~ bym2(id)", table, population="people")


@pytest.fixture(scope="module")
def strata():
    young = pd.DataFrame({"id": AREAS.index, "age": "0-64", "cases": CASES, "people": 9 * PEOPLE})
    old = young.assign(age="65+", cases=20 + PEOPLE // 100, people=PEOPLE[::-1])
    return fitted("cases ~ age + bym2(id)", pd.concat([young, old]), population="people")


@pytest.fixture(scope="module")
def intervention():
    """From 2006 the rate halves everywhere but in the controls, a0 to a3. 2002 is absent."""
    rows = pd.MultiIndex.from_product([AREAS.index, [2000, 2001, *range(2003, 2011)]])
    data = rows.to_frame(False, ["id", "year"]).assign(people=50_000)
    data["control"] = data["id"].isin(AREAS.index[:4])
    risk = np.where((data["year"] >= 2006) & ~data["control"], 0.5, 1)
    data["cases"] = np.random.default_rng(0).poisson(400 * risk)
    formula = "cases ~ its(year, at=2006, impact='level', control=control) + iid(id)"
    return fitted(formula, data, id="id", population="people")


def test_smoothed_rates_are_those_of_the_fit(fit):
    view, rates = view_of(se.choropleth(fit, prob=0.8), "rate"), fit.rates(1000, prob=0.8)
    assert view["units"] == "Cases per 1,000 people"
    shown = dict(zip(["mean", "lower", "upper"], [view["values"], *view["interval"]], strict=True))
    for column, packed in shown.items():
        assert numbers(packed) == pytest.approx(by_area(rates, column), abs=0.0051)
    assert (unpack(view["unreliable"]) == ~by_area(rates, "reliable")).all()


def test_raw_rates_share_the_scale_and_hide_small_counts(fit):
    chart = se.choropleth(fit)
    raw, rate, small = view_of(chart, "raw"), view_of(chart, "rate"), (CASES > 0) & (CASES < 10)
    assert (raw["labels"], raw["colours"]) == (rate["labels"], rate["colours"])
    assert marked(raw, SUPPRESSED) == [0, 3, 7]
    expected = np.where(small, np.nan, 1000 * CASES / PEOPLE)
    assert numbers(raw["values"]) == pytest.approx(expected, abs=0.0051, nan_ok=True)
    assert texts(raw["counts"]) == np.where(small, "", CASES.astype(str)).tolist()
    public = view_of(se.choropleth(fit, protect=None), "raw")
    assert numbers(public["counts"]).tolist() == CASES.tolist()


def test_only_the_draws_carry_a_small_count_into_the_page(fit, table):
    data = table.assign(cases=[7, *CASES[1:]]).loc[fit.spec.index]
    other = se.model("cases ~ bym2(id)", data, areas=AREAS, population="people").spec
    assert html_of(se.choropleth(replace(fit, spec=other))) == html_of(se.choropleth(fit))


def test_changing_a_3_to_a_7_changes_nothing_in_a_protected_fits_map(fit, table):
    other = fitted("cases ~ bym2(id)", table.assign(cases=[7, *CASES[1:]]), population="people")
    assert html_of(se.choropleth(other.protected())) == html_of(se.choropleth(fit.protected()))


def test_exceedance_hot_spots_and_uncertainty(fit):
    chart, rates = se.choropleth(fit, threshold=0.003), fit.rates()
    chance = by_area(rates.assign(p=fit.exceedance(0.003)), "p")
    view = view_of(chart, "exceedance")
    assert view["units"] == "Probability of being above 3 per 1,000"
    assert texts(view["values"])[8::2] == [">99", "<1"]
    assert float(texts(view["values"])[2]) == pytest.approx(100 * chance[2], abs=0.51)
    spots = view_of(chart, "hotspots")
    names = [spots["labels"][i].split()[0].lower() for i in unpack(spots["classes"])]
    assert [n.replace("no", "neither") for n in names] == list(
        by_area(hotspots(fit, 0.003), "spot")
    )
    assert names[8::2] == ["hot", "cold"]
    spread = 100 * by_area(rates, "sd") / by_area(rates)
    assert numbers(view_of(chart, "uncertainty")["values"]) == pytest.approx(spread, abs=0.051)


def test_the_spatial_effect_is_the_rate_over_the_intercept(fit):
    ratios = fit.predictor.rates() / np.exp(fit.parameters["Intercept"])
    expected = by_area(fit.spec.data.assign(mean=ratios.mean(axis=1)))
    shown = numbers(view_of(se.choropleth(fit), "spatial")["values"])
    assert shown == pytest.approx(expected, abs=0.0051)


def test_relative_risks_diverge_around_one_and_gaps_are_told_apart(table):
    data = table.assign(expected=PEOPLE / 330, cases=["1-9", "", *map(str, CASES[2:] + 10)])
    chart = se.choropleth(fitted("cases ~ bym2(id)", data[:-1], expected="expected"), protect=None)
    rate, raw = view_of(chart, "rate"), view_of(chart, "raw")
    assert rate["label"] == "Smoothed relative risk"
    assert len(rate["labels"]) == 7
    assert marked(rate, NO_DATA) == [11]
    assert (marked(raw, SUPPRESSED), marked(raw, NO_DATA)) == ([0], [1, 11])


def test_a_small_stratum_hides_its_pooled_cell(strata):
    chart = se.choropleth(strata, per=100_000)
    rate, raw = view_of(chart, "rate"), view_of(chart, "raw")
    assert rate["units"] == "Cases per 100,000 people, strata pooled"
    assert numbers(rate["values"]) == pytest.approx(by_area(strata.rates(1e5, by="id")), abs=0.51)
    assert marked(raw, SUPPRESSED) == [0, 3, 7]
    assert numbers(raw["values"])[2] == pytest.approx(
        1e5 * (25 + 110) / (81_000 + 11_000), abs=0.51
    )


def test_age_adjustment_applies_to_smoothed_and_raw_rates(strata):
    standard = {"0-64": 3, "65+": 1}
    chart = se.choropleth(strata, age="age", standard=standard, per=100_000)
    rate, raw = view_of(chart, "rate"), view_of(chart, "raw")
    assert rate["units"] == "Cases per 100,000 people, age-adjusted"
    draws = pd.Series(strata.rates(1e5)["mean"].to_numpy())
    weighted = (draws * strata.spec.data["age"].map(standard) / 4).groupby(strata.spec.data["id"])
    assert numbers(rate["values"]) == pytest.approx(weighted.sum()[AREAS.index], abs=0.51)
    by_hand = 1e5 * (0.75 * 25 / 81_000 + 0.25 * 110 / 11_000)
    assert numbers(raw["values"])[2] == pytest.approx(by_hand, abs=0.51)


def test_few_non_cases_are_hidden_too(table):
    data = table.assign(cases=50, people=[53, *PEOPLE[1:] // 8])
    chart = se.choropleth(
        fitted("cases ~ iid(id)", data, id="id", family="binomial", trials="people")
    )
    raw = view_of(chart, "raw")
    assert marked(raw, SUPPRESSED) == [0]
    assert (texts(raw["values"])[4], raw["suffix"]) == ("10.00", "%")


def test_people_as_rows_are_hidden_by_their_areas_total():
    outcomes = [float(person < count) for count in CASES for person in range(200)]
    data = pd.DataFrame({"id": AREAS.index.repeat(200), "ill": outcomes})
    data.loc[500:599, "ill"] = np.nan
    fit = fitted("ill ~ iid(id)", data, id="id", family="bernoulli", engine="laplace")
    chart = se.choropleth(fit)
    assert marked(view_of(chart, "raw"), SUPPRESSED) == [0, 3, 7]
    assert numbers(view_of(chart, "raw")["values"])[2] == 25
    assert "Laplace approximation" in html_of(chart)


def test_measurements_are_not_counts():
    data = pd.DataFrame({"id": AREAS.index.repeat(2), "bmi": np.arange(24.0) - 4})
    fit = fitted("bmi ~ iid(id)", data, id="id", family="gaussian", engine="laplace")
    raw = view_of(se.choropleth(fit), "raw")
    assert numbers(raw["values"]) == pytest.approx(np.arange(-3.5, 20, 2))
    assert raw["counts"] is None


def test_the_intervention_is_mapped_where_it_reached(intervention):
    chart = se.choropleth(intervention)
    view = view_of(chart, "impact")
    assert data_of(chart)["periods"] == [str(year) for year in range(2000, 2011)]
    assert marked(view_of(chart, "rate"), NO_DATA) == list(range(24, 36))
    assert marked(view, NO_DATA) == [0, 1, 2, 3]
    assert numbers(view["values"])[4:] == pytest.approx([0.5] * 8, abs=0.04)


def test_views_and_periods_switch_in_the_browser(show, intervention):
    screen = show(se.choropleth(intervention, view="raw"), AREAS)
    data = intervention.spec.data.assign(mean=intervention.rates(1000)["mean"].to_numpy())
    for key, year in [("End", 2010), ("Home", 2000)]:
        screen.page.get_by_label("Period").press(key)
        row = data.query("id == 'a5' and year == @year").iloc[0]
        lines = screen.hover("a5")
        assert lines[1:4] == [f"a5 · {year}", "Raw rate", f"{row['cases'] / 50:.2f}"]
        assert lines[5:8] == [f"Cases: {row['cases']}", "Smoothed rate", f"{row['mean']:.2f}"]
        assert lines[9].startswith("95% interval: ")
    for view in data_of(se.choropleth(intervention))["views"]:
        screen.page.get_by_role("button", name=view["label"]).click()
        assert screen.page.inner_text(".se-units") == view["units"]
        assert screen.colour("a5") == view["colours"][unpack(view["classes"])[5]]
    assert screen.page.inner_text(".se-period") == "All periods"


def test_an_unconverged_fit_says_so_on_every_map(show, table):
    with pytest.warns(se.ConvergenceWarning):
        fit = fitted("cases ~ bym2(id)", table, population="people", max_draws=20)
    with pytest.warns(se.ConvergenceWarning) as caught:
        chart = se.choropleth(fit)
    assert len(caught) == 1
    assert "did not converge" in show(chart, AREAS).page.get_by_role("alert").inner_text()
    with pytest.warns(se.ConvergenceWarning):
        figure = se.mapping.static_map(fit)
    assert any("did not converge" in text.get_text() for text in figure.texts)
    plt.close(figure)
    with pytest.warns(se.ConvergenceWarning):
        rates = fit.rates()
    assert "did not converge" in html_of(se.choropleth(rates, areas=AREAS))


def test_a_table_of_hot_spots_is_coloured_as_the_view_is(fit):
    own = view_of(se.choropleth(hotspots(fit), "spot", areas=AREAS))
    usual = view_of(se.choropleth(fit), "hotspots")
    painted = [np.array(v["colours"])[unpack(v["classes"])].tolist() for v in (own, usual)]
    assert painted[0] == painted[1]


def test_a_fit_on_a_graph_takes_its_boundaries_later(table):
    graph = se.adjacency(AREAS)
    fit = fitted("cases ~ icar(id)", table, areas=None, graph=graph, population="people")
    with pytest.raises(se.InputError, match="needs boundaries"):
        se.choropleth(fit)
    chart = se.choropleth(fit, areas=AREAS[::-1], views=["rate"])
    assert [view["key"] for view in data_of(chart)["views"]] == ["rate"]
    shown = numbers(view_of(chart, "rate")["values"])
    assert shown[::-1] == pytest.approx(by_area(fit.rates(1000)), abs=0.0051)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "impact"}, "no view 'impact'.*'spatial'"),
        ({"value": "raw"}, "pass view='raw'"),
        ({"cases": "cases"}, "only to the map of a table"),
        ({"threshold": "high"}, "must be a number"),
        ({"prob": 95}, "between 0 and 1"),
    ],
)
def test_bad_options_for_a_fit(fit, options, message):
    with pytest.raises(se.InputError, match=message):
        se.choropleth(fit, **options)


def test_a_loaded_fit_gives_the_same_map(fit, tmp_path):
    fit.save(tmp_path / "fit.nc")
    assert html_of(se.choropleth(se.load(tmp_path / "fit.nc"))) == html_of(se.choropleth(fit))


@pytest.mark.parametrize(
    ("per", "units"), [(None, "Deaths per 1,000 births"), (1, "Deaths per birth")]
)
def test_units_follow_the_names_of_the_columns(table, per, units):
    data = table.rename(columns={"cases": "infant_deaths", "people": "live_births"})
    fit = fitted("infant_deaths ~ iid(id)", data, id="id", population="live_births")
    assert view_of(se.choropleth(fit, per=per), "rate")["units"] == units


def test_the_raw_view_says_that_hiding_small_counts_leaves_the_high_areas():
    data = pd.DataFrame({"id": AREAS.index, "cases": CASES, "people": PEOPLE})
    fit = fitted("cases ~ 1", data, id="id", population="people")
    assert "can look higher" in html_of(se.choropleth(fit))
    assert "can look higher" not in html_of(se.choropleth(fit, protect=None))
