import matplotlib.pyplot as plt
import numpy as np
import pytest

import spatialepi as se
from tests.panels import GRID, panel

STEPS = np.arange(36)
DATA = panel([-0.3 * (STEPS >= 20), 0 * STEPS]).assign(spared=np.repeat([False, True], 36))


@pytest.fixture(scope="module")
def fit():
    formula = "cases ~ its(month, at='2016-09', control=spared) + season(month)"
    yield se.fit(formula, DATA, id="id", population="people", seed=1)
    plt.close("all")


def lines(figure):
    return {line.get_label(): line.get_ydata() for line in figure.axes[0].lines}


def test_the_series_shows_the_treated_rows(fit):
    drawn, table = lines(se.plot.time_series(fit, forecast=4)), se.counterfactual(fit)[:36]
    np.testing.assert_allclose(drawn["Observed"], table["observed"])
    np.testing.assert_allclose(drawn["Fitted"][:36], table["fitted"])
    np.testing.assert_allclose(drawn["Without the intervention"][:16], table["mean"][20:])
    assert len(drawn["Fitted"]) == 40
    assert "Without the intervention" not in lines(se.plot.time_series(fit, GRID.ids[1]))


def test_small_counts_stay_hidden_in_a_protected_fit():
    data = DATA[:36].assign(cases=np.tile([0, 3, 12], 12))
    fit = se.fit("cases ~ 1", data, time="month", seed=1).protected()
    assert set(lines(se.plot.time_series(fit))["Observed"]) == {0, 12}


def test_the_running_total_ends_at_the_impact(fit):
    _, ax = plt.subplots()
    assert se.plot.cumulative_effect(fit, ax=ax) is ax.figure
    total = se.impact(fit).loc["cases_averted", "mean"]
    assert ax.lines[-1].get_ydata()[-1] == pytest.approx(total)


def test_the_season_runs_from_january(fit):
    curve = se.plot.season(fit).axes[0].lines[-1].get_ydata()
    np.testing.assert_allclose(curve, np.exp(0.2 * np.cos(np.pi * np.arange(12) / 6)), rtol=0.05)


def test_a_missing_season_shows_in_the_residuals():
    fit = se.fit("cases ~ trend(month)", DATA[36:], seed=1)
    found = se.plot.autocorrelation(fit).axes[0].lines[-1].get_ydata()
    assert found[5] < -0.5 < 0.4 < found[11]
    with pytest.raises(se.InputError, match="no season term"):
        se.plot.season(fit)


def test_a_far_forecast_warns_once_each_time_and_points_at_the_caller(fit):
    for _ in range(2):
        with pytest.warns(se.DataWarning, match="far past the data") as caught:
            se.plot.time_series(fit, forecast=30)
        assert [warning.filename for warning in caught] == [__file__]


def test_a_range_is_drawn_so_that_the_points_are_not_only_the_high_ones():
    data = DATA[:36].assign(cases=np.tile([0, 3, 12], 12), people=50_000)
    fit = se.fit("cases ~ 1", data, time="month", population="people", seed=1).protected()
    drawn = {each.get_label(): each for each in se.plot.time_series(fit).axes[0].collections}
    ends = np.array(drawn["Observed range"].get_segments())[..., 1]
    np.testing.assert_allclose(ends, [[2, 18]] * 12)


def test_a_panels_totals_are_ranges_or_else_the_legend_says_why_not():
    def drawn(counts):
        data = DATA.assign(cases=np.repeat(counts, 36), people=50_000)
        fit = se.fit("cases ~ spared", data, id="id", time="month", population="people", seed=1)
        return se.plot.time_series(fit.protected()).axes[0]

    bars = {each.get_label(): each for each in drawn([20, 3]).collections}["Observed range"]
    np.testing.assert_allclose(np.array(bars.get_segments())[..., 1], [[21, 29]] * 36)
    assert "Observed ranges too wide to draw" in drawn([3, 3]).get_legend_handles_labels()[1]
