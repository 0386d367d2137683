import numpy as np
import pandas as pd
import pytest
from arviz_stats.utils import ELPDData
from scipy import stats

import spatialepi as se
from spatialepi.analysis.cross_validation import without_row
from spatialepi.results.leave_one_out.joint_steps import JointSteps
from spatialepi.results.leave_one_out.quadrature import LeftOut
from tests.graphs import constrained_covariance
from tests.studies import counts, island_graph
from validation import loo as scottish


def test_scotland_agrees_with_56_real_refits(reference):
    fit = scottish.scotland(reference, "bym2(id)")
    fast, slow = se.loo(fit), scottish.refitted(fit)
    assert abs(fast.elpd - slow["elpd"].sum()) < 3 * np.hypot(
        fast.mcse, np.linalg.norm(slow["mcse"])
    )
    errors = np.hypot(fast.table["mcse"], slow["mcse"])
    assert (abs(fast.table["elpd"] - slow["elpd"]) < 4 * errors).all()
    assert fast.table["refitted"].sum() <= 3


# brms's elpd_loo, from Allen O'Brien's "Bayesian interrupted time series", part 2 (2023).
@pytest.mark.parametrize(
    ("terms", "published"),
    [
        ("months_elapsed + event_int + event_elapsed + months", -183.95),
        ("months_elapsed + event_int + event_elapsed", -487.90),
        ("months_elapsed + event_elapsed", -512.31),
        ("months_elapsed + event_int", -516.46),
        ("months_elapsed", -613.88),
        ("1", -622.05),
    ],
)
def test_obriens_published_scores(reference, terms, published):
    data = pd.read_csv(reference / "its_obrien_sim" / "data.csv")
    data["months"] = pd.Categorical(data["months"], data["months"][:12])
    priors = {"centered_intercept": se.Prior("Normal", mu=0, sigma=1)}
    if terms != "1":
        priors["common"] = se.Prior("Normal", mu=0, sigma=0.25)
    assert se.loo(se.fit(f"cases ~ {terms}", data, priors=priors, seed=1)).elpd == pytest.approx(
        published, abs=2
    )


def gaussian_log_cpo(fit, known):
    """By dense algebra, for known scales and a standard normal intercept."""
    y = fit.spec.outcome.lower
    covariance = 1 + known["sigma"] ** 2 * np.eye(len(y))
    for block in fit.spec.blocks:
        field = block.field
        constraints = None if field.constraints is None else field.constraints.toarray()
        design = fit.spec.designs[block.name] @ field.effects(np.eye(field.size)).T
        own = constrained_covariance(field.matrix().toarray(), constraints)
        covariance += block.scale(known) ** 2 * design @ own @ design.T
    precision = np.linalg.inv(covariance)
    return stats.norm.logpdf(precision @ y / np.diag(precision), scale=np.diag(precision) ** -0.5)


def test_a_gaussian_icar_model_on_islands_matches_the_closed_form():
    graph, rng = island_graph(), np.random.default_rng(0)
    known = {"icar_sigma": 1.0, "sigma": 0.2}
    priors = {k: se.Prior("Uniform", lower=0.999 * v, upper=1.001 * v) for k, v in known.items()}
    data = pd.DataFrame({"id": graph.ids, "y": rng.normal(0, 0.7, 28)})
    priors["Intercept"] = se.Prior("Normal", sigma=1)
    fit = se.fit("y ~ icar(id)", data, graph=graph, family="gaussian", priors=priors, seed=1)
    exact = gaussian_log_cpo(fit, known)
    table = se.loo(fit).table
    assert (abs(table["elpd"] - exact) < 4 * table["mcse"] + 0.002).all()


def test_shared_effects_under_a_type_4_interaction_match_the_closed_form():
    graph, rng = island_graph(), np.random.default_rng(0)
    data = pd.MultiIndex.from_product([graph.ids, range(5)], names=["id", "t"]).to_frame(False)
    data["y"] = rng.normal(0, 0.5, len(data))
    known = {"iid_sigma": 0.3, "rw1_sigma": 0.3, "interaction_sigma": 0.8, "sigma": 0.25}
    priors = {k: se.Prior("Uniform", lower=0.9999 * v, upper=1.0001 * v) for k, v in known.items()}
    priors["Intercept"] = se.Prior("Normal", sigma=1)
    formula = "y ~ iid(id) + rw1(t) + interaction(id, t, type=4)"
    fit = se.fit(formula, data, graph=graph, family="gaussian", priors=priors, seed=1)
    result = se.loo(fit, refits=0)
    errors = result.table["elpd"] - gaussian_log_cpo(fit, known)
    assert not result.warning
    assert (abs(errors) < 4 * result.table["mcse"] + 0.002).all()


def test_a_matern_field_agrees_with_a_real_refit(reference):
    folder = reference / "scotland_lip"
    areas, data = (
        se.read_areas(folder / "areas.gpkg", id="id"),
        se.read_table(folder / "data.csv", id="id"),
    )
    fit = se.fit("observed ~ matern(id)", data, areas=areas, expected="expected", seed=1)
    source, row = LeftOut(fit, fit.predictor), np.array([14])
    lines = JointSteps(fit).lines(row)
    inverse = np.exp(-source.log_density(row, *lines[:3]) - lines.correction)[0]
    rates = without_row(fit, 14).predictor.rates(row)[0]
    chances = stats.poisson.pmf(data["observed"][14], data["expected"][14] * rates)
    error = np.hypot(*(x.std() / x.mean() / 400**0.5 for x in (inverse, chances)))
    assert abs(np.log(inverse.mean() * chances.mean())) < 3 * error


@pytest.fixture(scope="module")
def outlier():
    data = pd.DataFrame({"cases": [4, 6, 5, None, 3, 60]}, index=list("abcdef"))
    return se.fit("cases ~ 1", data, priors={"Intercept": se.Prior("Flat")}, seed=1)


def test_an_outlier_is_refitted_to_its_negative_binomial_probability(outlier):
    result = se.loo(outlier)
    row = result.table.loc["f"]
    assert isinstance(result, ELPDData)
    assert list(result.elpd_i["row"]) == [0, 1, 2, 4, 5]
    assert row["refitted"]
    assert not result.warning
    assert abs(row["elpd"] - stats.nbinom.logpmf(60, 18, 4 / 5)) < 4 * row["mcse"]


def test_rows_left_unreliable_are_reported(outlier):
    with pytest.warns(se.ConvergenceWarning, match="unreliable for 1 of 5 rows"):
        assert se.loo(outlier, refits=0).warning
    with pytest.raises(se.InputError, match="refits="):
        se.loo(outlier, refits=-1)


DATA = counts(range(60), expected=40)


def fitted(terms, data=DATA, **options):
    return se.fit(f"cases ~ {terms}", data, **({"expected": "expected", "seed": 1} | options))


def test_a_second_call_refits_nothing_and_shares_no_table(outlier, monkeypatch):
    first = se.loo(outlier)
    elpd, first.elpd_i[:] = first.elpd, 0.0
    monkeypatch.delattr("spatialepi.analysis.cross_validation.without_row")
    assert se.loo(outlier).elpd == elpd


def test_compare_ranks_and_pairs_the_rows_whatever_their_order():
    fits = {"plain": fitted("x"), "varying": fitted("x + iid(id)")}
    table = se.compare(fits)
    differences = se.loo(fits["plain"]).elpd_i - se.loo(fits["varying"]).elpd_i
    assert list(table.index) == ["varying", "plain"]
    assert list(table["clearly_worse"]) == [False, True]
    assert table["elpd_diff"].to_list() == pytest.approx([0, float(differences.sum())])
    assert table.loc["plain", "dse"] == pytest.approx(float(differences.std()) * 60**0.5)
    shuffled = fitted("x", DATA.sample(frac=1, random_state=0).reset_index(drop=True))
    again = se.compare(fits | {"plain": shuffled})
    assert again.loc["plain", "dse"] == pytest.approx(table.loc["plain", "dse"], rel=0.03)


@pytest.mark.parametrize(
    "other",
    [
        DATA[1:],
        DATA.assign(cases=DATA["cases"].mask(DATA.index == 0)),
        DATA.assign(cases=DATA["cases"] + (DATA.index == 0)),
        DATA.assign(cases=DATA["cases"].to_numpy()[::-1]),
        DATA.assign(cases=["1-99", *DATA["cases"][1:].astype(str)]),
        DATA.assign(id=DATA["id"] + 100),
    ],
)
def test_compare_refuses_different_data(other):
    with pytest.raises(se.InputError, match="different data"):
        se.compare({"a": fitted("x", id="id"), "b": fitted("x", other, id="id")})


def test_compare_refuses_a_density_beside_a_probability_and_unnamed_fits():
    poisson, gaussian = fitted("x"), fitted("x", family="gaussian", expected=None)
    with pytest.raises(se.InputError, match="density"):
        se.compare({"a": poisson, "b": gaussian})
    with pytest.raises(se.InputError, match="by name"):
        se.compare([poisson, poisson])


def test_a_loaded_fit_gives_the_same_checks_and_score(tmp_path):
    fit = fitted("x + iid(id)")
    fit.save(tmp_path / "fit.nc")
    loaded = se.load(tmp_path / "fit.nc")
    assert se.loo(loaded).elpd == pytest.approx(se.loo(fit).elpd)
    assert str(se.check(loaded)) == str(se.check(fit))
