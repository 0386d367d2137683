import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy import stats

import spatialepi as se
from tests.studies import counts, island_graph

pytestmark = pytest.mark.filterwarnings("ignore::spatialepi.errors.ConvergenceWarning")

# As mathematics this would not even parse.
HOSTILE = r"$\x{$"
ONE_PANEL = [
    "predictive_density", "predictive_intervals", "pit", "zeros", "dispersion", "moran",
    "shrinkage", "funnel", "caterpillar", "confounding", "pooling",
]  # fmt: skip
SEVERAL = ["trace", "rank", "pair", "forest", "prior_posterior", "sensitivity"]


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


@pytest.fixture(scope="module")
def fit():
    graph = island_graph()
    return se.fit(
        "cases ~ x + bym2(id)", counts(graph.ids), graph=graph, expected="expected", seed=1
    )


@pytest.fixture(scope="module")
def awkward():
    """Unconverged, with ranges, a gap, and names that look like mathematics."""
    graph = se.Adjacency(island_graph().matrix, [f"{HOSTILE}{k}" for k in range(28)])
    data = counts(graph.ids)
    data["cases"] = ["", "1-9", *data["cases"][2:].astype(str)]
    data.columns = ["id", *(HOSTILE + name for name in ("y", "e", "x"))]
    formula = f"`{HOSTILE}y` ~ `{HOSTILE}x` + bym2(id)"
    return se.fit(formula, data, graph=graph, expected=f"{HOSTILE}e", max_draws=50, seed=1)


def text_of(figure):
    figure.canvas.draw()
    return " ".join(text.get_text() for text in figure.findobj(Text))


@pytest.mark.parametrize("name", ONE_PANEL + SEVERAL)
def test_an_unconverged_fit_says_so_and_its_names_stay_text(awkward, name):
    assert "did not converge" in text_of(getattr(se.plot, name)(awkward))


def test_so_do_the_plots_that_take_more(awkward):
    fits = {HOSTILE: awkward, "again": awkward}
    assert "did not converge" in text_of(se.plot.compare_rates(fits))
    assert "did not converge" in text_of(se.plot.compare(se.compare(fits, refits=0)))
    assert "did not converge" in text_of(se.plot.prior_lines(awkward, f"{HOSTILE}x"))
    assert "did not converge" not in text_of(se.plot.prior_predictive(awkward.model))


@pytest.mark.parametrize("name", ONE_PANEL)
def test_one_panel_draws_where_it_is_told(fit, name):
    figure, (other, ax) = plt.subplots(2)
    assert getattr(se.plot, name)(fit, ax=ax) is figure
    assert ax.has_data()
    assert not other.has_data()
    assert not ax.texts


def test_shrinkage_sets_smoothed_rates_against_raw_ones(fit):
    raw, smoothed = se.plot.shrinkage(fit, per=100).axes[0].collections[-1].get_offsets().T
    np.testing.assert_allclose(raw, 100 * fit.spec.data["cases"] / fit.spec.data["expected"])
    np.testing.assert_allclose(smoothed, fit.rates(100)["mean"])


def test_the_funnel_marks_what_an_exact_poisson_test_would(fit):
    cases, expected = fit.spec.data["cases"], fit.spec.data["expected"]
    chance = stats.poisson(expected * cases.sum() / expected.sum())
    extreme = np.minimum(chance.cdf(cases), chance.sf(cases - 1)) < 0.001
    red = se.plot.funnel(fit).axes[0].collections[0].get_facecolors()[:, 0] > 0.5
    assert extreme.any()
    assert list(red) == list(extreme)


def test_the_caterpillar_names_each_interval(fit):
    ax, rates = se.plot.caterpillar(fit).axes[0], fit.rates().sort_values("mean")
    assert [label.get_text() for label in ax.get_yticklabels()] == list(rates["id"])
    np.testing.assert_allclose(
        np.array(ax.collections[0].get_segments())[..., 0], rates[["lower", "upper"]]
    )


def test_prior_lines_have_the_priors_slopes():
    data = counts(range(30))
    model = se.model("cases ~ x", data, priors={"x": se.Prior("Normal", mu=0.5, sigma=0.1)})
    lines = se.plot.prior_lines(model, "x", draws=200).axes[0].lines
    slopes = [np.polyfit(line.get_xdata(), np.log(line.get_ydata()), 1)[0] for line in lines]
    assert stats.kstest(slopes, stats.norm(0.5, 0.1).cdf).pvalue > 0.001


def test_the_prior_is_drawn_as_a_density(fit):
    x, height = se.plot.prior_posterior(fit, names="bym2_sigma").axes[0].lines[0].get_data()
    np.testing.assert_allclose(height, stats.halfnorm.pdf(x), atol=0.06)


def test_bad_requests_are_explained(fit):
    with pytest.raises(se.InputError, match="Choose from 'Intercept'"):
        se.plot.trace(fit, names="slope")
    with pytest.raises(se.InputError, match="4 panels"):
        se.plot.prior_posterior(fit, ax=plt.subplots()[1])
    with pytest.raises(se.InputError, match="not a numeric covariate"):
        se.plot.prior_lines(fit, "expected")
    with pytest.raises(se.InputError, match="takes the table"):
        se.plot.pooling(fit.summary())
    with pytest.raises(se.InputError, match=r"takes the result of se\.fit"):
        se.plot.funnel(fit.model)


@pytest.mark.parametrize("name", ["pair", "trace"])
def test_densities_tail_off_except_at_a_bound(fit, name):
    axes = getattr(se.plot, name)(fit, names=["x", "bym2_rho"]).axes
    free, bounded = (ax.lines[0].get_xydata().T for ax in (axes[0], axes[2 + (name == "pair")]))
    assert free[1, [0, -1]].max() < 0.001 * free[1].max()
    assert 0 <= bounded[0].min() < bounded[0].max() <= 1
    for x, y in (free, bounded):
        assert np.trapezoid(y, x) == pytest.approx(1, abs=0.01)
    if name == "pair":
        exact = stats.gaussian_kde(fit.parameters["x"])(free[0])
        assert free[1] == pytest.approx(exact, abs=0.01 * exact.max())


@pytest.mark.parametrize(
    "function",
    [se.criteria, lambda model: se.forecast(model, 2), se.plot.time_series, se.plot.season],
)
def test_an_unfitted_model_is_told_from_a_fit(fit, function):
    with pytest.raises(se.InputError, match=r"takes the result of se\.fit, not a Model"):
        function(fit.model)


def test_the_funnel_centres_ranges_on_their_conditional_mean():
    cases = pd.Series(np.random.default_rng(0).poisson(9.5, 200))
    small, within = cases.between(1, 9), np.arange(1, 10)
    data = pd.DataFrame({"cases": cases.astype(str).mask(small, "1-9"), "people": 1})
    fit = se.fit("cases ~ 1", data, population="people", seed=1)
    mass = stats.poisson.pmf(within, fit.rates()["mean"].iloc[0])
    total = cases[~small].sum() + small.sum() * np.average(within, weights=mass)
    overall = se.plot.funnel(fit).axes[0].lines[0].get_ydata()[0]
    assert overall == pytest.approx(total / 200, rel=0.005)


def test_prior_predictive_draws_ranges_from_end_to_end():
    data = pd.DataFrame({"cases": ["0", "1-9", "1-9", "20"], "n": 100})
    (ax,) = se.plot.prior_predictive(se.model("cases ~ 1", data, population="n")).axes
    (band,) = ax.collections
    np.testing.assert_allclose(band.get_paths()[0].get_extents().extents, [1, 0.255, 9, 0.75])
    assert set(np.nan_to_num(ax.lines[-1].get_xdata())) == {0, 20}
