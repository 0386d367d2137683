"""The sparse engine against closed forms, quadrature, dense algebra and other libraries."""

import numpy as np
import pandas as pd
import pytest
import scipy.linalg
from scipy import stats
from scipy.special import expit, logsumexp

import spatialepi as se
from spatialepi.inference.latent import Latent
from spatialepi.inference.surrogate import Surrogate
from tests.graphs import archipelago
from tests.studies import assert_mean, counts, island_graph


def grid_moments(log_density, **axes):
    """Posterior means by summing over a grid."""
    points = dict(zip(axes, np.meshgrid(*axes.values(), indexing="ij"), strict=True))
    heights = log_density(*points.values())
    weights = np.exp(heights - logsumexp(heights))
    return {name: (weights * values).sum() for name, values in points.items()}


def test_a_flat_intercept_gives_the_gamma_posterior():
    data = pd.DataFrame({"cases": [0, 2, 1], "people": [10.0, 30, 20]})
    priors = {"Intercept": se.Prior("Flat")}
    fit = se.fit("cases ~ 1", data, population="people", priors=priors, ess=4000, seed=1)
    rates = np.exp(fit.parameters["Intercept"])
    assert stats.kstest(rates[::9], stats.gamma(3, scale=1 / 60).cdf).pvalue > 0.001
    assert_mean(fit.rates(), 0, 3 / 60)


def test_small_counts_and_ranges_with_an_effect_each_against_quadrature():
    cells = ["0", "0", "1-4", "7", "0", "0-2", "", "15", "1", "1-4"]
    low, high = np.array([[0, 0, 1, 7, 0, 0, 15, 1, 1], [0, 0, 4, 7, 0, 2, 15, 1, 4]])
    z = np.linspace(-7, 7, 281)

    def log_density(intercept, sigma):
        mean = 1.5 * np.exp(intercept[..., None] + sigma[..., None] * z)
        rows = (
            stats.poisson.cdf(b, mean) - stats.poisson.cdf(a - 1, mean)
            for a, b in zip(low, high, strict=True)
        )
        likelihood = sum(np.log(row @ stats.norm.pdf(z) + 1e-300) for row in rows)
        return likelihood + stats.norm.logpdf(intercept, 0, 2) + stats.halfnorm.logpdf(sigma)

    data = pd.DataFrame({"cases": cells, "e": 1.5, "row": range(10)})
    priors = {"Intercept": se.Prior("Normal", sigma=2)}
    fit = se.fit("cases ~ iid(row)", data, expected="e", priors=priors, ess=4000, seed=1)
    axes = {"Intercept": np.linspace(-5, 3, 41), "iid_sigma": np.linspace(0.05, 4.95, 50)}
    for name, mean in grid_moments(log_density, **axes).items():
        assert_mean(fit.summary(), name, mean)


def test_negative_binomial_with_its_default_prior_against_quadrature():
    y = np.array([0, 3, 1, 19, 4, 0, 8, 2, 31, 5, 1, 0])

    def log_density(intercept, log_alpha):
        alpha, mean = np.exp(log_alpha)[..., None], np.exp(intercept)[..., None]
        prior = -np.exp(-log_alpha / 2) - log_alpha / 2
        prior += stats.norm.logpdf(intercept, np.log((y.sum() + 0.5) / 12), 2.5)
        return prior + stats.nbinom.logpmf(y, alpha, alpha / (alpha + mean)).sum(axis=-1)

    fit = se.fit("y ~ 1", pd.DataFrame({"y": y}), family="negative_binomial", ess=3000, seed=1)
    found = fit.summarise({"mu": fit.parameters["Intercept"], "a": np.log(fit.parameters["alpha"])})
    axes = {"mu": np.linspace(-1, 7, 200), "a": np.linspace(-5, 5, 200)}
    for name, mean in grid_moments(log_density, **axes).items():
        assert_mean(found, name, mean)


def test_zero_inflation_against_quadrature():
    y = np.array([0, 0, 0, 2, 0, 1, 4, 0, 3, 0, 1, 2])

    def log_density(intercept, psi):
        mass = psi[..., None] * stats.poisson.pmf(y, np.exp(intercept)[..., None])
        mass += (1 - psi[..., None]) * (y == 0)
        return np.log(mass).sum(axis=-1) + stats.norm.logpdf(intercept)

    options = {"family": "zero_inflated_poisson", "priors": {"Intercept": se.Prior("Normal")}}
    fit = se.fit("y ~ 1", pd.DataFrame({"y": y}), ess=3000, seed=1, **options)
    axes = {"Intercept": np.linspace(-2, 3, 200), "psi": np.linspace(0.0025, 0.9975, 200)}
    for name, mean in grid_moments(log_density, **axes).items():
        assert_mean(fit.summary(), name, mean)


@pytest.mark.parametrize(("family", "trials"), [("bernoulli", 1), ("binomial", 3)])
def test_a_separated_logistic_model_against_quadrature(family, trials):
    x = np.array([2.0, 3, 4, 5, 6, 7, 8, 9])
    data = pd.DataFrame({"y": trials * (x > 5), "x": x, "n": trials})

    def log_density(intercept, slope):
        chance = expit(intercept[..., None] + slope[..., None] * x)
        prior = stats.norm.logpdf(intercept, -1, 5) + stats.norm.logpdf(slope, 0, 2)
        return prior + stats.binom.logpmf(data["y"].to_numpy(), trials, chance).sum(axis=-1)

    priors = {"Intercept": se.Prior("Normal", mu=-1, sigma=5), "x": se.Prior("Normal", sigma=2)}
    options = {"trials": "n" if trials > 1 else None, "priors": priors}
    fit = se.fit("y ~ x", data, family=family, ess=3000, seed=1, **options)
    axes = {"Intercept": np.linspace(-30, 8, 300), "x": np.linspace(-2, 7, 300)}
    for name, mean in grid_moments(log_density, **axes).items():
        assert_mean(fit.summary(), name, mean)


def bym2_covariance(sigma, rho):
    """The archipelago's BYM2 covariance, with intercepts for the chain and the pair."""
    weights = archipelago().toarray()
    laplacian, blocks = np.diag(weights.sum(axis=1)) - weights, []
    for part, offshore in [(slice(20), 0), (slice(20, 24), 1), (slice(24, 26), 1)]:
        inverse = np.linalg.pinv(laplacian[part, part])
        blocks.append(sigma**2 * rho * inverse / stats.gmean(inverse.diagonal()) + offshore)
    structured = scipy.linalg.block_diag(*blocks, sigma**2 * rho * np.eye(2))
    return structured + sigma**2 * (1 - rho) * np.eye(28)


@pytest.mark.parametrize("repeats", [1, 2], ids=["row effects eliminated", "all in the factor"])
def test_the_marginal_density_of_a_gaussian_model_against_dense_algebra(repeats):
    graph = island_graph()
    data = counts(np.repeat(graph.ids, repeats)).assign(
        y=lambda d: d["cases"] / d["cases"].std(ddof=0)
    )
    priors = {"Intercept": se.Prior("Normal", mu=1, sigma=3), "x": se.Prior("Normal", sigma=0.5)}
    spec = se.model("y ~ x + bym2(id)", data, graph=graph, family="gaussian", priors=priors).spec
    assert (spec.row_block is None) == (repeats == 2)
    theta = np.array([[-1, 0, -0.5], [0.3, 14, -1], [-0.2, -14, 0.2], [-7, 2, 0], [1, 1, -4.0]])
    surrogate = Surrogate(Latent(spec, 1, 1))
    surrogate.begin(theta[0])

    def expected(log_sigma, logit_rho, log_noise):
        sigma, rho, noise = np.exp(log_sigma), expit(logit_rho), np.exp(log_noise)
        covariance = np.kron(bym2_covariance(sigma, rho), np.ones((repeats, repeats)))
        covariance += 9 + 0.25 * np.outer(data["x"], data["x"]) + noise**2 * np.eye(len(data))
        prior = -(sigma**2) / 2 - noise + np.log(sigma * rho * (1 - rho) * noise)
        return prior + stats.multivariate_normal.logpdf(data["y"], np.ones(len(data)), covariance)

    gaps = surrogate.log_density(theta) - [expected(*point) for point in theta]
    assert np.ptp(gaps) < 1e-3


@pytest.mark.parametrize("terms", ["x + g", "g + x", "0 + g"])
def test_the_coefficients_of_a_factor_with_many_levels_against_dense_algebra(terms):
    rng = np.random.default_rng(4)
    data = pd.DataFrame({"g": rng.choice(list("aaabbbcdefghijk"), 300), "x": rng.normal(3, 1, 300)})
    data["y"] = data["x"] + (data["g"] > "e") + rng.normal(size=300)
    priors = {"common": se.Prior("Normal", mu=0.5, sigma=0.3)}
    fit = se.fit(f"y ~ {terms}", data, family="gaussian", priors=priors, ess=3000, seed=1)
    fixed = fit.spec.coefficients
    means, sds = np.array([[p.params["mu"], p.params["sigma"]] for p in fixed.priors.values()]).T
    root = np.linalg.inv(fixed.from_prior_scale) / sds[:, None]
    # Given each draw's noise, the coefficients are those of a ridge regression.
    design, noise = fixed.design, fit.parameters["sigma"][:, None, None]
    precision = root.T @ root + design.T @ design / noise**2
    pull = root.T @ (means / sds) + design.T @ data["y"].to_numpy() / noise[:, 0] ** 2
    gaps = fit.draws.coefficients.T - np.linalg.solve(precision, pull[..., None])[..., 0]
    white = np.einsum("di,dij->dj", gaps, np.linalg.cholesky(precision))
    assert abs(white.mean(axis=0)).max() < 0.06
    np.testing.assert_allclose(np.cov(white.T), np.eye(len(means)), atol=0.08)


def test_constraints_hold_in_every_draw():
    graph = island_graph()
    fit = se.fit("cases ~ bym2(id)", counts(graph.ids), graph=graph, expected="expected", seed=1)
    for component in np.split(fit.draws.effects["bym2_spatial"], [20, 24, 26])[:3]:
        assert abs(component.sum(axis=0)).max() < 1e-8


def test_varying_intercepts_against_statsmodels():
    import statsmodels.formula.api as smf

    rng = np.random.default_rng(3)
    group = np.repeat(np.arange(60), rng.integers(2, 30, 60))
    x = rng.normal(size=len(group))
    y = 50 + 2 * x + 4 * rng.normal(size=60)[group] + 5 * rng.normal(size=len(group))
    data = pd.DataFrame({"y": y, "x": x, "g": group})
    mixed = smf.mixedlm("y ~ x", data, groups="g").fit()
    fit = se.fit("y ~ x + iid(g)", data, family="gaussian", ess=4000, seed=1)
    summary, effects = fit.summary(), fit.draws.effects["iid"]
    predicted = np.array([mixed.random_effects[k].iloc[0] for k in range(60)])
    assert (abs(effects.mean(axis=1) - predicted) < 0.1 * effects.std(axis=1)).all()
    np.testing.assert_allclose(summary["mean"][:2], mixed.fe_params, atol=0.04)
    np.testing.assert_allclose(summary["sd"][:2], mixed.bse_fe, rtol=0.06)
    assert summary.loc["iid_sigma", "median"] == pytest.approx(mixed.cov_re.iloc[0, 0] ** 0.5, 0.03)
    assert summary.loc["sigma", "median"] == pytest.approx(mixed.scale**0.5, 0.01)


def test_an_unidentified_ridge_against_dense_algebra():
    """With one row to an area, only the sum of the two independent variances is identified."""
    y = np.random.default_rng(2).normal(size=400)
    y, log_scale = y / y.std(), np.linspace(-9, 0.5, 1500)

    def log_density(log_effect, log_noise):
        variance = np.exp(2 * log_effect) + np.exp(2 * log_noise)
        prior = log_effect - np.exp(2 * log_effect) / 2 + log_noise - np.exp(log_noise)
        return prior - 399 / 2 * np.log(variance) - 400 / (2 * variance)

    data, flat = pd.DataFrame({"y": y, "row": range(400)}), {"Intercept": se.Prior("Flat")}
    fit = se.fit("y ~ iid(row)", data, family="gaussian", priors=flat, ess=2000, seed=1)
    found = fit.summarise({name: np.log(fit.parameters[name]) for name in ("iid_sigma", "sigma")})
    for name, mean in grid_moments(log_density, iid_sigma=log_scale, sigma=log_scale).items():
        assert_mean(found, name, mean)
    assert fit.engine == "sparse"


def test_rounding_error_near_a_zero_variance_cannot_attract_a_chain():
    data = pd.DataFrame({"y": np.random.default_rng(2).normal(size=50), "row": range(50)})
    surrogate = Surrogate(Latent(se.model("y ~ iid(row)", data, family="gaussian").spec, 1, 1))
    surrogate.begin(np.zeros(2))
    heights = surrogate.log_density(np.array([[0.0, -k] for k in range(4, 40)]))
    assert (heights[1:] <= heights[:-1]).all()


def test_laplace_keeps_the_spread_where_rows_say_little():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({"y": rng.poisson(0.2 * np.exp(rng.normal(size=600))), "row": range(600)})
    z = np.linspace(-6, 6, 121)

    def log_density(intercept, sigma):
        mean = np.exp(intercept[..., None] + sigma[..., None] * z)
        rows = data["y"].value_counts().items()
        likelihood = sum(
            n * np.log(stats.poisson.pmf(y, mean) @ stats.norm.pdf(z)) for y, n in rows
        )
        return likelihood - sigma**2 / 2

    grid = dict(zip(["Intercept", "iid_sigma"], np.mgrid[-3:-0.8:60j, 0.3:2:60j], strict=True))
    weights = np.exp(log_density(*grid.values()) - logsumexp(log_density(*grid.values())))
    flat = {"Intercept": se.Prior("Flat")}
    summary = se.fit("y ~ iid(row)", data, priors=flat, engine="laplace", seed=1).summary()
    for name, values in grid.items():
        mean = (weights * values).sum()
        sd = np.sqrt((weights * (values - mean) ** 2).sum())
        assert summary.loc[name, "mean"] == pytest.approx(mean, abs=0.3 * sd)
        assert summary.loc[name, "sd"] == pytest.approx(sd, rel=0.2)


def test_sites_that_are_straight_lines_do_not_carry_the_engines_away():
    data = pd.DataFrame({"y": ["1-9"] * 17 + ["0", "0", "11"], "row": range(20)})
    model = se.model("y ~ iid(row)", data, family="zero_inflated_poisson")
    exact, approximate = (model.fit(engine=e, seed=1).summary() for e in ("sparse", "laplace"))
    assert exact.attrs["converged"]
    assert (abs(approximate["mean"] - exact["mean"]) < exact["sd"]).all()
