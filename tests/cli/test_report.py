from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import spatialepi as se
from spatialepi.analysis import driver
from spatialepi.cli.advice import advice_lines
from spatialepi.cli.options import Design
from spatialepi.results.checks.findings import Checks, Finding
from tests.reporting.studies import AREAS, by_area, fitted, monthly, panel, visible
from tests.small_counts import by_hand, strata

FILES = "areas.gpkg cases.csv --id id"
REPORT = f"report {FILES} --cases cases --population population --seed 1 --cores 1"


def page(name="report.html"):
    return Path(name).read_text("utf-8")


def test_the_demo(run):
    ended = run("demo")
    assert ended.status == 0
    assert "2.0" in ended.out.split("The overall rate was ")[1][:3]  # 667 deaths in 329,962 births
    assert "per 1,000 births" in visible(page())


def test_estimates_are_those_of_the_protected_fit_made_once(run, monkeypatch):
    data = by_area().sample(frac=1, random_state=0, ignore_index=True)
    data.loc[4, "cases"] = 3
    data.to_csv("cases.csv", index=False)
    expected = fitted("cases ~ bym2(id)", data, areas=AREAS, population="population").protected()
    fits, real = [], driver.run
    monkeypatch.setattr(driver, "run", lambda *given: fits.append(given) or real(*given))
    ended = run(f"{REPORT} --estimates rates.csv --estimates rates.gpkg")
    assert (ended.status, len(fits)) == (0, 1)
    assert "1 cell with a count from 1 to 9" in ended.out
    table, shapes = pd.read_csv("rates.csv"), gpd.read_file("rates.gpkg")
    pd.testing.assert_frame_equal(table[list(expected.rates())], expected.rates())
    assert "cases" not in table
    assert shapes.geometry.geom_equals(AREAS.geometry[shapes["id"]], align=False).all()
    np.testing.assert_allclose(shapes["mean"], table["mean"])


@pytest.mark.parametrize(
    "options",
    [
        "--time year",
        "--strata year",
        "--age age",
        "--covariate year",
        "--strata year --covariate x",
    ],
)
def test_changing_a_3_to_a_7_changes_no_output(run, options):
    results = []
    for count in (3, 7):
        data = panel().assign(age=np.repeat(["0-14", "15-64", "65+"], 20), x=np.arange(60) % 7)
        data.loc[12, "cases"] = count
        data.to_csv("cases.csv", index=False)
        ended = run(f"{REPORT} {options} --estimates rates.csv")
        results.append((ended, page(), page("rates.csv")))
    assert ended.status == 0
    assert results[0] == results[1]


@pytest.mark.parametrize(
    "options",
    [
        "--cases cases --expected expected --time year",
        "--formula 'cases ~ iid(id) + rw1(year)' --expected expected",
        "--formula 'cases ~ iid(id) + rw1(year) + offset(log(expected))'",
    ],
)
def test_expected_counts_in_a_file_do_not_carry_their_totals(run, options):
    results = []
    for count in (3, 7):
        by_hand(strata(count), ["year"]).to_csv("cases.csv", index=False)
        results.append((run(f"report {FILES} {options} --seed 1 --cores 1"), page()))
    assert results[0] == results[1]
    assert "Expected counts were estimated" in results[0][0].out


def test_people_are_added_up_or_refused(run):
    line = f"report {FILES} --cases ill --family bernoulli --seed 1 --cores 1 --save model.fit"
    results = []
    for count in (3, 7):
        ill = np.arange(40) < np.array([count, *range(10, 29)])[:, None]
        people = {"id": AREAS.index.repeat(40), "ill": ill.ravel().astype(int), "age": range(800)}
        pd.DataFrame(people).to_csv("cases.csv", index=False)
        results.append((run(line), page()))
    assert results[0] == results[1]
    assert se.load("model.fit").spec.data["ill"][0] == "1-9"
    refused = run(f"{line} --covariate age")
    assert refused.status == 2
    assert "binomial family with --trials" in refused.err


def test_public_data_are_shown_as_they_are(run):
    by_area().assign(cases=np.arange(20)).to_csv("cases.csv", index=False)
    assert "declared public" in run(f"{REPORT} --public-data").out
    assert "14 cells with a count from 1 to 14" in run(f"{REPORT} --protect 15").out


def test_a_saved_fit_gives_the_same_report(run):
    assert run(f"{REPORT} --save model.fit --title Mine").status == 0
    assert run("report --fit model.fit -o again.html --title Mine").status == 0
    assert page("again.html") == page()
    assert "Leave out --seed" in run("report --fit model.fit --seed 2").err


def test_a_single_series_with_an_intervention(run):
    monthly().to_csv("series.csv", index=False)
    options = "--intervention 2021-01 --impact level --seed 1 --cores 1 --save model.fit"
    ended = run(f"report series.csv --cases cases --time month {options}")
    assert ended.status == 0
    assert "was lower than expected without it" in ended.out
    lower, upper = se.impact(se.load("model.fit")).loc["level_ratio", ["lower", "upper"]]
    assert lower < 0.7 < upper


def test_odd_column_names_markers_and_priors(run):
    data = by_area().assign(**{"50% (x) + y": np.arange(20), "place": AREAS["name"].array + "!"})
    data = data.rename(columns={"id": "Area code"}).astype({"cases": str})
    data.loc[12, "cases"] = "*"
    data.to_csv("cases.csv", index=False)
    line = (
        "report areas.gpkg cases.csv --id 'area code' --area-id id --cases CASES --seed 1 "
        "--population population --covariate '50% (x) + y' --name place --spatial icar "
        "--prior 'icar_sigma=HalfNormal(sigma=3)'"
    )
    assert "--suppressed" in run(line).err
    assert run(f"{line} --suppressed 1-9").status == 0
    for text in ("HalfNormal(sigma=3)", "A07!", "50% (x) + y"):
        assert text in visible(page())


def test_an_unconverged_fit_is_written_and_marked(run):
    ended = run(f"{REPORT} --max-draws 10 --estimates rates.csv")
    assert ended.status == 3
    assert "did not converge" in ended.err
    assert ended.out.startswith("Do not use")
    assert "Do not use these results" in page()
    assert pd.read_csv("rates.csv")["warning"].str.contains("did not converge").all()


@pytest.mark.parametrize(
    ("line", "named"),
    [
        (f"report {FILES} --cases deaths --population population", "'deaths'"),
        (f"report {FILES} --cases cases", "--population"),
        (f"report {FILES} --population population", "--cases"),
        ("report areas.gpkg cases.csv --cases cases", "--id"),
        ("report areas.gpkg absent.csv --id id --cases cases", "absent.csv"),
        ("report --cases cases", "0 files"),
        (f"{REPORT} --expected population", "--population and --expected"),
        (f"{REPORT} --family normal", "normal"),
        (f"{REPORT} --season fourier", "--time"),
        (f"{REPORT} --lag 2", "--intervention"),
        (f"{REPORT} --formula 'cases ~ 1' --covariate x", "--covariate"),
        (f"{REPORT} --formula 'population ~ 1'", "--formula models"),
        (f"{REPORT} --suppressed few", "'few'"),
        (f"{REPORT} --prior wide", "'wide'"),
        (f"{REPORT} --name nom", "'nom'"),
        (f"{REPORT} --ess 0", "--ess must"),
        (f"{REPORT} --protect 1", "protect"),
        (f"{REPORT} --protect 5 --public-data", "either"),
        (f"{REPORT} -o cases.csv", "one of the inputs"),
        (f"{REPORT} --estimates ./areas.gpkg", "one of the inputs"),
        (f"{REPORT} --save report.html", "Two outputs"),
        (f"{REPORT} --estimates rates.xlsx", ".csv or .gpkg"),
        (f"{REPORT} -o absent/report.html", "does not exist"),
    ],
)
def test_bad_input_gets_a_message_and_status_2(run, folder, line, named):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    ended = run(line)
    assert (ended.status, ended.out) == (2, "")
    assert named in ended.err
    assert len(ended.err.splitlines()) == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_the_methods_name_the_strata(run):
    panel().to_csv("cases.csv", index=False)
    assert run(f"{REPORT} --strata year").status == 0
    assert "expected counts in “expected given year”" in visible(page())


def test_strata_with_ranges_must_be_named(run):
    panel().assign(cases=np.arange(60)).to_csv("cases.csv", index=False)
    assert "--strata" in run(REPORT).err


def test_an_input_is_known_under_another_name(run, folder):
    (folder / "other.csv").hardlink_to(folder / "cases.csv")
    assert "one of the inputs" in run(f"{REPORT} --estimates other.csv").err


def test_advice_comes_with_the_options_that_follow_it(run):
    data = panel(range(2010, 2022), growth=1)
    drift = np.random.default_rng(0).normal(0, 0.2, (12, len(AREAS))).cumsum(axis=0)
    data.assign(cases=(data["cases"] * np.exp(drift.ravel())).round()).to_csv(
        "cases.csv", index=False
    )
    out = run(f"{REPORT} --time year --trend linear --public-data").out
    assert "--interaction 2, --interaction 4" in out
    assert "run with it in place of --trend:" in out
    assert '--formula "cases ~ bym2(id) + trend(year) + interaction(id, year, type=1)"' in out


def test_the_formula_offered_for_an_intervention_is_the_same_model(run):
    monthly().to_csv("months.csv", index=False)
    line = "report months.csv --cases cases --time month --seed 1 --cores 1"
    run(f"{line} --intervention 2021-01 --season none --save one.fit")
    one = se.load("one.fit").spec
    checks = Checks((Finding("", "", False, "", "Add season(month)."),))
    *_, lead, offered = advice_lines(checks, one, Design(intervention=["2021-01"]))
    assert "in place of --intervention" in lead
    assert run(f"{line} {offered} --save two.fit").status == 0
    two = se.load("two.fit").spec
    assert (two.statement.formula, two.priors) == (one.statement.formula, one.priors)
