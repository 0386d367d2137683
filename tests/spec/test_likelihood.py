import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logsumexp

from spatialepi.spec.families import family_named
from spatialepi.spec.likelihood import BLOCK, evaluate, likelihood_rows, pointwise
from spatialepi.spec.outcome import Outcome


def zero_inflated(y, size, eta, psi):
    poisson = np.log(psi) + stats.poisson.logpmf(y, size * np.exp(eta))
    return np.where(y == 0, np.logaddexp(np.log1p(-psi), poisson), poisson)


def negative_binomial(y, size, eta, alpha):
    return stats.nbinom.logpmf(y, alpha, alpha / (alpha + size * np.exp(eta)))


COUNTS = [
    ("poisson", 0.0, lambda y, size, eta, _: stats.poisson.logpmf(y, size * np.exp(eta))),
    ("negative_binomial", 0.7, negative_binomial),
    ("negative_binomial", 5e3, negative_binomial),
    ("negative_binomial", 1e15, lambda y, n, eta, _: stats.poisson.logpmf(y, n * np.exp(eta))),
    ("zero_inflated_poisson", 0.6, zero_inflated),
    ("binomial", 0.0, lambda y, size, eta, _: stats.binom.logpmf(y, size, expit(eta))),
]
CELLS = [(0, 0), (3, 3), (400, 400), (1, 9), (0, 4), (0, 1), (7, 8), (1, 2000)]


def one_row(name, low, high, size):
    outcome = Outcome("y", *np.array([[low], [high], [size], [0.0]], float))
    return likelihood_rows(family_named(name), outcome, slice(None))


@pytest.mark.parametrize(("name", "parameter", "log_mass"), COUNTS)
@pytest.mark.parametrize(("low", "high"), CELLS)
def test_counts_and_ranges_against_scipy(name, parameter, log_mass, low, high):
    size, etas = 2500.0, np.array([-14.0, -7.0, -5.5, -2.0, 0.3])
    rows, ys = one_row(name, low, high, size), np.arange(low, high + 1)[:, None]

    def expected(eta):
        return logsumexp(log_mass(ys, size, eta, parameter), axis=0)

    found = pointwise(rows, etas[None], np.full(5, parameter))[0]
    np.testing.assert_allclose(found, expected(etas), rtol=1e-8, atol=1e-8)
    values, slopes = np.empty((2, len(etas)))
    for k in range(len(etas)):
        evaluate(rows, 0, etas[k : k + 1], parameter, values[k:], slopes[k:])
    differences = (expected(etas + 1e-4) - expected(etas - 1e-4)) / 2e-4
    np.testing.assert_allclose(slopes, differences, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(("name", "parameter", "log_mass"), COUNTS)
def test_counts_and_ranges_mixed_over_several_blocks(name, parameter, log_mass):
    rng, count = np.random.default_rng(0), 2 * BLOCK + 37
    low = rng.integers(0, 6, count).astype(float)
    high, size = low + rng.choice([0, 0, 1, 8], count), rng.integers(20, 60, count).astype(float)
    rows = likelihood_rows(family_named(name), Outcome("y", low, high, size, 0 * low), slice(None))
    eta = rng.normal(-2, 1, (count, 3))
    expected = [
        logsumexp(log_mass(np.arange(a, b + 1)[:, None], n, at, parameter), axis=0)
        for a, b, n, at in zip(low, high, size, eta, strict=True)
    ]
    np.testing.assert_allclose(pointwise(rows, eta, np.full(3, parameter)), expected, atol=1e-8)


def test_gaussian_against_scipy():
    eta, sigma = np.array([0.0, 2.0]), np.array([0.5, 3.0])
    found = pointwise(one_row("gaussian", 1.5, 1.5, 1), eta[None], sigma)[0]
    np.testing.assert_allclose(found, stats.norm.logpdf(1.5, eta, sigma))


@pytest.mark.parametrize(("name", "parameter", "log_mass"), COUNTS)
def test_simulation_and_rate_follow_the_mass_function(name, parameter, log_mass):
    family, eta = family_named(name), np.full(40_000, -1.5)
    drawn = family.simulate(np.random.default_rng(0), 12.0, eta, parameter)
    mass = np.exp(log_mass(np.arange(200), 12.0, -1.5, parameter))
    np.testing.assert_allclose(np.bincount(drawn, minlength=200) / len(eta), mass, atol=0.01)
    assert 12 * family.rate(eta, parameter)[0] == pytest.approx(mass @ np.arange(200))
