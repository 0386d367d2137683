import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from scipy.linalg import block_diag

import spatialepi as se
from spatialepi.results.leave_one_out.pareto import smoothed_weights
from spatialepi.results.leave_one_out.quadrature import LeftOut
from tests.studies import counts, island_graph
from validation.checks import GRAPH, areas


@pytest.mark.parametrize("term", ["icar(id)", "leroux(id)", "car(id)", "rw2(t)", "ar1(t)"])
def test_the_conditional_prior_of_a_row_matches_dense_algebra(term):
    graph = island_graph()
    data = counts(graph.ids).assign(t=np.arange(28))
    priors = {"centered_intercept": se.Prior("Normal", mu=1, sigma=0.3)}
    fit = se.fit(
        f"cases ~ x + {term}", data, graph=graph, id="id", priors=priors, engine="laplace", seed=1
    )
    spec, values = fit.spec, {name: x[0] for name, x in fit.draws.hyperparameters.items()}
    _, mean, sd = (part[:, 0] for part in LeftOut(fit, fit.predictor).moments(np.arange(28)))

    # All unknowns x, with their prior precision Q, constraints C, and eta = A x.
    fixed = spec.coefficients
    centre, spread = np.array([list(prior.params.values()) for prior in fixed.priors.values()]).T
    x = [np.linalg.solve(fixed.from_prior_scale, fit.draws.coefficients[:, 0]) - centre]
    q, c, a = (
        [np.diag(spread**-2)],
        [np.empty((0, len(centre)))],
        [fixed.design @ fixed.from_prior_scale],
    )
    for block in spec.blocks:
        field = block.field
        x.append(fit.draws.effects[block.name][:, 0])
        q.append(field.matrix(*map(values.get, block.shape)).toarray() / block.scale(values) ** 2)
        c.append(
            np.empty((0, field.size)) if field.constraints is None else field.constraints.toarray()
        )
        a.append(spec.designs[block.name].toarray())
    x, q, c, a = np.concatenate(x), block_diag(*q), block_diag(*c), np.hstack(a)
    eta, ours = fit.predictor.eta()[:, 0], slice(len(centre), len(centre) + 28)
    for row in range(28):
        # The step moves one row, keeps the constraints, and is otherwise that row's own effect.
        if spec.blocks[0].field.constraints is None or (row >= 26 and term == "icar(id)"):
            step = np.eye(len(x))[ours][row]
        else:
            still = np.eye(len(x))[[fixed.names.index("x")]]
            step = np.linalg.lstsq(np.vstack([a, c, still]), np.eye(29 + len(c))[row])[0]
        precision = step @ q @ step
        assert sd[row] == pytest.approx(precision**-0.5)
        assert mean[row] == pytest.approx(eta[row] - step @ q @ x / precision)


@pytest.mark.parametrize("cases", ["0", "1", "1-9", "400"])
def test_the_quadrature_matches_scipy(cases):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"cases": [cases, *map(str, rng.poisson(5 * rng.lognormal(0, 1.5, 40)))]})
    fit = se.fit("cases ~ iid(row)", data.assign(row=range(41)), seed=1)
    source, rows, allowed = LeftOut(fit, fit.predictor), np.array([0]), cases.split("-")
    eta, mean, sd = source.moments(rows)
    found, ys = (
        source.log_density(rows, eta, mean, sd)[0],
        np.arange(int(allowed[0]), int(allowed[-1]) + 1),
    )
    grid = np.linspace(-15, 8, 20_001)
    likelihood = stats.poisson.pmf(ys[:, None], np.exp(grid)).sum(axis=0)
    exact = integrate.trapezoid(likelihood * stats.norm.pdf(grid, mean.T[:20], sd.T[:20]), grid)
    np.testing.assert_allclose(found[:20], np.log(exact), atol=0.005)


def test_pareto_smoothing_agrees_with_arviz():
    from arviz_stats.base import array_stats

    log_ratios = np.random.default_rng(0).normal(size=(5, 1000)) * np.c_[[0.1, 0.5, 1, 2, 4]]
    theirs, their_k = array_stats.psislw(-log_ratios, r_eff=0.8)
    weights, k = smoothed_weights(log_ratios, 0.8)
    np.testing.assert_allclose(k, their_k, atol=1e-8)
    np.testing.assert_allclose(weights, np.exp(theirs), rtol=1e-7)


def test_constant_ratios_need_no_smoothing():
    weights, k = smoothed_weights(np.zeros((1, 400)))
    assert k[0] == 0
    np.testing.assert_allclose(weights, 1 / 400)


def test_the_pit_is_uniform_with_an_effect_in_each_area_ranges_and_gaps():
    pits = []
    for seed in range(5):
        data = areas(np.random.default_rng(seed), 0.5, 0.3, hidden=True).set_axis(
            GRAPH.ids.rename(None)
        )
        table = se.fit(
            "cases ~ x + bym2(id)", data, graph=GRAPH, expected="expected", seed=1
        ).residuals()
        assert table.index.equals(data.index)
        assert table["pit"].isna().equals(data["cases"] == "")
        assert table["observed"].isna().equals(data["cases"].isin(["", "1-9"]))
        pits += list(table["pit"].dropna())
    assert stats.kstest(pits, "uniform").pvalue > 0.01


def test_gaussian_residuals_are_the_studentised_ones():
    data = areas(np.random.default_rng(0))
    table = se.fit("measured ~ x", data, family="gaussian", ess=2000, seed=1).residuals()
    design = np.c_[np.ones(len(data)), data["x"]]
    hat = design @ np.linalg.pinv(design)
    residual, leverage = data["measured"] - hat @ data["measured"], np.diag(hat)
    variance = (residual @ residual - residual**2 / (1 - leverage)) / (len(data) - 3)
    exact = stats.t.cdf(residual / np.sqrt(variance * (1 - leverage)), len(data) - 3)
    np.testing.assert_allclose(table["pit"], exact, atol=0.03)
    np.testing.assert_allclose(
        table["predicted"], data["measured"] - residual / (1 - leverage), atol=0.02
    )


def test_posterior_predictive_draws_centre_on_the_fitted_counts():
    data = counts(range(20))
    fit = se.fit("cases ~ x", data, expected="expected", seed=1)
    drawn = fit.posterior_predictive(1000)["posterior_predictive"]["cases"]
    assert drawn.shape == (1, 1000, 20)
    np.testing.assert_allclose(drawn.mean(("chain", "draw")), fit.predict()["mean"], rtol=0.06)
    with pytest.raises(se.InputError, match="draws="):
        fit.posterior_predictive(0)
