import datetime as dt

import numpy as np
import pandas as pd
import pytest

import spatialepi as se
from tests.panels import GRID, panel, series
from validation import its_null

STEPS = np.arange(48)
DROP = series(-0.3 * (STEPS >= 30))


def quick(data=DROP, **options):
    defaults = {"outcome": "cases", "time": "month", "at": "2017-07"}
    return se.its(data, engine="laplace", seed=1, **defaults | options)


def terms(fit):
    return [term.name for term in fit.spec.terms]


def test_any_column_names_and_any_spelling_of_the_date():
    names = {"cases": "Cases (all) + `new`", "month": "it's ~ {month}"}
    data = DROP.assign(month=DROP["month"].dt.strftime("%b-%y")).rename(columns=names)
    fit = quick(data, outcome=names["cases"], time=names["month"], at=dt.date(2017, 7, 1))
    assert terms(fit) == ["its", "season", "ar1"]
    pd.testing.assert_frame_equal(se.impact(fit), se.impact(quick()))


def test_the_season_suits_the_data():
    days = pd.date_range("2020-01-01", periods=48)
    with pytest.warns(se.DataWarning, match="under 18 months"):
        assert terms(quick(DROP.assign(month=days), at=days[30])) == ["its", "weekday", "ar1"]
    assert terms(quick(DROP.assign(month=STEPS + 1970), at=2000)) == ["its", "ar1"]
    assert terms(quick(season=None)) == ["its", "ar1"]
    assert "season_sigma" in quick(time="t", at=30, period=12, season="spline").parameters
    flat = DROP.assign(cases=np.random.default_rng(0).poisson(50, 48))
    with pytest.warns(se.DataWarning, match="no season was found"):
        assert terms(quick(flat, time="t", at=30)) == ["its", "ar1"]


def test_options_reach_the_model():
    data = DROP.assign(heat=np.random.default_rng(0).normal(size=48))
    fit = quick(data, at=["2016-01", "2017-07"], impact="level", covariates="heat", trials="people")
    assert {"its_level", "its_2_level", "heat"} <= set(fit.parameters)
    assert fit.spec.family.name == "binomial"
    fit = quick(lag=1, until=pd.Period("2018-03"))
    assert np.flatnonzero(se.counterfactual(fit)["affected"]).tolist() == list(range(31, 39))


def test_where_it_worked():
    levels = np.tile([0, -0.1, -0.3, -0.5], 3)
    data = panel(levels[:, None] * (STEPS[:36] >= 20))
    fit = se.its(
        data, outcome="cases", time="month", at="2016-09", impact="level", graph=GRID, seed=1
    )
    ratios = se.impact(fit, by="area").query("quantity == 'level_ratio'").set_index("id")
    assert fit.converged
    np.testing.assert_allclose(ratios.loc[GRID.ids, "mean"], np.exp(levels), atol=0.07)


def test_placebos_find_only_what_is_there():
    quiet = se.placebo(quick(impact="level"), count=2)
    assert quiet["at"].unique().tolist() == ["2015-11", "2016-09"]
    assert not quiet["excludes_no_effect"].any()
    early = quick(series(-0.6 * (STEPS >= 15)), at=["2017-07", "2018-06"], impact="level")
    found = se.placebo(early, at="2016-04").set_index("quantity").loc["level_ratio"]
    assert found["excludes_no_effect"]
    assert found["mean"] == pytest.approx(np.exp(-0.6), abs=0.1)
    with pytest.raises(se.InputError, match="before the real interruption, at 2017-07"):
        se.placebo(early, at="2018-01")


def test_controls_without_ids_are_two_series():
    data = panel([-0.3 * (STEPS >= 30), 0 * STEPS], 48).assign(spared=np.repeat([0, 1], 48))
    fit = quick(data.drop(columns="id"), control="spared")
    assert terms(fit) == ["its", "season", "ar1", "own_ar1"]
    assert se.forecast(fit, 1)["spared"].tolist() == [0, 1]
    assert len(se.placebo(fit, count=1)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"at": "2030-01"}, "outside the data"),
        ({"at": "2018-11"}, "too few periods"),
        ({"at": "soon"}, "'soon'"),
        ({"at": None}, "at="),
        ({"at": []}, "at="),
        ({"outcome": "case"}, "'cases'"),
        ({"vary": True}, "id="),
        ({"lag": 1.5}, "lag must"),
        ({"harmonics": 0}, "harmonics must"),
        ({"period": "year"}, "period must"),
        ({"season": "wave"}, "kind must"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(se.InputError, match=message):
        quick(**options)


def test_the_false_alarm_simulation_runs():
    results = its_null.run(2, seed=0)
    assert results.loc["se.its", "converged"].tolist() == [1, 1]


def test_a_misspelt_option_is_named():
    data = pd.DataFrame({"t": range(12), "y": 5})
    with pytest.raises(se.InputError, match=r"no option 'populaton'.* population"):
        se.its(data, outcome="y", time="t", at=6, populaton="people")
