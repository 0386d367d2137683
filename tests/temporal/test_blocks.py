import numpy as np
import pandas as pd
import pymc as pm
import pytest
import scipy.linalg

import spatialepi as se
from tests.graphs import archipelago
from tests.priors.evaluation import INTERPRETED

MONTHS = pd.Series(pd.period_range("2019-09", periods=30, freq="M"), name="month")
GRAPH = se.Adjacency.from_scipy(archipelago())


def draws(tensor, count=2000):
    return pm.draw(tensor, count, random_seed=1, mode=INTERPRETED)


def test_a_walk_steps_across_gaps_and_follows_its_rows():
    with pm.Model() as model:
        rows = se.temporal.RW1("walk", MONTHS[[29, 0, 1, 10, 10]], sigma=2.0)
    walk, rows = draws([model["walk"], rows])
    assert model.coords["time"][:2] == ("2019-09", "2019-10")
    np.testing.assert_array_equal(rows, walk[:, [29, 0, 1, 10, 10]])
    assert abs(walk.sum(axis=1)).max() < 1e-5
    assert np.exp(np.log(walk.std(axis=0)).mean()) == pytest.approx(2, rel=0.05)


def test_rw2_has_the_trend_it_is_given():
    with pm.Model():
        curves = draws(se.temporal.RW2("curve", 30, trend=0.25), 5)
    np.testing.assert_allclose(np.polyfit(np.arange(30), curves.T, 1)[0], 0.25, atol=1e-6)


def test_ar1_covariance():
    with pm.Model():
        found = np.cov(draws(se.temporal.AR1("noise", 4, sigma=1.0, rho=-0.6)).T)
    np.testing.assert_allclose(found, scipy.linalg.toeplitz((-0.6) ** np.arange(4)), atol=0.1)


@pytest.mark.parametrize("kind", ["fourier", "factor", "spline"])
def test_seasons_repeat_and_average_zero(kind):
    with pm.Model():
        curve = draws(se.temporal.Seasonal("season", MONTHS, kind=kind), 1)
    np.testing.assert_allclose(curve[:18], curve[12:], atol=1e-9)
    assert abs(curve[:12].sum()) < 1e-6 < curve.std()


def test_interaction_sums_to_zero_both_ways():
    with pm.Model():
        matrix = draws(se.temporal.Interaction("both", GRAPH, 6), 1)
    assert matrix.shape == (28, 6)
    assert max(abs(matrix.sum(axis=1)).max(), abs(matrix[:20].sum(axis=0)).max()) < 1e-5


def test_leroux_ar1_rows_are_found_by_id():
    with pm.Model() as model:
        rows = se.temporal.LerouxAR1("u", GRAPH, [2003, 2000, 2001], area=GRAPH.ids[[5, 27, 0]])
    matrix, rows = draws([model["u"], rows], 1)
    np.testing.assert_array_equal(rows, matrix[[5, 27, 0], [3, 0, 1]])


def test_sicily_in_a_users_own_model(reference):
    data = pd.read_csv(reference / "its_sicily" / "data.csv")
    with pm.Model():
        eta = pm.Normal("a", -6, 5) + se.temporal.ITS("ban", data["time"], at=37, impact="level")
        pm.Poisson("y", data["stdpop"].to_numpy() * pm.math.exp(eta), observed=data["aces"])
        idata = pm.sample(5000, tune=400, chains=2, cores=1, random_seed=1, progressbar=False)
    ratios = np.exp(idata.posterior["ban_level"].quantile([0.025, 0.5, 0.975]))
    np.testing.assert_allclose(ratios, [0.865, 0.894, 0.925], atol=0.006)
