from itertools import product

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
import scipy.sparse as sp
import scipy.stats
from scipy.sparse.csgraph import connected_components

import spatialepi as se
from tests.graphs import archipelago, lattice
from tests.priors.evaluation import INTERPRETED, evaluator


def weighted_archipelago():
    """Shuffled, so that no component is a run of positions."""
    rng, upper = np.random.default_rng(0), np.triu(archipelago().toarray())
    upper, order = upper * rng.uniform(0.5, 2, upper.shape), rng.permutation(len(upper))
    return (upper + upper.T)[order][:, order]


W = weighted_archipelago()
N = len(W)
GRAPH = se.Adjacency.from_scipy(sp.csr_array(W), ids=[f"a{i}" for i in range(N)])
DEGREE, EYE = W.sum(axis=1), np.eye(N)
LAPLACIAN = np.diag(DEGREE) - W
LABELS = connected_components(W)[1]
SAME = LABELS[:, None] == LABELS
OFFSHORE = SAME * np.isin(SAME.sum(axis=1), [2, 4])
UNSCALED = np.linalg.pinv(LAPLACIAN, rtol=1e-10) + np.diag(DEGREE == 0)
SCALED = UNSCALED / np.exp(SAME @ np.log(np.diag(UNSCALED)) / SAME.sum(axis=1))
MEAN = np.linspace(-7, -5, N)

#: The prior, its arguments, and its covariance without the components' intercepts.
CASES = {
    "icar": ("ICAR", {"sigma": 0.7}, 0.49 * SCALED),
    "unscaled": ("ICAR", {"sigma": 2.0, "scale": False}, 4 * UNSCALED),
    "bym": ("BYM", {"spatial_sigma": 0.5, "iid_sigma": 0.2}, 0.25 * SCALED + 0.04 * EYE),
    "bym2": ("BYM2", {"sigma": 2.0, "rho": 0.75}, 3 * SCALED + EYE),
    "bym2 at 0": ("BYM2", {"sigma": 2.0, "rho": 0}, 4 * EYE),
    "bym2 at 1": ("BYM2", {"sigma": 2.0, "rho": 1}, 4 * SCALED),
    "leroux": (
        "Leroux",
        {"sigma": 2.0, "rho": 0.9},
        4 * np.linalg.inv(0.9 * LAPLACIAN + 0.1 * EYE),
    ),
    "car": (
        "ProperCAR",
        {"sigma": 0.5, "rho": 0.9},
        0.25 * np.linalg.inv(np.diag(DEGREE + (DEGREE == 0)) - 0.9 * W),
    ),
}


def built(case, **options):
    prior, arguments, _ = CASES[case]
    with pm.Model() as model:
        return model, getattr(se.priors, prior)("x", GRAPH, **arguments, **options)


def whole_covariance(case):
    prior, _, covariance = CASES[case]
    return covariance + OFFSHORE * (prior in ("ICAR", "BYM", "BYM2"))


def in_every_form(cases):
    partly = [(case, "partly") for case in cases if case.startswith("bym")]
    return pytest.mark.parametrize(("case", "centered"), [*product(cases, [False, True]), *partly])


@in_every_form(CASES)
def test_what_the_sampler_sees_implies_the_dense_mean_and_covariance(case, centered):
    """The density is quadratic and the effect linear in the coordinates, so this is exact."""
    model, x = built(case, mu=MEAN, centered=centered)
    values = model.value_vars
    ends = np.cumsum([model.initial_point()[value.name].size for value in values])
    slope = pt.concatenate(pytensor.grad(model.logp(), values))
    both = evaluator(values, [slope, *model.replace_rvs_by_values([x])])
    at_zero, *at_axes = (both(*np.split(p, ends[:-1])) for p in np.eye(ends[-1] + 1)[:, 1:])
    slopes, effects = (np.array(part) for part in zip(*at_axes, strict=True))
    spread, jacobian = np.linalg.inv(at_zero[0] - slopes), effects - at_zero[1]
    np.testing.assert_allclose(at_zero[1] + at_zero[0] @ spread @ jacobian, MEAN, atol=1e-6)
    np.testing.assert_allclose(jacobian.T @ spread @ jacobian, whole_covariance(case), atol=1e-5)


@in_every_form(["icar", "bym2", "leroux"])
def test_draws_are_standard_normal_once_whitened_densely(case, centered):
    draws = pm.draw(built(case, centered=centered)[1], 2000, random_seed=1, mode=INTERPRETED)
    variances, axes = np.linalg.eigh(whole_covariance(case))
    free = variances > 1e-9
    white = draws @ axes[:, free] / np.sqrt(variances[free])
    assert abs(white.T @ white / 2000 - np.eye(free.sum())).max() < 5 * np.sqrt(2 / 2000)
    assert abs(draws @ axes[:, ~free]).max(initial=0) < 1e-9


@pytest.mark.parametrize("prior", ["ICAR", "BYM2", "Leroux", "ProperCAR"])
def test_centred_forms_leave_the_priors_of_sigma_and_rho_unchanged(prior):
    """Integrating the coordinates out in closed form must give 1 at every sigma and rho."""
    given = {"sigma": pt.dscalar()} | ({} if prior == "ICAR" else {"rho": pt.dscalar()})
    plain = {"component_intercepts": False} if prior in ("ICAR", "BYM2") else {}
    with pm.Model() as model:
        getattr(se.priors, prior)("x", GRAPH, **given, **plain, centered=True)
    (value,), density = model.value_vars, model.logp()
    found = evaluator([value, *given.values()], [density, pytensor.grad(density, value)])
    size = N - 3 * (prior == "ICAR")
    for point in ([0.05, 0.2], [3.0, 0.99]):
        point = point[: len(given)]
        curvature = -np.array([found(axis, *point)[1] for axis in np.eye(size)])
        volume = -0.5 * np.linalg.slogdet(curvature / (2 * np.pi))[1]
        assert found(np.zeros(size), *point)[0] + volume == pytest.approx(0, abs=1e-5)


def test_the_partly_centred_form_integrates_to_one_at_every_sigma_and_rho():
    given = [pt.dscalar(), pt.dscalar()]
    with pm.Model() as model:
        se.priors.BYM2("x", GRAPH, *given, component_intercepts=False, centered="partly")
    (value,), density = model.value_vars, model.logp()
    found = evaluator([value, *given], [density, pytensor.grad(density, value)])
    for point in ([0.05, 0.2], [3.0, 0.99]):
        curvature = -np.array([found(axis, *point)[1] for axis in np.eye(2 * N)])
        volume = -0.5 * np.linalg.slogdet(curvature / (2 * np.pi))[1]
        assert found(np.zeros(2 * N), *point)[0] + volume == pytest.approx(0, abs=1e-5)


def test_the_partly_centred_form_has_the_gradient_of_its_density():
    """A lattice gives clusters of clusters, and the archipelago constraints and islands."""
    graph = se.Adjacency.from_scipy(sp.block_diag([lattice(15, 12), sp.csr_array(W)]))
    rng = np.random.default_rng(0)
    with pm.Model() as model:
        x = se.priors.BYM2("x", graph, centered="partly")
        pm.Poisson("y", 5 * pt.exp(x), observed=rng.poisson(5, len(graph)))
    values, density = model.value_vars, model.logp()
    found = evaluator(values, [density, *pytensor.grad(density, values)])
    point = [rng.normal(size=np.shape(model.initial_point()[v.name])) / 2 for v in values]
    for k, slope in enumerate(found(*point)[1:]):
        step = 1e-5 * rng.normal(size=slope.shape)
        up, down = (found(*point[:k], point[k] + s, *point[k + 1 :])[0] for s in (step, -step))
        assert (up - down) / 2 == pytest.approx((slope * step).sum(), rel=1e-6)


def test_the_partly_centred_form_of_islands_alone_is_independent_noise():
    graph = se.Adjacency.from_scipy(sp.csr_array((20, 20)))
    with pm.Model() as model:
        x = se.priors.BYM2("x", graph, 2.0, 0.3, centered="partly")
    assert pm.draw(x, 500, random_seed=1, mode=INTERPRETED).std() == pytest.approx(2, rel=0.03)
    assert np.isfinite(evaluator(model.value_vars, [model.logp()])(np.ones(40)))


@pytest.mark.parametrize(
    ("shapes", "in_mu", "partly"),
    [([], 0, True), ([()], 0, True), ([(), 3], 0, True), ([(), 3], 2, False), ([3, ()], 1, False),
     ([3, 2], 1, True)],
)  # fmt: skip
def test_a_large_map_is_partly_centred_unless_mu_holds_the_slopes(shapes, in_mu, partly):
    graph = se.Adjacency.from_scipy(lattice(25, 20))
    with pm.Model() as model:
        parts = [pm.Normal(f"b{k}", shape=shape).sum() for k, shape in enumerate(shapes)]
        se.priors.BYM2("x", graph, pm.HalfNormal("sigma"), mu=sum(parts[:in_mu]) * np.ones(500))
    assert ("x_z" in model.named_vars) == partly


def test_bym2_density_and_its_gradient_match_the_dense_ones():
    sigma, rho, point = pt.dscalar(), pt.dscalar(), np.random.default_rng(0).standard_normal(N)
    with pm.Model():
        x = se.priors.BYM2("x", GRAPH, sigma, rho, component_intercepts=False, centered=True)
    density = pm.logp(x, point)
    found = evaluator([sigma, rho], [density, *pytensor.grad(density, [sigma, rho])])(0.8, 0.6)

    def dense(sigma, rho):
        covariance = sigma**2 * (rho * SCALED + (1 - rho) * EYE)
        return scipy.stats.multivariate_normal(cov=covariance).logpdf(point)

    steps = [dense(0.8001, 0.6) - dense(0.7999, 0.6), dense(0.8, 0.6001) - dense(0.8, 0.5999)]
    assert found == pytest.approx([dense(0.8, 0.6), *np.divide(steps, 2e-4)], rel=1e-5)


@pytest.mark.parametrize("centered", [True, "partly"])
def test_second_derivatives_that_would_be_wrong_are_refused(centered):
    model = built("bym2", centered=centered)[0]
    with pytest.raises(NotImplementedError):
        model.d2logp(negate_output=False)


def test_several_priors_share_or_add_dimensions_also_in_nested_models():
    other = se.Adjacency.from_scipy(lattice(2, 3))
    with pm.Model() as model:
        se.priors.BYM2("a", GRAPH, rho=se.Prior("PC", u=0.3, alpha=0.8))
        with pm.Model("women"):
            se.priors.BYM("b", GRAPH, centered=True)
            se.priors.Leroux("c", other, sigma=se.Prior("PC", u=0.5, alpha=0.1))
        prior = pm.sample_prior_predictive(
            1000, random_seed=1, compile_kwargs={"mode": INTERPRETED}
        ).prior
    assert list(prior["a"].area) == list(prior["women::b"].area) == list(GRAPH.ids)
    assert prior["women::c"].dims[-1] == "area_2"
    assert {"a_sigma", "women::b_iid_sigma", "women::c_rho"} <= set(model.named_vars)
    assert float((prior["a_rho"] < 0.3).mean()) == pytest.approx(0.8, abs=0.045)
    assert float((prior["women::c_sigma"] > 0.5).mean()) == pytest.approx(0.1, abs=0.035)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"graph": W}, "se.Adjacency"),
        ({"sigma": -1}, "x_sigma must be a positive"),
        ({"sigma": se.Prior("Normal")}, "cannot be its prior"),
        ({"rho": 1.5}, "x_rho must be"),
        ({"rho": np.ones(N)}, "x_rho must be"),
        ({"mu": np.zeros(3)}, "one value for each"),
        ({"dims": "backwards"}, "in that order"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with (
        pm.Model(coords={"backwards": GRAPH.ids[::-1]}),
        pytest.raises(se.InputError, match=message),
    ):
        se.priors.BYM2("x", **({"graph": GRAPH} | arguments))


@pytest.mark.parametrize(
    ("sampler", "centered"), [("nutpie", None), ("nutpie", "partly"), ("pymc", True)]
)
def test_scotland_matches_the_published_stan_fit(reference, sampler, centered):
    """Morris, "Spatial Models in Stan", BYM2 on the connected graph."""
    data = pd.read_csv(reference / "scotland_lip" / "data.csv")
    edges = pd.read_csv(reference / "scotland_lip" / "edges_connected.csv")
    graph = se.Adjacency.from_edges(edges, ids=data["id"])
    with pm.Model():
        line = pm.Normal("beta0", 0, 5) + pm.Normal("beta1", 0, 5) * data["aff_pct"].to_numpy() / 10
        sigma, rho = pm.HalfNormal("sigma", 5), pm.Beta("rho", 0.5, 0.5)
        effect = se.priors.BYM2("effect", graph, sigma, rho, centered=centered)
        mean = data["expected"].to_numpy() * pt.exp(line + effect)
        pm.Poisson("y", mean, observed=data["observed"])
        trace = pm.sample(
            1500, tune=500, chains=2, cores=2, nuts_sampler=sampler, random_seed=1, quiet=True
        )
    published = {
        "beta0": (-0.217, 0.129),
        "beta1": (0.365, 0.134),
        "sigma": (0.514, 0.0885),
        "rho": (0.878, 0.144),
    }
    for name, (mean, sd) in published.items():
        assert float(trace.posterior[name].mean()) == pytest.approx(mean, abs=0.2 * sd)
        assert float(trace.posterior[name].std()) == pytest.approx(sd, rel=0.15)
