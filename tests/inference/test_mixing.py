"""Posteriors that are hard to move through: the answers, and how many draws they take."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

import spatialepi as se
from spatialepi.inference.latent import Latent
from spatialepi.inference.lattice import sum_and_redraw
from tests.studies import assert_mean

Z = np.linspace(-8, 8, 321)


def test_summing_a_rows_effect_out_leaves_its_distribution_alone():
    count, spread, rng = 40_000, 1.7, np.random.default_rng(0)
    data = pd.DataFrame({"y": 0, "row": range(count)})
    latent = Latent(se.model("y ~ iid(row)", data, family="zero_inflated_poisson").spec, 1, 1)
    state, point = latent.conditional(np.full(count, 0.2), np.full(count, -0.1)), latent.point()
    state.spread[:] = spread

    def residual(z):
        zeta = spread * z
        return np.log(0.1 + 0.9 * np.exp(-np.exp(zeta))) + 0.1 * zeta + 0.1 * zeta**2

    grid = np.linspace(-12, 12, 24_001)
    mass = np.exp(residual(grid) - grid**2 / 2).cumsum()
    z = np.interp(rng.random(count), mass / mass[-1], grid)
    before, point.zeta[:] = z.copy(), spread * z
    arguments = latent.rows, np.zeros(count), 0.9, state, point, z
    summed, landed = sum_and_redraw(*arguments, rng.random(count))
    assert (z != before).mean() > 0.5
    assert stats.kstest(z, lambda x: np.interp(x, grid, mass / mass[-1])).pvalue > 0.001
    assert landed == pytest.approx(residual(z).sum())
    np.testing.assert_allclose(point.zeta, spread * z, atol=1e-12)
    assert sum_and_redraw(*arguments, rng.random(count))[0] == pytest.approx(summed)


def test_many_rows_that_say_little_against_quadrature():
    rng = np.random.default_rng(0)
    y = rng.binomial(2, expit(-1 + 1.5 * rng.normal(size=2000)))
    intercept, sigma = np.mgrid[-1.5:-0.5:70j, 0.8:2.2:70j]
    chance = expit(intercept[..., None] + sigma[..., None] * Z)
    joint = [stats.binom.pmf(k, 2, chance) * stats.norm.pdf(Z) for k in range(3)]
    heights = sum(n * np.log(part.sum(-1)) for n, part in zip(np.bincount(y), joint, strict=True))
    weights = np.exp(heights - sigma**2 / 2 - logsumexp(heights - sigma**2 / 2))

    data, flat = pd.DataFrame({"y": y, "n": 2, "row": range(2000)}), {"Intercept": se.Prior("Flat")}
    fit = se.fit("y ~ iid(row)", data, family="binomial", trials="n", priors=flat, seed=1)
    assert_mean(fit.summary(), "Intercept", (weights * intercept).sum())
    assert_mean(fit.summary(), "iid_sigma", (weights * sigma).sum())
    for k, part in enumerate(joint):
        expected = (weights * (part * chance).sum(-1) / part.sum(-1)).sum()
        assert fit.rates()["mean"][y == k].mean() == pytest.approx(expected, abs=0.003)
    assert fit.draws.count <= 2_000


def test_a_thin_bent_ridge_beside_a_looser_parameter_is_followed():
    """Only the sum of two variances is identified, and the data say little of a third."""
    rng = np.random.default_rng(1)
    data = pd.DataFrame({"y": rng.normal(size=2000), "row": range(2000), "g": [0, 1, 2, 3] * 500})
    fit = se.fit("y ~ iid(row) + iid(g, name='g')", data, family="gaussian", seed=1)
    assert (fit.engine, fit.converged) == ("sparse", True)
    assert fit.draws.count <= 2_000
