import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import pytest
from scipy import stats

import spatialepi as se
from spatialepi.inference.preconditioned import approximate_modes, precondition
from spatialepi.inference.translation import translate
from tests.graphs import archipelago
from tests.priors.evaluation import INTERPRETED, evaluator

GRAPH = se.Adjacency.from_scipy(archipelago(), ids=[f"a{i:02}" for i in range(28)])
RNG = np.random.default_rng(0)
DATA = pd.DataFrame(
    {
        "id": GRAPH.ids,
        "x": RNG.normal(50, 10, len(GRAPH)),
        "v": RNG.normal(0, 1, len(GRAPH)),
        "y": RNG.poisson(RNG.gamma(4, 5, len(GRAPH))),
    }
)


def prior_draws(model, *names):
    variables = [model[name] for name in names]
    return pm.draw(variables, 600, random_seed=1, mode=INTERPRETED)


def test_the_model_is_named_and_labelled_as_the_summary_is():
    model = se.model("y ~ I(x / 10) + bym2(id)", DATA, graph=GRAPH).to_pymc()
    assert {"Intercept", "bym2_sigma", "bym2_rho", "y"} <= set(model.named_vars)
    assert model.named_vars_to_dims["bym2_spatial"] == ("id",)
    assert model.coords["id"] == tuple(GRAPH.ids)
    with model:
        prior = pm.sample_prior_predictive(3, compile_kwargs={"mode": INTERPRETED})
    assert prior.prior_predictive["y"].shape == (1, 3, len(GRAPH))


def test_priors_hold_on_the_scales_that_they_were_given_on():
    priors = {
        "Intercept": se.Prior("StudentT", nu=5, mu=2, sigma=0.1),
        "leroux_precision": se.Prior("Gamma", alpha=3, beta=2),
        "leroux_rho": se.Prior("Normal", mu=0.9, sigma=0.3),
        "iid_sigma": se.Prior("Cauchy", alpha=0, beta=2),
    }
    model = se.model("y ~ x + leroux(id) + iid(id)", DATA, graph=GRAPH, priors=priors).to_pymc()
    level, sigma, rho, iid = prior_draws(
        model, "Intercept", "leroux_sigma", "leroux_rho", "iid_sigma"
    )
    for draws, expected in [
        (level, stats.t(5, 2, 0.1)),
        (sigma**-2, stats.gamma(3, scale=0.5)),
        (rho, stats.truncnorm(-3, 1 / 3, 0.9, 0.3)),
        (iid, stats.halfcauchy(0, 2)),
    ]:
        assert stats.kstest(draws, expected.cdf).pvalue > 0.001


def test_many_coefficients_become_one_labelled_vector_in_their_own_order():
    priors = {"x": se.Prior("Uniform", lower=7, upper=8)}
    spec = se.model("y ~ x + C(level)", DATA.assign(level=np.arange(28) // 2), priors=priors).spec
    model, _, beta, _ = translate(spec)
    assert len(model.free_RVs) == 3
    assert 7 < pm.draw(beta, mode=INTERPRETED)[spec.coefficients.names.index("x")] < 8


def density_in_common_terms(translation):
    """Return a function of the sampler's coordinates: the parameters, and their log-density."""
    model, values, beta, effects = translation
    parts = [*(value[None] for value in values.values()), beta, *effects.values()]
    (parameters,) = model.replace_rvs_by_values([pt.concatenate(parts)])
    return evaluator(model.value_vars, [parameters, model.logp()])


@pytest.mark.parametrize(
    "slope",
    [se.Prior("LogNormal", mu=-4), se.Prior("Uniform", lower=-0.05, upper=0.0), se.Prior("Flat")],
    ids=lambda prior: prior.name,
)
def test_preconditioning_changes_the_coordinates_and_not_the_posterior(slope):
    """The density there must be the dense model's, times the volume that the map stretches."""
    data = DATA.assign(y=DATA["y"].mask(DATA.index == 3))
    formula, priors = "y ~ x + leroux(id) + iid(id)", {"x": slope}
    spec = se.model(formula, data, graph=GRAPH, priors=priors).spec
    translation = precondition(spec, approximate_modes(spec, 1)[0])
    found, n = density_in_common_terms(translation), len(GRAPH)
    laplacian = np.diag(GRAPH.matrix.sum(axis=1)) - GRAPH.matrix.toarray()

    def at(point):
        return found(*point[:3], point[3 : n + 5], point[n + 5 :])

    def dense(parameters):
        (sigma, rho, iid, level, beta), (u, e) = parameters[:5], parameters[5:].reshape(2, n)
        covariance = sigma**2 * np.linalg.inv(rho * laplacian + (1 - rho) * np.eye(n))
        centred = level + beta * spec.coefficients.means[1]
        return (
            stats.halfnorm.logpdf([sigma, iid]).sum()
            + spec.coefficients.priors["centered_intercept"].log_kernel(centred)
            + slope.log_kernel(beta)
            + stats.multivariate_normal(cov=covariance).logpdf(u)
            + stats.norm(0, iid).logpdf(e).sum()
            + np.nansum(stats.poisson.logpmf(data["y"], np.exp(level + beta * data["x"] + u + e)))
        )

    gaps = []
    for point in np.random.default_rng(1).standard_normal((3, 2 * n + 5)):
        parameters, density = at(point)
        jacobian = [(at(point + step)[0] - parameters) / 1e-7 for step in 1e-7 * np.eye(len(point))]
        gaps.append(density - dense(parameters) - np.linalg.slogdet(jacobian)[1])
    assert np.ptp(gaps) < 1e-3
