import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import spatialepi as se
from spatialepi.geometry import contiguity
from tests.atlas.tables import AREAS, FORMULA, contents, make, outcomes

SUMMARY = ["mean", "sd", "median", "lower", "upper"]


def test_estimates_are_those_of_each_outcomes_own_protected_fit(original):
    rows = outcomes(["stroke"], ["F"])
    seed = original.outcomes.set_index(["cause", "sex"]).loc[("stroke", "F"), "seed"]
    alone = se.fit(FORMULA, rows, areas=AREAS, expected="expected", ess=100, seed=int(seed))
    found = original.estimates.query("cause == 'stroke' and sex == 'F'")
    assert list(found["id"]) == list(rows["id"])
    np.testing.assert_array_equal(found[SUMMARY], alone.protected().rates()[SUMMARY])
    np.testing.assert_array_equal(found[SUMMARY], original.fit("stroke", "F").rates()[SUMMARY])
    assert not np.allclose(found["mean"], alone.rates()["mean"])
    assert original.outcomes["seed"].is_unique


def test_the_folder_to_send_holds_only_pages_and_estimates(original):
    folder = original.index.parent
    reports = {f"reports/{path.name}" for path in (folder / "reports").glob("*.html")}
    assert len(reports) == 4
    assert set(contents(folder)) == {"index.html", "estimates.csv", ".spatialepi-atlas", *reports}
    written = pd.read_csv(folder / "estimates.csv")
    assert "cases" not in written
    assert_frame_equal(written, original.estimates.astype({"spot": "str"}))
    assert "Do not send" in (folder.parent / "atlas-fits" / "DO-NOT-SEND.txt").read_text()


def test_nothing_to_send_depends_on_small_counts_or_the_number_of_workers(original, tmp_path, jobs):
    data = outcomes()
    small = data["cases"].between(1, 9)
    assert small.sum() > 10
    data.loc[small, "cases"] = 10 - data["cases"]
    assert contents(make(data, tmp_path).index.parent) == contents(original.index.parent)


def test_an_outcome_does_not_depend_on_the_others(original, tmp_path, jobs):
    data = pd.concat([outcomes(["asthma"], ["M"]), outcomes(["stroke"], ["M"])])
    found, wanted = (
        atlas.estimates.query("cause == 'stroke' and sex == 'M'").reset_index(drop=True)
        for atlas in (make(data, tmp_path), original)
    )
    assert_frame_equal(found, wanted, check_exact=True)


def test_public_data_are_fitted_as_they_are(tmp_path, jobs, capsys):
    atlas = make(outcomes(["lung"], ["F"]), tmp_path, protect=None)
    assert not atlas.fit("lung", "F").spec.outcome.censored.any()
    assert "declared public" in capsys.readouterr().out
    assert "declared public" in atlas.index.read_text("utf-8")


def test_the_graph_is_built_once(tmp_path, jobs, monkeypatch):
    built, build = [], contiguity.adjacency
    monkeypatch.setattr(contiguity, "adjacency", lambda areas: built.append(1) or build(areas))
    make(outcomes(["lung"]), tmp_path)
    assert (len(jobs), len(built)) == (2, 1)


def test_a_bad_outcome_is_listed_without_quoting_its_counts_in_public(tmp_path, jobs):
    data = outcomes(["lung"]).astype({"cases": float})
    data.loc[3, "cases"] = 4.125
    with pytest.warns(se.DataWarning, match="'lung, sex F' could not be fitted"):
        atlas = make(data, tmp_path)
    assert list(atlas.outcomes["status"]) == ["failed", "done"]
    assert set(atlas.estimates["sex"]) == {"M"}
    assert "4.125" in atlas.problems["lung, sex F"]
    assert "4.125" in (tmp_path / "atlas-fits" / "outcomes.csv").read_text()
    page = atlas.index.read_text("utf-8")
    assert 'data-status="failed"' in page
    assert "4.125" not in page
    with pytest.raises(se.InputError, match="has no fit"):
        atlas.fit("lung", "F")


def test_an_unconverged_outcome_is_marked_everywhere(tmp_path, jobs):
    with pytest.warns(se.ConvergenceWarning, match="did not converge"):
        atlas = make(outcomes(["lung"], ["F"]), tmp_path, ess=5_000, max_draws=20)
    assert list(atlas.outcomes["status"]) == ["unconverged"]
    assert atlas.estimates["warning"].str.contains("did not converge").all()
    assert "Do not use" in atlas.index.read_text("utf-8")


def test_warnings_about_the_data_reach_the_user_once(tmp_path, jobs):
    data = outcomes(["lung"]).assign(id=lambda rows: rows["id"].str.upper())
    with pytest.warns(se.DataWarning, match="For 'lung, sex F', 'lung, sex M'") as caught:
        atlas = make(data, tmp_path)
    assert len(caught) == 1
    assert (atlas.outcomes["notes"] != "").all()


def test_columns_called_as_ours_are_keep_their_names(tmp_path, jobs):
    data = outcomes(["lung"], ["F"]).rename(columns={"cause": "name", "sex": "status"})
    atlas = make(data, tmp_path, by=["name", "status"])
    assert list(atlas.estimates.loc[0, ["name", "status", "name_"]]) == ["lung", "F", "A00"]
    assert list(atlas.outcomes.loc[0, ["status", "status_"]]) == ["F", "done"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "cases ~ smoking + bym2(id)"}, "smoking"),
        ({"by": "causes"}, "causes"),
        ({"by": []}, "by="),
        ({"by": ["cause", "id"], "formula": "cases ~ 1"}, "cannot tell outcomes apart"),
        ({"populaton": "expected"}, "no option 'populaton'"),
        ({"age": "band"}, "band"),
        ({"protect": 1}, "protect"),
        ({"cores": 0}, "cores="),
    ],
)
def test_bad_settings_are_refused_and_leave_an_earlier_atlas_alone(earlier, jobs, options, message):
    before = contents(earlier)
    with pytest.raises(se.InputError, match=message):
        make(outcomes(), earlier, **options)
    assert not jobs
    assert contents(earlier) == before


def with_persons(data):
    both = data.groupby(["cause", "id"], as_index=False).agg(
        cases=("cases", "sum"), expected=("expected", "sum"), x=("x", "mean")
    )
    return pd.concat([data, both.assign(sex="P")], ignore_index=True)


@pytest.mark.parametrize("marked", [False, True])
def test_a_total_that_gives_away_hidden_counts_is_refused(tmp_path, marked):
    data = with_persons(outcomes(["lung"]))
    if marked:
        data["cases"] = data["cases"].astype("str").mask(data["cases"].between(1, 9), "1-9")
    with pytest.raises(se.InputError, match=r"'lung, sex P' is the sum .* 'sex'"):
        make(data, tmp_path)


def test_a_total_that_gives_away_the_few_without_the_outcome_is_refused(tmp_path):
    data = with_persons(outcomes(["lung"]).assign(cases=lambda rows: rows["cases"] + 10))
    data["n"] = data["cases"] + data["sex"].map({"F": 3, "M": 20, "P": 23})
    with pytest.raises(se.InputError, match="is the sum"):
        make(data, tmp_path, family="binomial", trials="n", expected=None)


def test_a_total_of_large_counts_is_fitted(tmp_path, jobs):
    data = outcomes(["lung"]).assign(cases=lambda rows: rows["cases"] + 10)
    assert len(make(with_persons(data), tmp_path, formula="cases ~ x").estimates) == 60


def test_the_index_says_when_an_outcome_lacks_areas(original, tmp_path, jobs):
    atlas = make(outcomes(["stroke"], ["F"])[3:], tmp_path)
    assert "without 3 areas" in atlas.index.read_text("utf-8")
    assert "<small>without" not in original.index.read_text("utf-8")


@pytest.mark.parametrize(("column", "value"), [("cases", -3), ("x", None)])
def test_a_bad_row_is_numbered_as_in_the_whole_table(tmp_path, jobs, column, value):
    data = outcomes(sexes=["F"]).sort_values("id", ignore_index=True)
    data.loc[[15, 21], column] = value
    data.loc[[15, 21], "cause"] = "stroke"
    with pytest.warns(se.DataWarning, match="could not be fitted"):
        atlas = make(data, tmp_path, "cases ~ x", by="cause")
    assert "rows 15, 21" in atlas.problems["stroke"]


def test_a_fit_is_found_by_the_values_that_the_table_holds(tmp_path, jobs):
    data = outcomes(["cafe\u0301"], ["F"]).assign(code=7.0, day=pd.Timestamp("2020-01-01"))
    atlas = make(data, tmp_path, "cases ~ 1", by=["cause", "code", "day"])
    seed = atlas.outcomes["seed"][0]
    assert atlas.fit("cafe\u0301", "7.0", "2020-01-01").sampling.seed == seed
    assert atlas.fit(("caf\u00e9", 7, data["day"][0])).sampling.seed == seed
