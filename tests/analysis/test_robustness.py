import numpy as np
import pandas as pd
import pytest
from scipy import stats

import spatialepi as se
from tests.stratified import lattice


@pytest.fixture(scope="module")
def fit():
    """A map with a gradient that the covariate `east` follows but does not cause."""
    rng, graph = np.random.default_rng(1), lattice(10)
    x, y = np.indices((10, 10)).reshape(2, -1) / 9
    east, noise = x + rng.normal(0, 0.3, 100), rng.normal(size=100)
    cases = rng.poisson(50 * np.exp(x + 0.3 * np.sin(5 * y) + 0.2 * noise))
    data = pd.DataFrame({"id": graph.ids, "y": cases, "east": east, "noise": noise})
    priors = {"bym2_precision": se.Prior("Gamma", alpha=1, beta=0.01)}
    return se.fit("y ~ east + noise + bym2(id)", data, graph=graph, priors=priors, seed=1)


def test_confounding_shows_the_covariate_that_moves(fit):
    found = fit.confounding()
    plain = se.fit("y ~ east + noise", fit.spec.data, seed=2)
    np.testing.assert_allclose(found.mean_without, plain.summary()["mean"][1:], atol=0.005)
    assert found.changed.to_dict() == {"east": True, "noise": False}
    assert found.loc["east", "shift"] < -3
    with pytest.raises(se.InputError, match="no spatial term"):
        plain.confounding()


def test_prior_beside_posterior(fit):
    found = fit.prior_posterior()
    assert list(found.index) == ["centered_intercept", "east", "noise", "bym2_sigma", "bym2_rho"]
    truth = stats.gamma(1, scale=100).ppf([0.5, 0.975, 0.025]) ** -0.5
    assert list(found.loc["bym2_sigma"][1:4]) == pytest.approx(truth, rel=0.05)
    rho = found.loc["bym2_rho"]
    assert rho.prior_quantile == pytest.approx(rho["median"], abs=0.01)
    assert rho.narrowing == pytest.approx(1 - (rho.upper - rho.lower) / 0.95, abs=0.01)
    level = np.log(fit.spec.data.y).mean()
    assert found.loc["centered_intercept", "median"] == pytest.approx(level, abs=0.03)


def test_sensitivity_follows_the_normal_update(fit):
    own = fit.summary().loc["noise"]
    firm = {"noise": se.Prior("Normal", mu=own["mean"] - 2 * own["sd"], sigma=own["sd"])}
    found = fit.sensitivity({"firm": firm, "other": {"bym2_sigma": se.Prior("HalfNormal")}})
    assert list(found.loc["noise"].index) == ["as fitted", "firm", "other"]
    assert found.loc[("noise", "firm"), "shift"] == pytest.approx(-1, abs=0.2)


def test_default_alternatives_move_nothing_that_the_data_settle(fit):
    found = fit.sensitivity().loc["noise"][1:]
    assert list(found.index) == ["half as wide", "twice as wide"]
    assert (found["shift"].abs() < 4 * found.noise).all()


@pytest.mark.parametrize("priors", [{}, [1], {"a": {"nose": se.Prior("Normal")}}])
def test_bad_alternatives(fit, priors):
    with pytest.raises(se.InputError):
        fit.sensitivity(priors)


def test_refit_says_where_the_samplers_options_go():
    fit = se.fit("cases ~ 1", pd.DataFrame({"cases": [3, 5, 4]}), seed=1)
    with pytest.raises(se.InputError, match=r"not seed.*fit\.model\.fit"):
        fit.refit(seed=2)
