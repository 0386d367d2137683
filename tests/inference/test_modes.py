"""Posteriors with two modes, against quadrature over a dense Gaussian model."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logsumexp, softmax

import spatialepi as se
from tests.studies import assert_mean

MONTHS = np.arange(72)
PRIORS = {"Intercept": se.Prior("Flat"), "rw2_trend": se.Prior("Flat")}


def seasonal(amplitude):
    """A cycle in noise, at unit scale. A walk can follow it, or leave it to the noise."""
    y = amplitude * np.sin(2 * np.pi * MONTHS / 12) + np.random.default_rng(0).normal(size=72)
    return pd.DataFrame({"t": MONTHS, "y": y / y.std()})


def chance_of_a_rough_walk(y):
    """Sum over log sigma of the walk and of the noise, in the eigenvectors of the walk."""
    steps = np.diff(np.eye(72), 2, axis=0)
    sizes, vectors = np.linalg.eigh(steps.T @ steps)
    variances, parts = 1 / sizes[2:], y @ vectors[:, 2:]
    variances /= stats.gmean(vectors[:, 2:] ** 2 @ variances)
    walk, noise = np.meshgrid(np.linspace(-9, 4, 261), np.linspace(-4, 1, 101))
    sds = np.sqrt(np.exp(2 * walk)[..., None] * variances + np.exp(2 * noise)[..., None])
    prior = walk - np.exp(2 * walk) / 2 + noise - np.exp(noise)
    return softmax(prior + stats.norm.logpdf(parts, 0, sds).sum(axis=-1))[walk > 0.5].sum()


def fitted(data, **options):
    return se.fit("y ~ rw2(t)", data, family="gaussian", priors=PRIORS, seed=1, **options)


def rough(fit):
    return np.log(fit.parameters["rw2_sigma"]) > 0.5


@pytest.mark.parametrize("amplitude", [3, 3.5])
def test_the_chains_give_each_mode_its_share(amplitude):
    data = seasonal(amplitude)
    chance, fit = chance_of_a_rough_walk(data["y"]), fitted(data, ess=2000, engine="sparse")
    assert 0.05 < chance < 0.95
    assert fit.converged
    assert_mean(fit.summarise({"rough": rough(fit)}), "rough", chance)
    assert rough(fitted(data, engine="laplace")).mean() == pytest.approx(chance, abs=0.1)


def test_a_far_mode_that_holds_everything_is_found():
    data = seasonal(8)
    assert chance_of_a_rough_walk(data["y"]) > 0.9999
    assert rough(fitted(data)).all()


def test_nuts_does_not_pass_in_the_lesser_mode():
    with pytest.warns(se.ConvergenceWarning):
        fit = fitted(seasonal(8), engine="nuts", chains=1)
    assert rough(fit).mean() < 0.5
    assert "missed one of the posterior's modes" in str(fit.verdict)


def test_an_autoregression_finds_the_slow_mode_that_holds_everything():
    t = np.arange(500)
    y = np.sin(t / 25) + np.sin(np.pi * t / 2) + np.random.default_rng(0).normal(0, 0.05, 500)
    y, line = y / y.std(), np.linspace(0, 9, 28)
    sigma, noise = np.meshgrid(np.linspace(-3, 2, 60), np.linspace(-9, 0, 120))

    def log_mass(logit):
        rho = 2 * expit(logit) - 1
        variances, vectors = np.linalg.eigh(rho ** abs(t[:, None] - t))
        sds = np.sqrt(np.exp(2 * sigma)[..., None] * variances + np.exp(2 * noise)[..., None])
        prior = sigma - np.exp(2 * sigma) / 2 + noise - np.exp(noise) + np.log(1 - rho**2)
        return logsumexp(prior - (np.log(sds) + (y @ vectors / sds) ** 2 / 2).sum(axis=-1))

    weights = softmax([log_mass(logit) for logit in line])
    fit = se.fit("y ~ 0 + ar1(t)", pd.DataFrame({"t": t, "y": y}), family="gaussian", seed=1)
    assert_mean(fit.summary(), "ar1_rho", weights @ (2 * expit(line) - 1))
